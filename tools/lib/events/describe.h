/* SPDX-License-Identifier: MIT */
/* Descriptions of Arm's common events, for machines that have no event list. */
#ifndef EVENTS_DESCRIBE_H
#define EVENTS_DESCRIBE_H

struct description {
	char text[256];
};

/* Builds a description from the words of an event's name, such as "l1d_cache_refill". */
struct description describe_common_event(const char *name);

#endif
