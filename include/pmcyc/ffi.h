/* SPDX-License-Identifier: MIT */
/*
 * The interface of libpmcyc.so, for other languages and their binding generators.
 * Every call of the other headers is an ordinary function here; only the macros
 * are missing. From C, include this in place of them, and link with -lpmcyc.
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
 * Each allocates a structure, whose size a later library may change, and returns
 * null without memory. Then open or initialise it as usual; a histogram is empty.
 */
PMCYC_API_ struct pmcyc_clock *pmcyc_clock_new(void);
PMCYC_API_ struct pmcyc_events *pmcyc_events_new(void);
PMCYC_API_ struct pmcyc_bench *pmcyc_bench_new(void);
PMCYC_API_ struct pmcyc_hist *pmcyc_hist_new(void);
PMCYC_API_ struct pmcyc_poll *pmcyc_poll_new(void);
PMCYC_API_ struct pmcyc_poll_loop *pmcyc_poll_loop_new(void);
PMCYC_API_ struct pmcyc_poll_queue *pmcyc_poll_queue_new(void);
PMCYC_API_ struct pmcyc_timebase *pmcyc_timebase_new(void);

/* Frees any of those, or null. It closes nothing: call the structure's own close or free first. */
PMCYC_API_ void pmcyc_delete(void *structure);

#if PMCYC_WITH_COLD_
#include "impl/ffi.h"
#endif

#endif
