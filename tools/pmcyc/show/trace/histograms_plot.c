// SPDX-License-Identifier: MIT
/*
 * For each function, a heat map of its calls' times over the recording, and beside it their
 * histogram. Both have the same logarithmic axis of time.
 */
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "distribution.h"
#include "lib/base/text.h"
#include "pmcyc/show/svg.h"
#include "pmcyc/show/times.h"
#include "trace/report/stack.h"

#define MOST_PANELS 16
#define COLUMNS 140
#define ROWS 60
#define CELL 4

#define WIDTH 960
#define TOP (SVG_HEADING_HEIGHT + 20)
#define PANEL_HEIGHT 330
#define LEFT 70
#define MAP_HEIGHT (ROWS * CELL)
#define BARS_LEFT (LEFT + COLUMNS * CELL + 20)
#define BARS_WIDTH 180

struct panel {
	const struct figures *figures;
	struct time_axis axis;
	uint32_t cells[COLUMNS][ROWS]; /* counts of calls; row 0 is at the top */
	uint32_t fullest_cell;
};

struct picture {
	const struct report *report;
	struct panel panels[MOST_PANELS];
	size_t count;
	double column_seconds; /* the time that one column covers; 0 during the first pass */
	double seconds; /* the time from the start to the latest call */
};

static double y_of(const struct panel *panel, double ns)
{
	return time_axis_y(&panel->axis, ns);
}

static double seconds_at(const struct report *report, uint64_t ticks)
{
	const uint64_t first = report->processes.first_tick;

	return ticks > first ? (double)(ticks - first) / (double)report->file.header.tick_hz : 0;
}

static void add_call(struct picture *picture, uint32_t function, uint64_t ticks, double ns)
{
	const double seconds = seconds_at(picture->report, ticks);

	for (struct panel *panel = picture->panels; panel < picture->panels + picture->count;
	     panel++) {
		uint32_t *cell;

		if (panel->figures->function != function)
			continue;
		picture->seconds = fmax(picture->seconds, seconds);
		if (picture->column_seconds <= 0)
			continue;
		cell = &panel->cells[(size_t)fmin(seconds / picture->column_seconds, COLUMNS - 1)]
				    [(size_t)fmin(y_of(panel, ns) / CELL, ROWS - 1)];
		if (++*cell > panel->fullest_cell)
			panel->fullest_cell = *cell;
	}
}

static void on_leaving(void *picture, struct stack *stack, size_t depth, bool finished)
{
	const struct call *call = &stack->calls.items[depth];

	(void)finished;
	if (!call->inherited)
		add_call(picture, call->function, call->start_ticks, call_ns(stack, call));
}

static void on_frame(void *picture, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	(void)stack;
	add_call(picture, function, frame->ticks, frame->ns);
}

static void plot_axes(FILE *out, const struct picture *picture, const struct panel *panel)
{
	svg_time_rules(out, &panel->axis, LEFT, BARS_LEFT + BARS_WIDTH);
	svg_ticks(out, 0, picture->column_seconds * COLUMNS, "s", LEFT, LEFT + COLUMNS * CELL,
		  MAP_HEIGHT);
	fprintf(out, "<text x='%d' y='%d'>calls, on a logarithmic scale</text>\n", BARS_LEFT,
		MAP_HEIGHT + 17);
}

static void plot_map(FILE *out, const struct panel *panel)
{
	const double most = fmax(panel->fullest_cell, 2);

	fputs("<g class='over-time' fill='#1f6fb2'>", out);
	for (size_t i = 0; i < (size_t)COLUMNS * ROWS; i++) {
		const uint32_t calls = panel->cells[i / ROWS][i % ROWS];

		if (calls)
			fprintf(out,
				"<rect x='%zu' y='%zu' width='%d' height='%d' opacity='%.2f'/>",
				LEFT + i / ROWS * CELL, i % ROWS * CELL, CELL, CELL,
				0.35 + 0.65 * log(calls) / log(most));
	}
	fputs("</g>\n", out);
}

static void plot_histogram(FILE *out, const struct panel *panel)
{
	const struct spread *times = &panel->figures->times;
	double label_y = MAP_HEIGHT + 14;

	fputs("<g class='histogram' fill='#1f6fb2'>", out);
	for (uint64_t from = first_bin(times, 4); from <= times->max && !(from >> 63);
	     from = bin_end(from, 4)) {
		const uint64_t calls = spread_count_between(times, from, bin_end(from, 4));
		const double top = y_of(panel, (double)bin_end(from, 4));

		if (calls)
			fprintf(out,
				"<rect x='%d' y='%.1f' width='%.1f' height='%.1f'><title>%" PRIu64
				" calls from %s</title></rect>",
				BARS_LEFT, top,
				BARS_WIDTH * log(2 * (double)calls) / log(2 * (double)times->count),
				fmax(y_of(panel, (double)from) - top - 0.5, 1), calls,
				time_text((double)from).text);
	}
	fputs("</g>\n", out);
	for (size_t i = 0; i < PERCENTILES; i++) {
		const double ns = (double)spread_percentile(times, percentiles[i].percent);

		/* Percentiles that are close get labels that do not overlap. */
		label_y = fmin(y_of(panel, ns), label_y - 14);
		fprintf(out,
			"<path d='M%d %.1fh%dL%d %.1f' stroke='#c0392b' fill='none'/><text x='%d' y='%.1f' fill='#c0392b'>%s %s</text>\n",
			BARS_LEFT, y_of(panel, ns), BARS_WIDTH, BARS_LEFT + BARS_WIDTH + 12,
			label_y, BARS_LEFT + BARS_WIDTH + 15, label_y + 4, percentiles[i].label,
			time_text(ns).text);
	}
}

static void plot_panel(FILE *out, const struct picture *picture, size_t index)
{
	const struct panel *panel = &picture->panels[index];
	const struct figures *f = panel->figures;

	fprintf(out,
		"<g transform='translate(0 %zu)'><text x='20' y='-18' font-size='14'><tspan font-weight='bold'>",
		TOP + 40 + index * PANEL_HEIGHT);
	print_xml(out, picture->report->processes.functions.items[f->function].name ?: "");
	fprintf(out, "</tspan>: %" PRIu64 " calls, the longest %s", f->calls,
		time_text((double)f->times.max).text);
	if (f->calls_not_kept)
		fprintf(out, "; the left part has the %" PRIu64 " that the trace kept",
			f->calls - f->calls_not_kept);
	fprintf(out, "%s</text>\n",
		is_uncertain(f->total_cycles, f->total_measured) ?
			"; the times may be over 25% off" :
			"");
	plot_axes(out, picture, panel);
	plot_map(out, panel);
	plot_histogram(out, panel);
	fputs("</g>\n", out);
}

void show_histograms_plot(FILE *out, const void *data)
{
	const struct report *report = data;
	struct picture *picture = zeroed(1, sizeof(*picture));
	const struct observer observer = { .leaving = on_leaving,
					   .frame = on_frame,
					   .context = picture };
	size_t matches = 0;

	picture->report = report;
	array_for_each(f, report->profile.figures) {
		struct panel *panel = &picture->panels[picture->count];

		if (f->hidden || !f->times.count || matches++ >= MOST_PANELS)
			continue;
		panel->figures = f;
		panel->axis =
			time_axis_for((double)f->times.min, (double)f->times.max, 0, MAP_HEIGHT);
		picture->count++;
	}
	/* The first pass finds how long the recording is. */
	report_observe(report, &observer);
	picture->column_seconds = fmax(picture->seconds, 1e-6) / (COLUMNS - 1);
	report_observe(report, &observer);

	svg_begin(out, WIDTH, TOP + picture->count * PANEL_HEIGHT,
		  &(struct svg_heading){ "The time of each call", report->processes.machine,
					 report->processes.command });
	fprintf(out, "<text x='20' y='%d' fill='#555'>Left: each call, by when it began", TOP - 13);
	if (report_wall_ns(report, report->processes.first_tick))
		fprintf(out, " after %s",
			wall_time_text(report_wall_ns(report, report->processes.first_tick)).text);
	fputs("; darker is more calls. Right: the histogram.", out);
	if (matches > picture->count)
		fprintf(out, " %zu more functions match.", matches - picture->count);
	fputs("</text>\n", out);
	for (size_t i = 0; i < picture->count; i++)
		plot_panel(out, picture, i);
	fputs("</svg>\n", out);
	free(picture);
}
