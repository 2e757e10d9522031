// SPDX-License-Identifier: MIT
/* For each CPU, its stalls over time. Of the stalls that would fall on one spot, the longest of each cause is drawn. */
#include "jitter.h"

#include <inttypes.h>
#include <math.h>

#include "svg.h"
#include "times.h"

#define WIDTH 900
#define LEFT 70
#define RIGHT 870
#define TOP (SVG_HEADING_HEIGHT + 30)
#define PANEL_HEIGHT 210
#define AXIS_HEIGHT 140

static const char *const colours[PMCYC_CAUSES] = {
	[PMCYC_CAUSE_UNKNOWN] = "#777",	  [PMCYC_CAUSE_INTERRUPT] = SVG_BLUE,
	[PMCYC_CAUSE_TASK] = "#d9822b",	  [PMCYC_CAUSE_ASLEEP] = "#2e8b57",
	[PMCYC_CAUSE_PAUSED] = "#8e44ad",
};

static void plot_legend(FILE *out)
{
	int x = 26;

	for (int cause = 0; cause < PMCYC_CAUSES; cause++) {
		if (!colours[cause] || cause == PMCYC_CAUSE_ASLEEP)
			continue;
		fprintf(out,
			"<circle cx='%d' cy='%d' r='4' fill='%s'/><text x='%d' y='%d'>%s</text>\n",
			x, TOP - 18, colours[cause], x + 9, TOP - 14,
			pmcyc_cause_name((enum pmcyc_cause)cause));
		x += 90;
	}
}

static void plot_cpu(FILE *out, const struct cpu_jitter *cpu, const struct time_axis *axis)
{
	const struct stalls *stalls = &cpu->stalls;

	fprintf(out,
		"<text x='20' y='%.0f' font-size='14'><tspan font-weight='bold'>CPU %d</tspan>: ",
		axis->top - 14, cpu->cpu);
	if (stalls->longest_count)
		fprintf(out, "%" PRIu64 " stalls, the longest %s</text>\n",
			pmcyc_hist_count(&stalls->lengths),
			time_text((double)stalls->longest[0].ns).text);
	else
		fprintf(out, "no stall of %s or more</text>\n",
			time_text((double)cpu->threshold_ns).text);
	svg_time_rules(out, axis, LEFT, RIGHT);
	svg_ticks(out, 0, (double)stalls->planned_ns / 1e9, "s", LEFT, RIGHT,
		  axis->top + axis->height);
	for (int cause = 0; cause < PMCYC_CAUSES; cause++) {
		if (!colours[cause])
			continue;
		fprintf(out,
			"<path class='%s' stroke='%s' stroke-width='4' stroke-linecap='round' d='",
			pmcyc_cause_name((enum pmcyc_cause)cause), colours[cause]);
		for (size_t i = 0; i < STALL_COLUMNS; i++) {
			if (stalls->columns[i][cause] > 0)
				fprintf(out, "M%.1f %.1fh0",
					LEFT + ((double)i + 0.5) * (RIGHT - LEFT) / STALL_COLUMNS,
					time_axis_y(axis, stalls->columns[i][cause]));
		}
		fputs("'/>\n", out);
	}
}

void plot_jitter(FILE *out, const void *data)
{
	const struct svg_heading heading = svg_heading_here("Stalls of a thread that only spins");
	const struct jitter *jitter = data;
	double least = INFINITY, most = 0;

	/* All CPUs have the same axis, so that they can be compared. */
	for (size_t i = 0; i < jitter->count; i++) {
		least = fmin(least, (double)jitter->cpus[i].threshold_ns);
		most = fmax(most, (double)jitter->cpus[i].stalls.longest[0].ns);
	}
	svg_begin(out, WIDTH, TOP + jitter->count * PANEL_HEIGHT, &heading);
	plot_legend(out);
	for (size_t i = 0; i < jitter->count; i++) {
		const struct time_axis axis = time_axis_for(
			least, most, (double)(TOP + 30 + i * PANEL_HEIGHT), AXIS_HEIGHT);

		plot_cpu(out, &jitter->cpus[i], &axis);
	}
	fputs("</svg>\n", out);
}
