// SPDX-License-Identifier: MIT
/*
 * A filter may have stored a tally of all of a function's calls. The tally's figures then replace
 * the figures that were computed from the kept calls.
 */
#include "report.h"

#include <math.h>
#include <stdlib.h>

/*
 * A function's tally may take several chunks. Each chunk repeats the figures, and has some of the
 * histograms' buckets.
 */
struct gathered {
	uint32_t function;
	struct tally tally;
	struct spread times, cycles;
	struct tallied_event events[MOST_EVENTS];
};

struct gathering {
	ARRAY(struct gathered) all;
	struct map by_function;
};

static bool take_chunk(struct report *report, struct gathering *gathering, size_t size)
{
	const char *body = report->file.body;
	struct note note = { 0 };
	struct gathered *own;
	struct tally tally;
	size_t events_size;
	uint32_t function;

	if (size < sizeof(tally))
		return false;
	memcpy(&tally, body, sizeof(tally));
	events_size = tally.event_count * sizeof(struct tallied_event);
	if ((tally.event_count && tally.event_count != report->file.header.event_count) ||
	    (uint64_t)tally.text_size + events_size > size - sizeof(tally))
		return false;
	snprintf(note.text, sizeof(note.text), "%.*s", (int)tally.text_size, body + sizeof(tally));
	function = tallied_function_index(&report->processes, &tally, &note);
	if (!map_get(&gathering->by_function, function, 0)) {
		*APPEND(gathering->all) = (struct gathered){ .function = function, .tally = tally };
		map_set(&gathering->by_function, function, 0, gathering->all.count);
	}
	own = &gathering->all.items[map_get(&gathering->by_function, function, 0) - 1];
	memcpy(own->events, body + sizeof(tally) + tally.text_size, events_size);
	for (size_t at = sizeof(tally) + tally.text_size + events_size;
	     at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
		uint64_t word, bucket;

		memcpy(&word, body + at, sizeof(word));
		bucket = word >> TALLY_COUNT_BITS;
		if (word && bucket < 2 * SPREAD_BUCKETS)
			spread_add_to_bucket(bucket < SPREAD_BUCKETS ? &own->times : &own->cycles,
					     bucket % SPREAD_BUCKETS,
					     LOW_BITS(word, TALLY_COUNT_BITS));
	}
	return true;
}

static void replace_events(struct figures *f, const struct gathered *own)
{
	f->event_count = own->tally.event_count;
	f->events = zeroed(f->event_count, sizeof(*f->events));
	f->counted_calls = own->tally.counted_calls;
	for (uint32_t i = 0; i < f->event_count; i++)
		f->events[i] = (struct event_figures){ .total = own->events[i].total,
						       .measured = own->events[i].measured,
						       .tallied_median = own->events[i].median };
}

static void replace_figures(struct report *report, struct gathered *own)
{
	const uint32_t index = profile_figures(&report->profile, own->function, 0);
	struct figures *f = &report->profile.figures.items[index];
	const struct tally *t = &own->tally;

	figures_clear(f);
	*f = (struct figures){ .function = f->function,
			       .calls = t->calls,
			       .calls_not_kept = t->calls - f->calls,
			       .disturbed = t->disturbed,
			       .unfinished = t->unfinished,
			       .self_cycles = t->self_cycles,
			       .total_cycles = t->total_cycles,
			       .self_ns = t->self_ns,
			       .total_ns = t->total_ns,
			       .self_measured = t->self_measured,
			       .total_measured = t->total_measured,
			       .times = own->times,
			       .cycles = own->cycles,
			       .repeats = f->repeats || (t->calls > f->calls && t->calls > 1),
			       .is_tallied = true };
	f->times.min = t->min_ns;
	f->times.max = t->max_ns;
	f->times.sum = isfinite(t->sum_ns) ? t->sum_ns : 0;
	f->cycles.min = t->min_cycles;
	f->cycles.max = t->max_cycles;
	figures_round(f);
	if (t->event_count)
		replace_events(f, own);
}

void report_take_tallies(struct report *report)
{
	struct gathering gathering = { 0 };

	for (chunks_rewind(&report->file); chunk_next(&report->file);) {
		if (report->file.chunk.type == CHUNK_TALLY)
			report->replay.bad_chunks +=
				!take_chunk(report, &gathering, chunk_load(&report->file));
	}
	array_for_each(own, gathering.all) {
		/*
		 * Use only a complete tally. A truncated trace may have lost some of the buckets.
		 */
		if (own->times.count == own->tally.calls) {
			replace_figures(report, own);
			continue;
		}
		spread_clear(&own->times);
		spread_clear(&own->cycles);
	}
	free(gathering.all.items);
	free(gathering.by_function.slots);
}
