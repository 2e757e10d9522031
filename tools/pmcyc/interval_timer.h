/* SPDX-License-Identifier: MIT */
/* A periodic timer that does not drift, for commands that repeat until a signal stops them. */
#ifndef INTERVAL_TIMER_H
#define INTERVAL_TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* Blocks the signals that end a run (SIGINT, SIGTERM and SIGHUP), and returns the current time. */
uint64_t interval_timer_start(void);

/* Returns whether one of the signals that end a run is pending, and consumes it. */
bool interval_timer_interrupted(void);

/*
 * Waits until the next multiple of the interval after "start". Returns false if a signal that ends
 * the run came first.
 */
bool interval_timer_wait(uint64_t start, uint64_t interval_ns);

#endif
