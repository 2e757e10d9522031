// SPDX-License-Identifier: MIT
/* For each benchmark, a histogram of the old samples above an axis, and of the new ones below it. */
#include <math.h>

#include "changes.h"
#include "lib/base/text.h"

#define WIDTH 900
#define LEFT 60
#define BINS 78
#define BIN_WIDTH 10
#define TOP 60
#define ROW_HEIGHT 160
#define BAR_HEIGHT 45

static const char *const colours[SIDES] = { "#1f6fb2", "#d9822b" };

struct axis {
	double low, high;
	size_t y;
};

/* It leaves out the slowest few samples, which would squeeze the rest into one bin. */
static struct axis axis_of(const struct change *change, size_t y)
{
	struct axis axis = { INFINITY, 0, y };
	double margin;

	for (size_t side = 0; side < SIDES; side++) {
		for (size_t i = 0;
		     change->sides[side].runs && i < change->sides[side].saved->runs.count; i++) {
			const struct saved_run *run = &change->sides[side].saved->runs.items[i];
			const struct saved_figures *f = &run->in[change->unit];

			if (run_fault(run, change->unit))
				continue;
			axis.low = fmin(axis.low, fmax(0, fmin(f->min, f->median)));
			axis.high = fmax(axis.high, fmin(fmax(f->p90, f->median), 10 * f->median));
		}
	}
	margin = fmax((axis.high - axis.low) / 10, axis.high / 500);
	axis.low = fmax(0, axis.low - margin);
	axis.high += margin;
	return axis;
}

/* From 0 to 1. */
static double place_of(const struct axis *axis, double value)
{
	return fmin(fmax((value - axis->low) / (axis->high - axis->low), 0), 1);
}

static double x_of(const struct axis *axis, double value)
{
	return LEFT + place_of(axis, value) * BINS * BIN_WIDTH;
}

static void plot_side(FILE *out, const struct change *change, size_t side, const struct axis *axis)
{
	const int direction = side == OLD ? -1 : 1;
	size_t bins[BINS + 1] = { 0 }, most = 0;

	fprintf(out, "<g fill='%s' stroke='%s' class='%s'>", colours[side], colours[side],
		side == OLD ? "old" : "new");
	array_for_each(run, change->sides[side].saved->runs) {
		const struct saved_figures *f = &run->in[change->unit];

		if (run_fault(run, change->unit))
			continue;
		array_for_each(sample, f->samples) {
			const size_t count = ++bins[(size_t)(place_of(axis, *sample) * BINS)];

			most = count > most ? count : most;
		}
		fprintf(out, "<path d='M%.1f %zuv%d'/>", x_of(axis, f->median), axis->y,
			direction * (BAR_HEIGHT + 5));
		if (!f->samples.count)
			fprintf(out,
				"<path d='M%.1f %zum0 %dH%.1f' stroke-width='12' opacity='.4'/>",
				x_of(axis, f->min), axis->y, direction * 12, x_of(axis, f->p90));
	}
	for (size_t i = 0; i <= BINS; i++) {
		const double height =
			bins[i] ? fmax(1, BAR_HEIGHT * (double)bins[i] / (double)most) : 0;

		if (bins[i])
			fprintf(out,
				"<rect x='%zu' y='%.1f' width='%d' height='%.1f' stroke='none' opacity='.5'/>",
				LEFT + i * BIN_WIDTH, (double)axis->y - (side == OLD ? height : 0),
				BIN_WIDTH - 1, height);
	}
	fputs("</g>\n", out);
}

static void plot_change(FILE *out, const struct change *change, size_t top)
{
	const struct axis axis = axis_of(change, top + BAR_HEIGHT + 25);

	fprintf(out, "<text x='20' y='%zu' font-size='14'><tspan font-weight='bold'>", top + 10);
	print_xml(out, change->name);
	fprintf(out, "</tspan>: %s", verdict_text(change->verdict));
	if (has_percent(change))
		fprintf(out, ", %+.2f%% (%+.2f%% to %+.2f%%)", change->percent, change->low,
			change->high);
	fputs("</text>\n", out);
	if (!change->sides[OLD].runs && !change->sides[NEW].runs)
		return;
	fprintf(out, "<path d='M%d %zuh%d' stroke='#888'/>", LEFT, axis.y, BINS * BIN_WIDTH);
	for (int i = 0; i <= 4; i++) {
		const double value = axis.low + (axis.high - axis.low) * i / 4;

		fprintf(out, "<text x='%.1f' y='%zu' text-anchor='middle'>%.*f %s</text>",
			x_of(&axis, value), axis.y + BAR_HEIGHT + 20, decimals_for(axis.high),
			value, unit_names[change->unit]);
	}
	for (size_t side = 0; side < SIDES; side++) {
		if (change->sides[side].runs)
			plot_side(out, change, side, &axis);
	}
}

void changes_plot(FILE *out, const void *data)
{
	const struct changes *changes = data;

	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' font-family='sans-serif' font-size='12'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		WIDTH, TOP + changes->all.count * ROW_HEIGHT);
	fprintf(out,
		"<text x='20' y='22'>Samples: <tspan fill='%s'>old</tspan> above, <tspan fill='%s'>new</tspan> below. "
		"A line is a run's median. The bar beyond the axis has all slower samples.</text>\n"
		"<text x='20' y='38'>A run that was saved with no samples is a band from its minimum to its p90.</text>\n",
		colours[OLD], colours[NEW]);
	for (size_t i = 0; i < changes->all.count; i++)
		plot_change(out, &changes->all.items[i], TOP + i * ROW_HEIGHT);
	fputs("</svg>\n", out);
}
