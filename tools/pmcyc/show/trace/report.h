/* SPDX-License-Identifier: MIT */
/* The ways to show a trace. */
#ifndef SHOW_TRACE_REPORT_H
#define SHOW_TRACE_REPORT_H

#include "trace/report/compare.h"
#include "trace/report/slowest.h"

#define UNCERTAIN_LEGEND "may be over 25% off: recording cost over a third of what was measured"

/* For each of these functions, "report" points to a struct report. */
void show_flat(FILE *out, const void *report);
void show_tree(FILE *out, const void *report);
void show_json(FILE *out, const void *report);
void show_folded(FILE *out, const void *report);
void show_flame_graph(FILE *out, const void *report);
void show_trace_events(FILE *out, const void *report);

/* These also take a struct report. They show the times of the functions that are not hidden. */
void show_histograms(FILE *out, const void *report);
void show_histograms_json(FILE *out, const void *report);
void show_histograms_plot(FILE *out, const void *report);

/* Here, "slowest" points to a struct slowest. */
void show_slowest(FILE *out, const void *slowest);
void show_slowest_json(FILE *out, const void *slowest);

/* Here, "comparison" points to a struct comparison. */
void show_comparison(FILE *out, const void *comparison);
void show_comparison_json(FILE *out, const void *comparison);

#endif
