/* SPDX-License-Identifier: MIT */
/*
 * From pmcyc_now_ns() to the kernel's clocks, and back: stamp now, and convert later.
 *
 *	stamp = pmcyc_now_ns(&clock);			in the fast path
 *
 *	pmcyc_timebase_sync(&base);			in a thread that logs
 *	wall = pmcyc_now_to_realtime(&base, stamp);
 *
 * A timebase holds pairs of readings, and draws straight lines between them. So it
 * follows NTP, a step of the date and suspend at each sync, and at no other time.
 * It serves one thread, and may be copied. Stamps may come from any thread and clock.
 */
#ifndef PMCYC_TIMEBASE_H
#define PMCYC_TIMEBASE_H

#include "convert.h"
#include "types/timebase.h"

/* Starts with a first sync, and needs the open clock no longer. Fails as pmcyc_timebase_sync(). */
PMCYC_API_ int pmcyc_timebase_init(struct pmcyc_timebase *base, const struct pmcyc_clock *c);

/*
 * Reads the kernel's clocks, with no system call where there is a vDSO. The latest 64
 * syncs that are 100 ms apart are kept. Returns 0, or -EIO and changes nothing.
 */
PMCYC_API_ int pmcyc_timebase_sync(struct pmcyc_timebase *base);

/* All in nanoseconds: of pmcyc_now_ns(), CLOCK_MONOTONIC and CLOCK_REALTIME. None can fail. */
PMCYC_API_ uint64_t pmcyc_now_to_monotonic(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_now_to_realtime(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_monotonic_to_now(const struct pmcyc_timebase *base, uint64_t ns);
PMCYC_API_ uint64_t pmcyc_realtime_to_now(const struct pmcyc_timebase *base, uint64_t ns);

/*
 * How far either conversion of this stamp may be off. Between two syncs, that is
 * what was seen to change. Outside them, it allows for 500 ppm, which is the most
 * that the kernel lets NTP correct a frequency by, and for no step or suspend.
 */
PMCYC_API_ uint64_t pmcyc_timebase_error_ns(const struct pmcyc_timebase *base, uint64_t stamp);

#if PMCYC_WITH_COLD_
#include "impl/timebase.h"
#endif

#endif
