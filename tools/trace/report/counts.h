/* SPDX-License-Identifier: MIT */
/*
 * Part of the replay: the perf events that one thread counted in each gap between two marks, less
 * the events that the marks themselves caused.
 */
#ifndef REPORT_COUNTS_H
#define REPORT_COUNTS_H

#include "overhead.h"
#include "stack.h"

struct counts;

struct counts *counts_new(uint32_t event_count);
void counts_free(struct counts *counts);

/*
 * Call this at the end of a gap that is not the recorder's own time. The gap is then held, because
 * its counts may follow in the trace. "began_with" is the kind of mark at its start.
 */
void counts_hold(struct counts *counts, enum mark_cost began_with);

/* Takes an EVENT_COUNTS. */
void counts_take(struct counts *counts, const struct event *event);

/*
 * Charges the counts of the held gap, if there is one, to the innermost call. During the thread's
 * empty calls, it records the counts as samples of the overhead instead.
 */
void counts_settle(struct counts *counts, struct stack *stack, enum mark_cost ended_with);

/* Computes the overhead from the samples. Call it when the thread's empty calls are over. */
void counts_end_calibration(struct counts *counts);

#endif
