/* SPDX-License-Identifier: MIT */
/* Conversions between cycles, ticks and nanoseconds. */
#ifndef PMCYC_IMPL_CONVERT_H
#define PMCYC_IMPL_CONVERT_H

#include "../clock.h"
#include "../raw.h"
#include "system.h"

#define PMCYC_NS_HZ_ UINT64_C(1000000000)

/* Whether a number of Hz can be a rate, and is within the range of pmcyc_rescale_(). */
static inline int pmcyc_is_a_rate_(double hz)
{
	return hz >= 1 && hz < 1e12;
}

/* value * to / from, exactly, for rates below 2^40. from must not be 0. */
static inline uint64_t pmcyc_rescale_(uint64_t value, uint64_t from, uint64_t to)
{
	/* Long division, 20 bits of "to" at a time, keeps every product in range. */
	const uint64_t rest = value % from, high = rest * (to >> 20);
	const uint64_t low = ((high % from) << 20) + rest * (to & 0xfffffU);
	uint64_t result;

	if (__builtin_mul_overflow(value / from, to, &result) ||
	    __builtin_add_overflow(result, ((high / from) << 20) + low / from, &result))
		return UINT64_MAX;
	return result;
}

PMCYC_HOT_ uint64_t pmcyc_cycles_to_ns(const struct pmcyc_clock *c, uint64_t cycles)
{
	return pmcyc_rescale_(cycles, pmcyc_hz(c), PMCYC_NS_HZ_);
}

PMCYC_HOT_ uint64_t pmcyc_ns_to_cycles(const struct pmcyc_clock *c, uint64_t ns)
{
	return pmcyc_rescale_(ns, PMCYC_NS_HZ_, pmcyc_hz(c));
}

PMCYC_HOT_ uint64_t pmcyc_ticks_to_ns(const struct pmcyc_clock *c, uint64_t ticks)
{
	return pmcyc_rescale_(ticks, c->timer.hz, PMCYC_NS_HZ_);
}

PMCYC_HOT_ uint64_t pmcyc_ns_to_ticks(const struct pmcyc_clock *c, uint64_t ns)
{
	return pmcyc_rescale_(ns, PMCYC_NS_HZ_, c->timer.hz);
}

PMCYC_HOT_ uint64_t pmcyc_cycles_to_ticks(const struct pmcyc_clock *c, uint64_t cycles)
{
	return pmcyc_rescale_(cycles, pmcyc_hz(c), c->timer.hz);
}

PMCYC_HOT_ uint64_t pmcyc_ticks_to_cycles(const struct pmcyc_clock *c, uint64_t ticks)
{
	return pmcyc_rescale_(ticks, c->timer.hz, pmcyc_hz(c));
}

/* The arguments are the integer part and the fraction of the nanoseconds per tick. */
PMCYC_INLINE_ uint64_t pmcyc_scaled_now_(uint64_t whole, uint64_t fraction)
{
#if PMCYC_HAVE_COUNTER
	__extension__ typedef unsigned __int128 wide;

	if (PMCYC_LIKELY_(whole | fraction)) {
		const uint64_t ticks = pmcyc_ticks_ordered();

		return ticks * whole + (uint64_t)(((wide)ticks * fraction) >> 64);
	}
#else
	(void)whole;
	(void)fraction;
#endif
	return pmcyc_ns_since_boot_();
}

PMCYC_HOT_ uint64_t pmcyc_now_ns(const struct pmcyc_clock *c)
{
	return pmcyc_scaled_now_(c->timer.ns_whole, c->timer.ns_fraction);
}

#endif
