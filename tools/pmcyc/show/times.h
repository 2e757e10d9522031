/* SPDX-License-Identifier: MIT */
/* Times and large numbers, as people read them. Each text lasts to the end of the expression that made it. */
#ifndef SHOW_TIMES_H
#define SHOW_TIMES_H

#include <stdint.h>

struct time_text {
	char text[48];
};

/* Formats a time with three digits and a unit, such as "1.25 ms". */
struct time_text time_text(double ns);

/*
 * Formats a count. From 10,000 on, it has three digits and a prefix, such as "34.8 G". NaN gives a
 * dash.
 */
struct time_text scaled_text(double count);

/* The time of day in the local time zone, such as "14:05:09.123456". */
struct time_text clock_time_text(uint64_t ns_since_1970);

/* The date and time in the local time zone, such as "2026-03-01 14:05:09.123456 +0100". */
struct time_text wall_time_text(uint64_t ns_since_1970);

#endif
