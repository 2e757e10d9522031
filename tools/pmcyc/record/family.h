/* SPDX-License-Identifier: MIT */
/* Waiting for the recorded command, and for what it leaves running. */
#ifndef RECORD_FAMILY_H
#define RECORD_FAMILY_H

#include "trace/collect/collector.h"

/*
 * Returns the descendants that this process already has before the command starts, such as the tee
 * in a shell's "2> >(tee log)". They are not waited for.
 */
struct descendants find_strangers(void);

/*
 * Waits for the command, and for the processes that it leaves running. It reports each process that
 * a signal kills, and what it is still waiting for. Returns the command's exit status.
 */
int wait_for_family(pid_t command, pid_t collector, const struct descendants *strangers,
		    enum ending *ending);

/* For --pid: returns once the collector has ended, or a signal asks us to stop. */
void wait_for_collector(pid_t collector);

#endif
