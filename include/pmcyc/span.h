/* SPDX-License-Identifier: MIT */
/*
 * A span measures what a piece of code took, minus the cost of timing it. Spans may nest and
 * overlap. Consecutive short spans make no system call, except with the source perf-syscall.
 */
#ifndef PMCYC_SPAN_H
#define PMCYC_SPAN_H

#include "clock.h"
#include "uapi.h"

/* Begins a span on an open clock. Cannot fail. */
PMCYC_HOT_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c);

/*
 * Ends a span. Cannot fail: anything that went wrong is reported in the span's flags. The same mark
 * may be ended more than once.
 */
PMCYC_HOT_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark);

/*
 * Begins a span that measures only cycles. With the sources module and perf, the timer is not read
 * within the span. To keep pmcyc_hz() up to date, the timer is read after the end of a span, once
 * every 65,536 cycles.
 */
PMCYC_HOT_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c);

/*
 * Ends a span that pmcyc_begin_cycles() began. If the counter was lost during the span, there is no
 * time to estimate the cycles from. The result then has 0 cycles, PMCYC_ESTIMATED, and one or both
 * of the PMCYC_SPOILED flags.
 */
PMCYC_HOT_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark);

/*
 * Reads the clock's source once, with no barrier. Two counts can be subtracted only if their flags
 * are equal. If the source has PMCYC_COUNTS_CPU, they must also come from the same CPU.
 */
PMCYC_HOT_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c);

/*
 * Returns the running totals of the calling thread's interrupts. They start when the thread first
 * has a clock that uses the module and is still open. They are 0 unless pmcyc_reports_interrupts()
 * is true. Cannot fail.
 */
PMCYC_API_ struct pmcyc_interrupts pmcyc_interrupts_so_far(struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/span.h"
#endif

#endif
