/* SPDX-License-Identifier: MIT */
/* collectd's names, for the plug-in and for PUTVAL lines. */
#ifndef MONITOR_COLLECTD_NAME_H
#define MONITOR_COLLECTD_NAME_H

#include <stdio.h>

#define COLLECTD_PLUGIN "arm_pmu"

/*
 * Makes a text usable as part of a collectd identifier: it is cut to fit, and each slash or control
 * character becomes "_".
 */
static inline void collectd_name(char *name, size_t size, const char *text)
{
	snprintf(name, size, "%s", text);
	for (; *name; name++)
		*name = *name == '/' || (unsigned char)*name < ' ' ? '_' : *name;
}

#endif
