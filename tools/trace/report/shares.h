/* SPDX-License-Identifier: MIT */
/*
 * A share is one item in a call's account, besides its time and cycles: either a delay, by cause
 * and name, or the count of a perf event.
 */
#ifndef REPORT_SHARES_H
#define REPORT_SHARES_H

#include "table.h"
#include "trace/format.h"

struct share {
	uint32_t kind; /* an enum pmcyc_cause, or an enum share_kind */
	uint64_t name; /* the number of an interrupt's or a task's name, or 0 */
	double amount; /* a delay's nanoseconds, or an event's count */
	double measured; /* an event's count before the marks' overhead was subtracted */
};

/* Zero it first, and free all.items afterwards. */
struct shares {
	ARRAY(struct share) all;
};

/*
 * Adds to the share of the same kind and name, or creates it. Once the list is long, a share with a
 * new name is added to the unnamed share of its kind.
 */
void shares_add(struct shares *shares, struct share share);
void shares_add_all(struct shares *shares, const struct shares *others);

/*
 * Returns the call's share for the event with this index, or null if the event was not counted
 * throughout the call.
 */
const struct share *shares_event(const struct shares *shares, uint32_t index);

#endif
