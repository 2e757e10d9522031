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

/*
 * The CPU's rate, or 0 if there is no need to measure it. Where the counter sees
 * all of the time, the marks tell the rate, except just after a switch or a long gap.
 */
static uint64_t probe_hz(struct stream *s, uint64_t now, bool switched)
{
	struct pmcyc_clock *c = &s->clock;

	if (!probe_is_due(s, now) ||
	    !(switched || now - s->last_ticks >= longest_gap || pmcyc_needs_probes_(c)))
		return 0;
	pmcyc_probe_(c);
	return LOW_BITS(pmcyc_hz(c), VALUE_BITS - SYNC_FLAG_BITS);
}

struct pmcyc_reading_ put_sync(struct stream *s, const struct pmcyc_reading_ *early)
{
	struct pmcyc_clock *c = &s->clock;
	const uint64_t before = s->epoch;
	struct pmcyc_reading_ now;
	uint64_t flags, cpu, cpu_ns;

	pmcyc_prepare_(c);
	s->epoch = c->epoch;
	s->switches = (uint32_t)c->epoch;
	now = early && s->epoch == before ? *early : pmcyc_read_last_(c, 1);
	if (early && s->epoch == before && !s->has_cycles)
		now.cycles = PMCYC_NO_CYCLES_;
	s->has_cycles = now.cycles != PMCYC_NO_CYCLES_;
	/* The usual path never probes. */
	s->expected = c->source == PMCYC_SOURCE_MODULE && c->rseq_tells && s->has_cycles &&
				      !c->misses_time && !s->ignored ?
			      (uintptr_t)c->page :
			      NO_USUAL_PATH;

	flags = (s->epoch != before ? SYNC_SWITCHED : 0) | (s->has_cycles ? 0 : SYNC_NO_CYCLES);
	flags |= s->missed ? SYNC_MISSED : 0;
	if (c->counts & PMCYC_COUNTS_THREAD && !((s->epoch ^ before) & PMCYC_EPOCH_OWNER_))
		flags |= SYNC_OWN_CYCLES;
	flags |= (s->epoch ^ before) & PMCYC_EPOCH_CPU_ ? 0 : SYNC_SAME_CPU;
	cpu = (s->epoch & PMCYC_EPOCH_CPU_) >> 32;
	flags |= (cpu + 1) >> SYNC_CPU_BITS ? 0 : (cpu + 1) << SYNC_CPU_SHIFT;
	cpu_ns = pmcyc_kernel_ns_(CLOCK_THREAD_CPUTIME_ID);
	flags |= probe_hz(s, now.ticks, s->epoch != before) << SYNC_FLAG_BITS;
	put_pair(s->next, event_head(EVENT_SYNC, flags), now.ticks, now.cycles, cpu_ns);
	s->next += 2;
	s->last_ticks = now.ticks;
	return now;
}
