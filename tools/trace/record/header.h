/* SPDX-License-Identifier: MIT */
/* How pmcyc record hands its clock's calibration to the recorder: in the trace's header. */
#ifndef RECORD_HEADER_H
#define RECORD_HEADER_H

#include <pmcyc.h>

#include "trace/format.h"

static inline struct trace_timing timing_of(const struct pmcyc_clock *c, double timer_read_ns)
{
	/* In a read() of a perf event, the kernel reads the timer too. */
	const int reads = 1 + (pmcyc_source_of(c) == PMCYC_SOURCE_PERF_SYSCALL && !c->misses_time);
	struct trace_timing timing = {
		.timer_read = (float)(reads * timer_read_ns / c->ns_per_tick),
		.noise = (float)pmcyc_noise_(c),
		.round_cycles = c->round_cycles,
		.tick_step = (uint32_t)c->tick_step,
		.misses_time = c->misses_time || !pmcyc_counts(c),
	};

	timing.check = checksum(&timing, offsetof(struct trace_timing, check));
	return timing;
}

static inline struct trace_header trace_header_for(const struct pmcyc_clock *c,
						   double timer_read_ns)
{
	struct trace_header header = { .format = TRACE_FORMAT,
				       .source = pmcyc_source_of(c),
				       .hz = pmcyc_hz(c),
				       .tick_hz = pmcyc_timer_hz(c),
				       .watched = c->rseq_tells,
				       .end = sizeof(header),
				       .timing = timing_of(c, timer_read_ns) };

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	header.check = checksum(&header, offsetof(struct trace_header, check));
	return header;
}

#endif
