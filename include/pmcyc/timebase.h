/* SPDX-License-Identifier: MIT */
/*
 * Converts timestamps from pmcyc_now_ns() to the kernel's clocks, and back. A program can then take
 * a timestamp in its fast path, and convert it later.
 *
 *	stamp = pmcyc_now_ns(&clock);			in the fast path
 *
 *	pmcyc_timebase_sync(&base);			in a thread that logs
 *	wall = pmcyc_now_to_realtime(&base, stamp);
 *
 * Each sync reads pmcyc_now_ns() and the kernel's clocks together, and conversions interpolate
 * linearly between the syncs. A timebase therefore learns of an NTP adjustment, a step of the date
 * or a suspend only at its next sync. A timebase is for one thread, and may be copied. The
 * timestamps may come from any thread and any clock.
 */
#ifndef PMCYC_TIMEBASE_H
#define PMCYC_TIMEBASE_H

#include "convert.h"
#include "types/timebase.h"

/*
 * Initialises the timebase and makes its first sync. The clock must be open during this call, but
 * is not needed afterwards. Fails as pmcyc_timebase_sync() does.
 */
PMCYC_API_ int pmcyc_timebase_init(struct pmcyc_timebase *base, const struct pmcyc_clock *c);

/*
 * Makes a sync by reading the kernel's clocks, which takes no system call where there is a vDSO.
 * The timebase keeps the latest 64 syncs that are at least 100 ms apart. Returns 0, or returns -EIO
 * and changes nothing.
 */
PMCYC_API_ int pmcyc_timebase_sync(struct pmcyc_timebase *base);

/*
 * These convert between pmcyc_now_ns(), CLOCK_MONOTONIC and CLOCK_REALTIME. All values are in
 * nanoseconds. None of them can fail.
 */
PMCYC_API_ uint64_t pmcyc_now_to_monotonic(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_now_to_realtime(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_monotonic_to_now(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_realtime_to_now(const struct pmcyc_timebase *base, uint64_t ns);

/*
 * How far the conversion of this timestamp to either of the kernel's clocks may be off. For a
 * timestamp between two syncs, the bound is the change that was observed between them. Before the
 * first sync or after the last, the bound allows for a drift of 500 ppm, the largest frequency
 * correction that the kernel lets NTP make. It does not allow for a step of the date or a suspend
 * there.
 */
PMCYC_API_ uint64_t pmcyc_timebase_error_ns(const struct pmcyc_timebase *base, uint64_t stamp);

#if PMCYC_WITH_COLD_
#include "impl/timebase.h"
#endif

#endif
