/* SPDX-License-Identifier: MIT */
/*
 * Computes the speed of cores while they are busy, from their cycles and the idle time in
 * /proc/stat.
 */
#ifndef MONITOR_BUSY_H
#define MONITOR_BUSY_H

#include "monitor.h"

/* Sets each group's busy_hz, once its hz is known. */
void busy_read(struct monitor *m);

#endif
