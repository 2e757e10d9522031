/* SPDX-License-Identifier: MIT */
/* What all pictures share: the frame and its heading, colours, and axes with round ticks. */
#ifndef SHOW_SVG_H
#define SHOW_SVG_H

#include <stdio.h>

#define SVG_BLUE "#1f6fb2"
#define SVG_RED "#c0392b"

/* The heading takes this much of a picture's height. */
#define SVG_HEADING_HEIGHT 50

/*
 * The heading of a picture. Its texts may come from the user, and are escaped when they are drawn.
 * The machine and the command may be null.
 */
struct svg_heading {
	const char *title, *machine, *command;
};

/* Starts a picture. End it with "</svg>". */
void svg_begin(FILE *out, size_t width, size_t height, const struct svg_heading *heading);

/* The heading for a picture of what this run of pmcyc has measured. */
struct svg_heading svg_heading_here(const char *title);

/* One of a sequence of colours that are easy to tell apart. The text lasts until the next call. */
const char *svg_colour(size_t index);

/* Rounds a value up to the next of 1, 2, 5, 10, 20 and so on. */
double round_step(double value);

/* Returns how many decimals the labels need if their ticks are "step" apart. */
int step_decimals(double step);

/* A logarithmic axis of time, which runs upwards. Its ends are powers of ten of nanoseconds. */
struct time_axis {
	double low, high;
	double top, height; /* in pixels */
};

struct time_axis time_axis_for(double least_ns, double most_ns, double top, double height);
double time_axis_y(const struct time_axis *axis, double ns);

/* Draws a line from left to right at each power of ten, with its label on the left. */
void svg_time_rules(FILE *out, const struct time_axis *axis, double left, double right);

/* Draws ticks below y, for a horizontal axis from "low" at the left to "high" at the right. */
void svg_ticks(FILE *out, double low, double high, const char *unit, double left, double right,
	       double y);

#endif
