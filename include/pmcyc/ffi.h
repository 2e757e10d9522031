/* SPDX-License-Identifier: MIT */
/*
 * The interface of libpmcyc.so, for other languages and their binding generators. Every function of
 * the other headers is an ordinary exported function here; only the macros are missing. From C,
 * include this header instead of the others, and link with -lpmcyc.
 */
#ifndef PMCYC_FFI_H
#define PMCYC_FFI_H

#ifdef PMCYC_IMPL_BASE_H
#error "include pmcyc/ffi.h before any other header of pmcyc"
#endif
#define PMCYC_SHARED_

#include "bench.h"
#include "poll.h"
#include "timebase.h"
#include "trace.h"

/* The library's version, such as "0.2.0". */
PMCYC_API_ const char *pmcyc_version(void);

/*
 * Each of these allocates a structure, because a later version of the library may change its size.
 * They return null if there is no memory. Open or initialise the structure as usual afterwards; a
 * new histogram is already empty.
 */
PMCYC_API_ struct pmcyc_clock *pmcyc_clock_new(void);
PMCYC_API_ struct pmcyc_events *pmcyc_events_new(void);
PMCYC_API_ struct pmcyc_bench *pmcyc_bench_new(void);
PMCYC_API_ struct pmcyc_hist *pmcyc_hist_new(void);
PMCYC_API_ struct pmcyc_poll *pmcyc_poll_new(void);
PMCYC_API_ struct pmcyc_poll_loop *pmcyc_poll_loop_new(void);
PMCYC_API_ struct pmcyc_poll_queue *pmcyc_poll_queue_new(void);
PMCYC_API_ struct pmcyc_timebase *pmcyc_timebase_new(void);

/*
 * Frees a structure from one of the functions above, and accepts null. It does not close the
 * structure, so call the structure's own close or free function first.
 */
PMCYC_API_ void pmcyc_delete(void *structure);

/*
 * These set a benchmark's settings, which types/bench.h describes. Call them after
 * pmcyc_bench_init(). Pass 0 or null to get a setting's default. The list of events is not copied.
 */
PMCYC_API_ void pmcyc_bench_set_run(struct pmcyc_bench *b, void (*run)(void *data), void *data);
PMCYC_API_ void pmcyc_bench_set_setup(struct pmcyc_bench *b, void (*setup)(void *data));
PMCYC_API_ void pmcyc_bench_set_work(struct pmcyc_bench *b, double bytes, double items);
PMCYC_API_ void pmcyc_bench_set_samples(struct pmcyc_bench *b, size_t samples,
					uint64_t repetitions);
PMCYC_API_ void pmcyc_bench_set_warm_up(struct pmcyc_bench *b, double seconds);
PMCYC_API_ void pmcyc_bench_set_events(struct pmcyc_bench *b, const char *events);
PMCYC_API_ void pmcyc_bench_set_level(struct pmcyc_bench *b, double level);

/*
 * Returns the statistics of one repetition. "unit" is "cycles", "ns", or the name of an event as
 * written in the benchmark's list. Returns null if the benchmark has no result, or did not count
 * that event. The statistics remain valid until the benchmark runs again.
 */
PMCYC_API_ const struct pmcyc_stats *pmcyc_bench_stats_in(const struct pmcyc_bench *b,
							  const char *unit);

/* The flags of the result, such as PMCYC_SPOILED. */
PMCYC_API_ unsigned int pmcyc_bench_flags(const struct pmcyc_bench *b);

/*
 * The event at this index in the list, with its count in the last region. Returns null if the index
 * is past the end.
 */
PMCYC_API_ const struct pmcyc_event *pmcyc_events_at(const struct pmcyc_events *e, size_t index);

#if PMCYC_WITH_COLD_
#include "impl/ffi.h"
#endif

#endif
