/* SPDX-License-Identifier: MIT */
/* Prometheus's text format. */
#ifndef SHOW_PROMETHEUS_H
#define SHOW_PROMETHEUS_H

#include <stdio.h>

struct metric_name {
	const char *name, *type, *help;
};

/*
 * The destination of the samples. Unless "writer" is null, each sample gets it as a label, so that
 * two files never have the same series.
 */
struct exposition {
	FILE *out;
	const char *writer;
	const char *metric; /* the metric whose samples are being printed */
};

/* Prints what comes before a metric's samples. */
void begin_metric(struct exposition *to, const struct metric_name *metric);

/*
 * Prints a sample, unless it is NaN. In "labels", names and values alternate, and a null name ends
 * the list. A label whose value is null is left out.
 */
void print_sample(const struct exposition *to, double value, const char *const *labels);

/* Prints the text with quotes, backslashes and newlines escaped. PUTVAL has the same rule. */
void print_escaped(FILE *out, const char *text);

/* A number as a label's value. The text lasts to the end of the expression that made it. */
struct number_text {
	char text[24];
};

struct number_text number_text(long long number);

#endif
