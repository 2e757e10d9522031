/* SPDX-License-Identifier: MIT */
/*
 * Simultaneous readings of pmcyc_now_ns() and the kernel's clocks, and interpolation between them.
 */
#ifndef PMCYC_IMPL_TIMEBASE_H
#define PMCYC_IMPL_TIMEBASE_H

#include <string.h>

#include "../convert.h"
#include "../types/timebase.h"
#include "system.h"

#define PMCYC_SYNC_SPACING_NS_ 100000000
#define PMCYC_SHORTEST_DRIFT_NS_ 1000000 /* too short a time to measure drift over */
#define PMCYC_SHORTEST_SUSPEND_NS_ 100000
#define PMCYC_NTP_LIMIT_ 500e-6

static inline double pmcyc_ns_after_(uint64_t ns, uint64_t before)
{
	return (double)(int64_t)(ns - before);
}

/*
 * Reads each of the kernel's clocks between two readings of pmcyc_now_ns(). Of several tries the
 * quickest is used, since it is the one without an interrupt.
 */
static inline struct pmcyc_sync_ pmcyc_read_sync_(const struct pmcyc_timebase *base)
{
	static const int ids[] = { PMCYC_CLOCK_MONOTONIC_, PMCYC_CLOCK_REALTIME_,
				   PMCYC_CLOCK_BOOTTIME_ };
	struct pmcyc_sync_ sync = { { 0, 0, 0 }, 0, 0, 0, 2 * PMCYC_NTP_LIMIT_, 0 };
	uint64_t ahead[3] = { 0, 0, 0 }, widest = 0;

	for (int i = 0; i < 3; i++) {
		uint64_t least = UINT64_MAX;

		for (int tries = 0; tries < 5; tries++) {
			const uint64_t before =
				pmcyc_scaled_now_(base->ns_whole_, base->ns_fraction_);
			const uint64_t ns = pmcyc_kernel_ns_(ids[i]);

			sync.ns[PMCYC_NOW_] =
				pmcyc_scaled_now_(base->ns_whole_, base->ns_fraction_);
			if (ns && sync.ns[PMCYC_NOW_] - before < least) {
				least = sync.ns[PMCYC_NOW_] - before;
				ahead[i] = ns - before - least / 2;
			}
		}
		widest = least > widest ? least : widest;
	}
	sync.ns[PMCYC_MONOTONIC_] = sync.ns[PMCYC_NOW_] + ahead[0];
	sync.ns[PMCYC_REALTIME_] = sync.ns[PMCYC_NOW_] + ahead[1];
	sync.asleep = ahead[2] - ahead[0];
	/* Half the time that the read took, a tick, and rounding. */
	sync.error = widest == UINT64_MAX ? -1 : (double)widest / 2 + (double)base->ns_whole_ + 2;
	return sync;
}

/* Converts a value from one time scale to another, along the line that ends at this sync. */
static inline uint64_t pmcyc_along_line_(const struct pmcyc_sync_ *sync, uint64_t ns,
					 enum pmcyc_scale_ from, enum pmcyc_scale_ to)
{
	const double share = from == PMCYC_NOW_ ? sync->drift : -sync->drift / (1 + sync->drift);
	const uint64_t result = ns - sync->ns[from] + sync->ns[to] +
				(uint64_t)(int64_t)(pmcyc_ns_after_(ns, sync->ns[from]) * share);

	/* A time before the other scale's zero would wrap around, so return 0 for it. */
	return ns < sync->ns[from] && result > sync->ns[to] ? 0 : result;
}

/* Sets a sync's drift and surprise from the sync before it. */
static inline void pmcyc_join_syncs_(const struct pmcyc_sync_ *last, struct pmcyc_sync_ *sync)
{
	const double elapsed = pmcyc_ns_after_(sync->ns[PMCYC_NOW_], last->ns[PMCYC_NOW_]);

	for (int scale = PMCYC_MONOTONIC_; scale < PMCYC_SCALES_; scale++) {
		const double off = pmcyc_ns_after_(
			sync->ns[scale], pmcyc_along_line_(last, sync->ns[PMCYC_NOW_], PMCYC_NOW_,
							   (enum pmcyc_scale_)scale));

		if (off > sync->surprise || -off > sync->surprise)
			sync->surprise = off < 0 ? -off : off;
	}
	sync->drift = last->drift;
	sync->drift_error = last->drift_error;
	if (elapsed < PMCYC_SHORTEST_DRIFT_NS_ ||
	    pmcyc_ns_after_(sync->asleep, last->asleep) > PMCYC_SHORTEST_SUSPEND_NS_)
		return;
	sync->drift =
		pmcyc_ns_after_(sync->ns[PMCYC_MONOTONIC_], last->ns[PMCYC_MONOTONIC_]) / elapsed -
		1;
	sync->drift_error = PMCYC_NTP_LIMIT_ + (sync->error + last->error) / elapsed;
}

/* Appends a sync. If the last two syncs are close together, the new one replaces the last. */
static inline void pmcyc_add_sync_(struct pmcyc_timebase *base, struct pmcyc_sync_ sync)
{
	struct pmcyc_sync_ *syncs = base->syncs_;

	if (base->count_ > 1 &&
	    syncs[base->count_ - 1].ns[PMCYC_NOW_] - syncs[base->count_ - 2].ns[PMCYC_NOW_] <
		    PMCYC_SYNC_SPACING_NS_)
		base->count_--;
	if (base->count_ == PMCYC_SYNCS_)
		memmove(syncs, syncs + 1, (size_t)--base->count_ * sizeof(*syncs));
	if (base->count_)
		pmcyc_join_syncs_(&syncs[base->count_ - 1], &sync);
	syncs[base->count_++] = sync;
}

PMCYC_API_ int pmcyc_timebase_sync(struct pmcyc_timebase *base)
{
	const struct pmcyc_sync_ sync = pmcyc_read_sync_(base);

	if (sync.error < 0)
		return -EIO;
	pmcyc_add_sync_(base, sync);
	return 0;
}

PMCYC_API_ int pmcyc_timebase_init(struct pmcyc_timebase *base, const struct pmcyc_clock *c)
{
	memset(base, 0, sizeof(*base));
	base->ns_whole_ = c->timer.ns_whole;
	base->ns_fraction_ = c->timer.ns_fraction;
	return pmcyc_timebase_sync(base);
}

/*
 * Returns the first sync at or after this value, or the latest sync if there is none. If the date
 * was set back and the value occurs twice, the later occurrence is used.
 */
static inline const struct pmcyc_sync_ *pmcyc_sync_for_(const struct pmcyc_timebase *base,
							uint64_t ns, enum pmcyc_scale_ scale)
{
	const struct pmcyc_sync_ *sync = base->syncs_ + base->count_ - (base->count_ != 0);

	while (sync > base->syncs_ && sync[-1].ns[scale] >= ns)
		sync--;
	return sync;
}

PMCYC_API_ uint64_t pmcyc_now_to_monotonic(const struct pmcyc_timebase *base, uint64_t ns)
{
	return pmcyc_along_line_(pmcyc_sync_for_(base, ns, PMCYC_NOW_), ns, PMCYC_NOW_,
				 PMCYC_MONOTONIC_);
}

PMCYC_API_ uint64_t pmcyc_now_to_realtime(const struct pmcyc_timebase *base, uint64_t ns)
{
	return pmcyc_along_line_(pmcyc_sync_for_(base, ns, PMCYC_NOW_), ns, PMCYC_NOW_,
				 PMCYC_REALTIME_);
}

PMCYC_API_ uint64_t pmcyc_monotonic_to_now(const struct pmcyc_timebase *base, uint64_t ns)
{
	return pmcyc_along_line_(pmcyc_sync_for_(base, ns, PMCYC_MONOTONIC_), ns, PMCYC_MONOTONIC_,
				 PMCYC_NOW_);
}

PMCYC_API_ uint64_t pmcyc_realtime_to_now(const struct pmcyc_timebase *base, uint64_t ns)
{
	return pmcyc_along_line_(pmcyc_sync_for_(base, ns, PMCYC_REALTIME_), ns, PMCYC_REALTIME_,
				 PMCYC_NOW_);
}

PMCYC_API_ uint64_t pmcyc_timebase_error_ns(const struct pmcyc_timebase *base, uint64_t stamp)
{
	const struct pmcyc_sync_ *sync = pmcyc_sync_for_(base, stamp, PMCYC_NOW_);
	const double after = pmcyc_ns_after_(stamp, sync->ns[PMCYC_NOW_]);

	if (after <= 0 && sync > base->syncs_)
		return (uint64_t)(sync->error + sync[-1].error + sync->surprise);
	return (uint64_t)(sync->error + (after < 0 ? -after : after) * sync->drift_error);
}

#endif
