/* SPDX-License-Identifier: MIT */
/* Checks that fail when compiled. */
#ifndef SAME_H
#define SAME_H

#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours)

#define SAME_FIELD(our_type, ours, their_type, theirs)                \
	SAME(offsetof(our_type, ours), offsetof(their_type, theirs)); \
	SAME(sizeof(((our_type *)0)->ours), sizeof(((their_type *)0)->theirs))

#endif
