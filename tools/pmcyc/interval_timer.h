/* SPDX-License-Identifier: MIT */
/* Doing something at an interval that does not drift, until a signal ends it. */
#ifndef INTERVAL_TIMER_H
#define INTERVAL_TIMER_H

#include <stdbool.h>
#include <stdint.h>

/* Holds back the signals that end a run, and returns the time. */
uint64_t interval_timer_start(void);

/* Takes such a signal, if one is waiting. */
bool interval_timer_interrupted(void);

/* Waits for the next multiple of the interval. Returns false if a signal came first. */
bool interval_timer_wait(uint64_t start, uint64_t interval_ns);

#endif
