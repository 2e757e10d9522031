// SPDX-License-Identifier: MIT
#include "sync.h"

#include <time.h>

uint64_t longest_gap;

void put_pair(struct event *slot, uint64_t head, uint64_t stamp, uint64_t more, uint64_t more_stamp)
{
	slot[1] = (struct event){ event_head(EVENT_MORE, LOW_BITS(more, VALUE_BITS)), more_stamp };
	slot[0].stamp = stamp;
	__atomic_signal_fence(__ATOMIC_RELEASE);
	slot[0].head = head;
}

/* The CPU's rate if it has just been probed, and else 0: the report sees a rise in the marks. */
static uint64_t probe_hz(struct stream *s, struct pmcyc_reading_ now)
{
	const struct pmcyc_reading_ no_span = { PMCYC_READ_FAILED_, 0 };
	struct pmcyc_clock *c = &s->clock;
	const uint64_t probed_at = c->speed.probed_at;

	/* After a rise, the clock knows only the mean speed since the last sync. */
	if ((needs_probes(s) || pmcyc_follow_rate_(c, no_span, now, 0)) &&
	    probe_is_due(s, now.ticks))
		pmcyc_probe_(c);
	return c->speed.probed_at == probed_at ? 0 :
						 LOW_BITS(pmcyc_hz(c), VALUE_BITS - SYNC_FLAG_BITS);
}

/* Lets marks take the usual path until the next switch, if they can. That path never probes. */
static void choose_path(struct stream *s)
{
	const struct pmcyc_clock *c = &s->clock;

	s->expected = NO_USUAL_PATH;
	if (!c->source.thread_page || !c->source.has_counter || needs_probes(s) || s->ignored)
		return;
	s->rseq_cs = pmcyc_rseq_cs_(NULL);
	s->events = c->reader.word;
	s->expected = s->rseq_cs ? c->reader.expected : NO_USUAL_PATH;
}

static struct pmcyc_reading_ read_now(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ now;

	pmcyc_barrier_();
	now = pmcyc_source_read_(c);
	now.ticks = now.ticks ?: pmcyc_source_ticks_(c);
	return now;
}

struct pmcyc_reading_ put_sync(struct stream *s, const struct pmcyc_reading_ *early)
{
	struct pmcyc_clock *c = &s->clock;
	const uint64_t before = s->epoch;
	struct pmcyc_reading_ now;
	uint64_t flags, cpu, cpu_ns;

	pmcyc_catch_up_(c, 0);
	s->epoch = c->switches.epoch;
	s->switches = (uint32_t)s->epoch;
	cpu = c->switches.cpu;
	now = early && s->epoch == before ? *early : read_now(c);
	if (early && s->epoch == before && !s->has_cycles)
		now.cycles = PMCYC_NO_CYCLES_;
	s->has_cycles = now.cycles != PMCYC_NO_CYCLES_;
	choose_path(s);

	flags = (s->epoch != before ? SYNC_SWITCHED : 0) | (s->has_cycles ? 0 : SYNC_NO_CYCLES);
	flags |= s->missed ? SYNC_MISSED : 0;
	if (pmcyc_counts(c) & PMCYC_COUNTS_THREAD &&
	    !((s->epoch ^ before) >> PMCYC_GENERATION_SHIFT_))
		flags |= SYNC_OWN_CYCLES;
	flags |= cpu == (uint16_t)(before >> PMCYC_CPU_SHIFT_) ? SYNC_SAME_CPU : 0;
	flags |= (cpu + 1) >> SYNC_CPU_BITS ? 0 : (cpu + 1) << SYNC_CPU_SHIFT;
	cpu_ns = pmcyc_kernel_ns_(CLOCK_THREAD_CPUTIME_ID);
	flags |= probe_hz(s, now) << SYNC_FLAG_BITS;
	put_pair(s->next, event_head(EVENT_SYNC, flags), now.ticks, now.cycles, cpu_ns);
	s->next += 2;
	s->last_ticks = now.ticks;
	return now;
}
