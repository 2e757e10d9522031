/* SPDX-License-Identifier: MIT */
/* What the common events count, for machines without a list. */
#ifndef EVENTS_DESCRIBE_H
#define EVENTS_DESCRIBE_H

struct description {
	char text[256];
};

/* It is made from the words of a name such as "l1d_cache_refill". */
struct description describe_common_event(const char *name);

#endif
