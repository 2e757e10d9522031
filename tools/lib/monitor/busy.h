/* SPDX-License-Identifier: MIT */
/* The speed of cores while they are busy, from their cycles and the kernel's account of idle time. */
#ifndef MONITOR_BUSY_H
#define MONITOR_BUSY_H

#include "monitor.h"

/* Sets each group's busy_hz, once its hz is known. */
void busy_read(struct monitor *m);

#endif
