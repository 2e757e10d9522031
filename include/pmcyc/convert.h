/* SPDX-License-Identifier: MIT */
/*
 * Cycles, ticks and nanoseconds, at the rate of pmcyc_hz(). The conversions round
 * down, hold for 100 years at up to 5.8 GHz, and give UINT64_MAX where the result
 * does not fit.
 */
#ifndef PMCYC_CONVERT_H
#define PMCYC_CONVERT_H

#include "clock.h"

PMCYC_HOT_ uint64_t pmcyc_cycles_to_ns(const struct pmcyc_clock *c, uint64_t cycles);
PMCYC_HOT_ uint64_t pmcyc_ns_to_cycles(const struct pmcyc_clock *c, uint64_t ns);
PMCYC_HOT_ uint64_t pmcyc_ticks_to_ns(const struct pmcyc_clock *c, uint64_t ticks);
PMCYC_HOT_ uint64_t pmcyc_ns_to_ticks(const struct pmcyc_clock *c, uint64_t ns);
PMCYC_HOT_ uint64_t pmcyc_cycles_to_ticks(const struct pmcyc_clock *c, uint64_t cycles);
PMCYC_HOT_ uint64_t pmcyc_ticks_to_cycles(const struct pmcyc_clock *c, uint64_t ticks);

/*
 * Nanoseconds from an unstated origin, the same on every CPU and with every
 * source. They run on during suspend, and NTP does not adjust them: timebase.h
 * converts them. They come from the generic timer, or from CLOCK_BOOTTIME off
 * ARM64 and where CNTFRQ is wrong. Any thread may call this.
 */
PMCYC_HOT_ uint64_t pmcyc_now_ns(const struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/convert.h"
#endif

#endif
