/* SPDX-License-Identifier: MIT */
/* How pmcyc record hands its clock's calibration to the recorder: in the trace's header. */
#ifndef RECORD_HEADER_H
#define RECORD_HEADER_H

#include <pmcyc.h>
#include <stdbool.h>

#include "trace/format.h"

static inline struct trace_timing timing_of(const struct pmcyc_clock *c, double timer_read_ns)
{
	/* In a read() of a perf event, the kernel reads the timer too. */
	const bool counts_calls = c->source.by_call && pmcyc_counts(c) & PMCYC_COUNTS_KERNEL;
	struct trace_timing timing = {
		.timer_read = (float)((1 + counts_calls) * timer_read_ns / c->timer.ns_per_tick),
		.noise = (float)(c->speed.slack / c->speed.rate.ratio),
		.tick_step = (uint32_t)c->timer.step,
		.misses_time = !pmcyc_has_stretches_(c) || !(pmcyc_counts(c) & PMCYC_COUNTS_KERNEL),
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
				       .watched = c->switches.section != NULL,
				       .end = sizeof(header),
				       .timing = timing_of(c, timer_read_ns) };

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	header.check = checksum(&header, offsetof(struct trace_header, check));
	return header;
}

#endif
