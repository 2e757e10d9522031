// SPDX-License-Identifier: MIT
#include "shares.h"

#define MOST_NAMED_SHARES 64

static struct share *find(const struct shares *shares, uint32_t kind, uint64_t name)
{
	array_for_each(share, shares->all) {
		if (share->kind == kind && share->name == name)
			return share;
	}
	return NULL;
}

void shares_add(struct shares *shares, struct share share)
{
	struct share *known = find(shares, share.kind, share.name);

	if (!known && shares->all.count >= MOST_NAMED_SHARES) {
		share.name = 0;
		known = find(shares, share.kind, 0);
	}
	if (!known) {
		*APPEND(shares->all) = share;
		return;
	}
	known->amount += share.amount;
	known->measured += share.measured;
}

void shares_add_all(struct shares *shares, const struct shares *others)
{
	array_for_each(share, others->all)
		shares_add(shares, *share);
}

const struct share *shares_event(const struct shares *shares, uint32_t index)
{
	return find(shares, SHARE_UNCOUNTED, 0) ? NULL : find(shares, SHARE_EVENT + index, 0);
}
