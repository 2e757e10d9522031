// SPDX-License-Identifier: MIT
#include "tallies.h"

#include <stdlib.h>

#include "kept_marks.h"

/*
 * Chosen so that a tally's chunk with the longest text still fits into a ring's smallest segment.
 */
#define BUCKETS_PER_CHUNK 256

void tallies_init(struct tallies *tallies)
{
	*tallies = (struct tallies){ 0 };
	profile_init(&tallies->profile, false);
	tallies->profile.has_no_paths = true;
	(void)APPEND(tallies->functions);
}

void tallies_free(struct tallies *tallies)
{
	array_for_each(function, tallies->functions) {
		free(function->text);
		free(function->name);
	}
	free(tallies->functions.items);
	free(tallies->by_identity.slots);
	profile_free(&tallies->profile);
}

static struct tally identity_of(const struct entry *entry, uint64_t head)
{
	const struct note_head *note = &entry->note->head;

	if (entry->chunk.type == CHUNK_NAME)
		return (struct tally){ .kind = (uint32_t)note->name.kind,
				       .is_named = true,
				       .place = entry->chunk.owner };
	return (struct tally){ .kind = head >> VALUE_BITS == EVENT_ENTER ? KIND_FUNCTION :
									   KIND_TASK,
			       .place = address_in(head) - note->module.bias,
			       .code_offset = note->module.code_offset,
			       .code_size = note->module.code_size,
			       .code_check = note->module.code_check };
}

uint32_t tallies_find(struct tallies *tallies, const struct entry *entry, uint64_t head,
		      const char *name)
{
	const struct tally identity = identity_of(entry, head);
	const char *text = name ?: entry->note->text;
	const uint64_t key =
		checksum(text, strlen(text)) + (name ? 0 : checksum(&identity, sizeof(identity)));

	if (!map_get(&tallies->by_identity, key, 0) && tallies->functions.count <= MOST_TALLIES) {
		map_set(&tallies->by_identity, key, 0, tallies->functions.count);
		*APPEND(tallies->functions) =
			(struct tallied_function){ identity, copy_text(entry->note->text),
						   name ? copy_text(name) : NULL };
	}
	tallies->is_full |= !map_get(&tallies->by_identity, key, 0);
	return map_get(&tallies->by_identity, key, 0);
}

static struct tally with_figures(struct tally tally, const struct figures *f)
{
	tally.calls = f->calls;
	tally.disturbed = f->disturbed;
	tally.unfinished = f->unfinished;
	tally.self_cycles = f->self_cycles;
	tally.total_cycles = f->total_cycles;
	tally.self_ns = f->self_ns;
	tally.total_ns = f->total_ns;
	tally.self_measured = f->self_measured;
	tally.total_measured = f->total_measured;
	tally.min_cycles = f->cycles.min;
	tally.max_cycles = f->cycles.max;
	tally.min_ns = f->times.min;
	tally.max_ns = f->times.max;
	tally.sum_ns = f->times.sum;
	tally.event_count = f->event_count;
	tally.counted_calls = f->counted_calls;
	return tally;
}

/* Writes a struct tallied_event for each counted event. Returns the number of bytes written. */
static uint32_t write_events(char *to, const struct figures *f)
{
	for (uint32_t i = 0; i < f->event_count; i++) {
		const struct tallied_event event = { f->events[i].total, f->events[i].measured,
						     event_median(&f->events[i]), 0 };

		memcpy(to + i * sizeof(event), &event, sizeof(event));
	}
	return f->event_count * sizeof(struct tallied_event);
}

/*
 * Writes a function's tally, and returns the size of its chunks. With a null sink, it only computes
 * the size.
 */
static uint64_t write_function(struct sink *sink, const struct tallied_function *function,
			       const struct figures *f)
{
	struct tally tally = with_figures(function->identity, f);
	const size_t text_size = (strlen(function->text) + 16) / 16 * 16;
	char body[sizeof(tally) + NOTE_MAX_TEXT + 16 + MOST_EVENTS * sizeof(struct tallied_event) +
		  BUCKETS_PER_CHUNK * sizeof(uint64_t)];
	uint64_t bytes = 0;

	for (size_t bucket = 0; bucket < 2 * SPREAD_BUCKETS;) {
		struct chunk chunk = { .type = CHUNK_TALLY,
				       .size = (uint32_t)(sizeof(tally) + text_size) };

		memset(body, 0, sizeof(body));
		tally.text_size = (uint32_t)text_size;
		memcpy(body, &tally, sizeof(tally));
		memcpy(body + sizeof(tally), function->text, strlen(function->text));
		chunk.size += write_events(body + chunk.size, f);
		for (size_t count = 0; count < BUCKETS_PER_CHUNK && bucket < 2 * SPREAD_BUCKETS;
		     bucket++) {
			const uint64_t calls =
				spread_in_bucket(bucket < SPREAD_BUCKETS ? &f->times : &f->cycles,
						 bucket % SPREAD_BUCKETS);
			const uint64_t word = (uint64_t)bucket << TALLY_COUNT_BITS |
					      LOW_BITS(calls, TALLY_COUNT_BITS);

			if (!calls)
				continue;
			memcpy(body + chunk.size, &word, sizeof(word));
			chunk.size += sizeof(word);
			count++;
		}
		chunk.size = (chunk.size + 15) / 16 * 16;
		bytes += sizeof(chunk) + chunk.size;
		if (sink)
			sink_add(sink, chunk, body, 0);
	}
	return bytes;
}

static int most_called_first(const void *a, const void *b)
{
	const struct figures *x = *(const struct figures *const *)a,
			     *y = *(const struct figures *const *)b;

	return (x->calls < y->calls) - (x->calls > y->calls);
}

void tallies_write(const struct tallies *tallies, struct sink *sink, uint64_t room)
{
	ARRAY(const struct figures *) order = { 0 };

	array_for_each(f, tallies->profile.figures) {
		if (f->function)
			*APPEND(order) = f;
	}
	if (order.count)
		qsort(order.items, order.count, sizeof(const struct figures *), most_called_first);
	array_for_each(f, order) {
		const struct tallied_function *function = &tallies->functions.items[(*f)->function];

		if (write_function(NULL, function, *f) <= room)
			room -= write_function(sink, function, *f);
	}
	free(order.items);
}
