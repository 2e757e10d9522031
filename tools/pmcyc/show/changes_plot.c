// SPDX-License-Identifier: MIT
/* For each benchmark, a histogram of the old samples above an axis, and of the new ones below it. */
#include <math.h>
#include <stdlib.h>

#include "changes.h"
#include "lib/base/text.h"
#include "lib/machine/machine.h"
#include "svg.h"

#define WIDTH 900
#define LEFT 60
#define BINS 78
#define BIN_WIDTH 10
#define TOP (SVG_HEADING_HEIGHT + 50)
#define ROW_HEIGHT 160
#define BAR_HEIGHT 45

static const char *const colours[SIDES] = { SVG_BLUE, "#d9822b" };

struct axis {
	double low, high;
	size_t y;
};

/* The axis leaves out the slowest few samples, which would squeeze the rest into one bin. */
static struct axis axis_of(const struct change *change, size_t y)
{
	struct axis axis = { INFINITY, 0, y };
	double margin;

	for (size_t side = 0; side < SIDES; side++) {
		for (size_t i = 0;
		     estimate_of(change)->sides[side].runs && i < change->saved[side]->runs.count;
		     i++) {
			const struct saved_run *run = &change->saved[side]->runs.items[i];
			const struct saved_figures *f = saved_figures(run, change->unit);

			if (run_fault(run, change->unit))
				continue;
			axis.low = fmin(axis.low, fmax(0, fmin(f->min, f->median)));
			axis.high = fmax(axis.high, fmin(fmax(f->p90, f->median), 10 * f->median));
		}
	}
	margin = fmax((axis.high - axis.low) / 10, axis.high > 0 ? axis.high / 500 : 1);
	axis.low = fmax(0, axis.low - margin);
	axis.high += margin;
	return axis;
}

/* Returns where the value lies on the axis, from 0 at its low end to 1 at its high end. */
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
	array_for_each(run, change->saved[side]->runs) {
		const struct saved_figures *f = saved_figures(run, change->unit);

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

static void plot_change(FILE *out, const struct change *change, size_t top, bool has_limit)
{
	const struct axis axis = axis_of(change, top + BAR_HEIGHT + 25);
	const enum outcome outcome = outcome_of(change);
	/* With no limit to fail, any sure slowdown stands out. */
	const bool is_bad =
		outcome == OUTCOME_REGRESSION || (!has_limit && change->verdict == VERDICT_SLOWER);

	if (is_bad || outcome == OUTCOME_UNDECIDED)
		fprintf(out,
			"<rect class='%s' x='8' y='%zu' width='%d' height='%d' fill='%s' stroke='%s'/>",
			is_bad ? "regression" : "undecided", top - 10, WIDTH - 16, ROW_HEIGHT - 6,
			is_bad ? "#fdecea" : "#fff8e1", is_bad ? SVG_RED : "#c9a227");
	fprintf(out, "<text x='20' y='%zu' font-size='14' fill='%s'><tspan font-weight='bold'>",
		top + 10, is_bad ? SVG_RED : "black");
	print_xml(out, change->name);
	fprintf(out, "</tspan>: %s",
		outcome == OUTCOME_REGRESSION ? "slower by more than the limit" :
		outcome == OUTCOME_UNDECIDED  ? "undecided" :
						verdict_text(change->verdict));
	if (has_percent(change))
		fprintf(out, ", %+.2f%% (%+.2f%% to %+.2f%%)", estimate_of(change)->percent,
			estimate_of(change)->low, estimate_of(change)->high);
	fputs("</text>\n", out);
	if (!estimate_of(change)->sides[OLD].runs && !estimate_of(change)->sides[NEW].runs)
		return;
	fprintf(out, "<path d='M%d %zuh%d' stroke='#888'/>", LEFT, axis.y, BINS * BIN_WIDTH);
	svg_ticks(out, axis.low, axis.high, change->unit, LEFT, LEFT + BINS * BIN_WIDTH,
		  (double)(axis.y + BAR_HEIGHT + 6));
	for (size_t side = 0; side < SIDES; side++) {
		if (estimate_of(change)->sides[side].runs)
			plot_side(out, change, side, &axis);
	}
}

/* The results may come from another machine, so it is described as its first run has saved it. */
static void describe_machine(const struct changes *changes, char *text, size_t size)
{
	const struct saved_benchmark *saved =
		changes->all.count ?
			changes->all.items[0].saved[NEW] ?: changes->all.items[0].saved[OLD] :
			NULL;
	const struct saved_run *run = saved && saved->runs.count ? saved->runs.items : NULL;
	const uint32_t midr = run ? (uint32_t)strtoull(run->traits[TRAIT_CORE], NULL, 0) : 0;
	const char *kernel = run ? run->traits[TRAIT_KERNEL] : "";

	snprintf(text, size, "%s%s%s",
		 midr				 ? core_type_of(midr).name :
		 run && *run->traits[TRAIT_CORE] ? run->traits[TRAIT_CORE] :
						   "a core of unknown type",
		 *kernel ? ", Linux " : "", kernel);
}

void changes_plot(FILE *out, const void *data)
{
	struct svg_heading heading = svg_heading_here("Benchmarks, old against new");
	const struct changes *changes = data;
	char machine[256];

	describe_machine(changes, machine, sizeof(machine));
	heading.machine = machine;
	svg_begin(out, WIDTH, TOP + changes->all.count * ROW_HEIGHT, &heading);
	fprintf(out,
		"<text x='20' y='60'>Samples: <tspan fill='%s'>old</tspan> above, <tspan fill='%s'>new</tspan> below. "
		"A line is a run's median. The bar beyond the axis has all slower samples.</text>\n"
		"<text x='20' y='76'>A run that was saved with no samples is a band from its minimum to its p90.</text>\n",
		colours[OLD], colours[NEW]);
	for (size_t i = 0; i < changes->all.count; i++)
		plot_change(out, &changes->all.items[i], TOP + i * ROW_HEIGHT,
			    !isinf(changes->limit));
	fputs("</svg>\n", out);
}
