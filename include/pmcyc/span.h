/* SPDX-License-Identifier: MIT */
/*
 * Spans: what a piece of code took, less the cost of timing it. They may nest and
 * overlap. With module, perf or timer, a span with no switch in it makes no
 * system call.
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

#if PMCYC_WITH_HOT_
#include "impl/counter_reads.h"
#include "impl/span_inline.h"
#endif
#if PMCYC_WITH_COLD_
#include "impl/pmu_list.h"
#include "impl/descriptors.h"
#include "impl/perf.h"
#include "impl/guarded_read.h"
#include "impl/rseq.h"
#include "impl/routines.h"
#include "impl/module_source.h"
#include "impl/perf_source.h"
#include "impl/source.h"
#include "impl/syscall_reads.h"
#include "impl/epoch.h"
#include "impl/span_flags.h"
#include "impl/learn.h"
#include "impl/probe.h"
#include "impl/overhead.h"
#include "impl/follow.h"
#include "impl/span_slow.h"
#endif

#endif
