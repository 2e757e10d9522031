/* SPDX-License-Identifier: MIT */
/* The events of record --events, for each function and for a single call. */
#ifndef SHOW_TRACE_EVENTS_H
#define SHOW_TRACE_EVENTS_H

#include <jansson.h>

#include "trace/report/slowest.h"

/* Each of these two prints nothing if the trace has no events. Each returns whether a figure is uncertain. */
bool print_function_events(FILE *out, const struct report *report);
bool print_call_events(FILE *out, const struct slowest *slowest, const struct slow_call *call);

/* These add "events" and "ipc" to the JSON row. A function's row also gets "counted_calls". */
void add_function_events(json_t *row, const struct report *report, const struct figures *figures);
void add_call_events(json_t *row, const struct slowest *slowest, const struct slow_call *call);

#endif
