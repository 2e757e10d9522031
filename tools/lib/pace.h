/* SPDX-License-Identifier: MIT */
/* Doing something at an interval that does not drift, until a signal ends it. */
#ifndef PACE_H
#define PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Holds back the signals that end a run, and returns the time. */
uint64_t pace_start(void);

/* Takes such a signal, if one is waiting. */
bool pace_interrupted(void);

/* Waits for the next multiple of the interval. Returns false if a signal came first. */
bool pace_wait(uint64_t start, uint64_t interval_ns);

#endif
