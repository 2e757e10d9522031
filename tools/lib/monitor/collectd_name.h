/* SPDX-License-Identifier: MIT */
/* collectd's names, for the plug-in and for PUTVAL lines. */
#ifndef MONITOR_COLLECTD_NAME_H
#define MONITOR_COLLECTD_NAME_H

#include <stdio.h>

#define COLLECTD_PLUGIN "arm_pmu"

/* A part of a collectd identifier, which has no slash or control character, and is cut to fit. */
static inline void collectd_name(char *name, size_t size, const char *text)
{
	snprintf(name, size, "%s", text);
	for (; *name; name++)
		*name = *name == '/' || (unsigned char)*name < ' ' ? '_' : *name;
}

#endif
