/* SPDX-License-Identifier: MIT */
/*
 * Conversions between cycles, ticks and nanoseconds, at the rate that pmcyc_hz() returns. They
 * round down, are valid for durations of 100 years at up to 5.8 GHz, and return UINT64_MAX if the
 * result does not fit.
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
 * The current time in nanoseconds from an unspecified origin. It is the same on every CPU and with
 * every source. It continues during suspend, and NTP does not adjust it; timebase.h converts it to
 * the kernel's clocks. It comes from the generic timer, except on other architectures than ARM64
 * and where CNTFRQ is wrong: there it comes from CLOCK_BOOTTIME. Any thread may call this.
 */
PMCYC_HOT_ uint64_t pmcyc_now_ns(const struct pmcyc_clock *c);

#if PMCYC_WITH_HOT_
#include "impl/convert.h"
#endif

#endif
