/* SPDX-License-Identifier: MIT */
/*
 * Spans: what a piece of code took, less the cost of timing it. They may nest and
 * overlap. Short spans in a row make no system call, except with perf-syscall.
 */
#ifndef PMCYC_SPAN_H
#define PMCYC_SPAN_H

#include "clock.h"
#include "uapi.h"

/* Begins a span on an open clock. Cannot fail. */
PMCYC_HOT_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c);

/* Cannot fail: whatever went wrong is in the flags. A mark may be ended again. */
PMCYC_HOT_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark);

/*
 * A span with no read of the timer in it, with the sources module and perf. To keep
 * pmcyc_hz() up to date, one is made after its end, once in 65,536 cycles.
 */
PMCYC_HOT_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c);

/*
 * Ends what pmcyc_begin_cycles() began. With no time to fall back on, a span
 * that lost its counter has 0 cycles, PMCYC_ESTIMATED and a PMCYC_SPOILED flag.
 */
PMCYC_HOT_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark);

/*
 * One unordered read of the clock's source. Two counts can be subtracted if
 * their flags are equal and, with PMCYC_COUNTS_CPU, they come from one CPU.
 */
PMCYC_HOT_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c);

/*
 * The totals of the calling thread's interrupts, since it first had a clock on the module that
 * is still open. Unless pmcyc_reports_interrupts(), they are 0. Cannot fail.
 */
PMCYC_API_ struct pmcyc_interrupts pmcyc_interrupts_so_far(struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/span.h"
#endif

#endif
