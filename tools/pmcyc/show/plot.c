// SPDX-License-Identifier: MIT
/* All text here is ours, and none of it needs escaping. */
#include "plot.h"

#include <math.h>

#include "lib/calibration/measure.h"
#include "svg.h"

#define WIDTH 900
#define LEFT 130
#define RIGHT 820
#define RATES_TOP 100
#define RATES_HEIGHT 200
#define RAMPS_TOP 390
#define RAMPS_HEIGHT 160
#define STRIPS_TOP 640
#define STRIP_HEIGHT 70
#define STRIP_PITCH 90
#define LABEL_PITCH 13

/* Dots in all the strips together, so that 256 CPUs still open in a browser. */
#define MAX_DOTS 40000

/* A CPU has the same colour in all three parts of the picture. */
static const char *colour(const struct calibration *run, const struct measurement *m)
{
	return svg_colour((size_t)(m - run->cpus));
}

static void rule(FILE *out, double y, int decimals, double label)
{
	fprintf(out, "<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y, RIGHT);
	fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%.*f</text>\n", LEFT - 6, y + 4,
		decimals, label);
}

static void plot_rates(FILE *out, const struct calibration *run)
{
	const double pitch = (double)(RIGHT - LEFT) / (double)run->count;
	const size_t label_every = (size_t)ceil(32 / pitch);
	double low = INFINITY, high = 0, grid, scale;

	for (size_t i = 0; i < run->count; i++) {
		const double mhz = cpu_hz(&run->cpus[i]) / 1e6;
		const double error = mhz * run->cpus[i].fit.error_ppm / 1e6;

		low = fmin(low, mhz - error);
		high = fmax(high, mhz + error);
	}
	grid = round_step(fmax(high - low, 1e-6) / 5);
	low = floor(low / grid) * grid;
	high = fmax(ceil(high / grid) * grid, low + grid);
	scale = RATES_HEIGHT / (high - low);

	fprintf(out,
		"<text x='20' y='80' class='title'>Rate of each CPU in MHz, with its error bound</text>\n");
	for (long i = 0; i <= lround((high - low) / grid); i++)
		rule(out, RATES_TOP + (double)i * grid * scale, step_decimals(grid),
		     high - (double)i * grid);
	for (size_t i = 0; i < run->count; i++) {
		const struct measurement *m = &run->cpus[i];
		const double x = LEFT + ((double)i + 0.5) * pitch, mhz = cpu_hz(m) / 1e6;
		const double y = RATES_TOP + (high - mhz) * scale;
		const double error = mhz * m->fit.error_ppm / 1e6 * scale;

		fprintf(out, "<g fill='%s'><title>CPU %d, %s: %.6f MHz, %.2f ppm</title>",
			colour(run, m), m->cpu, m->type.name, mhz, m->fit.error_ppm);
		fprintf(out,
			"<path d='M%.1f %.1fV%.1f' stroke='%s'/><circle cx='%.1f' cy='%.1f' r='%.1f'/></g>\n",
			x, y - error, y + error, colour(run, m), x, y,
			fmin(4, fmax(1.5, pitch / 3)));
		if (i % label_every == 0)
			fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>\n", x,
				RATES_TOP + RATES_HEIGHT + 18, m->cpu);
	}
	fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>CPU</text>\n", (LEFT + RIGHT) / 2,
		RATES_TOP + RATES_HEIGHT + 36);
}

static void plot_time_axis(FILE *out, double span_ms, size_t y)
{
	svg_ticks(out, 0, span_ms, "ms", LEFT, RIGHT, (double)y);
}

/* Each line's label is beside its end, or as near as the other labels allow. If the labels do not fit, the strips below name the colours. */
static void plot_labels(FILE *out, const struct calibration *run, double top_mhz)
{
	const size_t room = RAMPS_HEIGHT / LABEL_PITCH;
	double y = RAMPS_TOP - LABEL_PITCH;

	for (size_t rank = 0; rank < run->count && run->count <= room; rank++) {
		for (const struct measurement *m = run->cpus; m < run->cpus + run->count; m++) {
			size_t faster = 0;

			for (const struct measurement *other = run->cpus;
			     other < run->cpus + run->count; other++)
				faster += lround(cpu_hz(other) / 1e7) > lround(cpu_hz(m) / 1e7) ||
					  (lround(cpu_hz(other) / 1e7) == lround(cpu_hz(m) / 1e7) &&
					   other < m);
			if (faster != rank)
				continue;
			y = fmax(y + LABEL_PITCH,
				 RAMPS_TOP + RAMPS_HEIGHT * (1 - cpu_hz(m) / 1e6 / top_mhz));
			fprintf(out,
				"<text class='label' x='%d' y='%.0f' fill='%s'>CPU %d</text>\n",
				RIGHT + 8, y + 4, colour(run, m), m->cpu);
		}
	}
}

/* The line ends with the measurement itself. */
static void plot_ramp(FILE *out, const struct calibration *run, const struct measurement *m,
		      double span_ms, double top_mhz)
{
	const double x_scale = (RIGHT - LEFT) / span_ms / 1e6;
	const double y_scale = timer_hz(m) / 1e6 / top_mhz * RAMPS_HEIGHT;
	const struct warm_up *w = &m->warm_up;

	fprintf(out, "<polyline class='ramp' stroke='%s' points='", colour(run, m));
	for (size_t i = 0; i < w->count; i += w->count * run->count / MAX_DOTS + 1)
		fprintf(out, "%.1f,%.1f ", LEFT + (double)w->points[i].ns * x_scale,
			RAMPS_TOP + RAMPS_HEIGHT - w->points[i].ratio * y_scale);
	fprintf(out, "%.1f,%.1f'><title>CPU %d: from %.0f to %.0f MHz</title></polyline>\n",
		LEFT + (double)(w->progress.ns + run->duration_ns) * x_scale,
		RAMPS_TOP + RAMPS_HEIGHT - m->fit.ratio * y_scale, m->cpu,
		w->points[0].ratio * timer_hz(m) / 1e6, cpu_hz(m) / 1e6);
}

static void plot_ramps(FILE *out, const struct calibration *run)
{
	double span_ms = 0, top_mhz = 0, grid;

	for (const struct measurement *m = run->cpus; m < run->cpus + run->count; m++) {
		span_ms = fmax(span_ms, (double)(m->warm_up.progress.ns + run->duration_ns) / 1e6);
		top_mhz = fmax(top_mhz, cpu_hz(m) / 1e6);
		for (size_t i = 0; i < m->warm_up.count; i++)
			top_mhz = fmax(top_mhz, m->warm_up.points[i].ratio * timer_hz(m) / 1e6);
	}
	grid = round_step(top_mhz / 5);
	top_mhz = ceil(top_mhz / grid) * grid;

	fprintf(out,
		"<text x='20' y='%d' class='title'>Rate of each CPU during the warm-up, in MHz</text>\n",
		RAMPS_TOP - 20);
	for (long i = 0; i <= lround(top_mhz / grid); i++)
		rule(out, RAMPS_TOP + (1 - (double)i * grid / top_mhz) * RAMPS_HEIGHT, 0,
		     (double)i * grid);
	for (size_t i = 0; i < run->count; i++)
		plot_ramp(out, run, &run->cpus[i], span_ms, top_mhz);
	plot_labels(out, run, top_mhz);
	plot_time_axis(out, span_ms, RAMPS_TOP + RAMPS_HEIGHT);
}

static double milliseconds(const struct measurement *m, size_t sample)
{
	return m->residuals[sample].ticks / timer_hz(m) * 1e3;
}

static void plot_strip(FILE *out, const struct calibration *run, const struct measurement *m,
		       double top, double span_ms, size_t dots)
{
	const double half = STRIP_HEIGHT / 2.0;
	double reach = 1;

	for (size_t i = 0; i < m->fit.used; i++)
		reach = fmax(reach, fabs(m->residuals[i].cycles));
	reach = round_step(reach);

	fprintf(out, "<text x='20' y='%.0f' font-weight='bold' fill='%s'>CPU %d</text>",
		top + half - 3, colour(run, m), m->cpu);
	fprintf(out, "<text x='20' y='%.0f' fill='%s'>%s</text>\n", top + half + 13,
		is_disturbed(m) ? SVG_RED : "#555",
		is_disturbed(m) ? "disturbed" : pmcyc_name_of(m->source));
	for (int side = -1; side <= 1; side++)
		rule(out, top + half - side * half, 0, side * reach);
	fprintf(out, "<path class='residuals' stroke='%s' d='", colour(run, m));
	for (size_t i = 0; i < m->fit.used; i += m->fit.used / dots + 1)
		fprintf(out, "M%.1f %.1fh0", LEFT + milliseconds(m, i) / span_ms * (RIGHT - LEFT),
			top + half - m->residuals[i].cycles / reach * half);
	fprintf(out, "'/>\n");
}

static void plot_residuals(FILE *out, const struct calibration *run, size_t bottom)
{
	double span_ms = 1e-3;

	for (size_t i = 0; i < run->count; i++)
		span_ms = fmax(span_ms, milliseconds(&run->cpus[i], run->cpus[i].fit.used - 1));

	fprintf(out, "<text x='20' y='%d' class='title'>Residuals of the fit, in cycles</text>\n",
		STRIPS_TOP - 20);
	for (size_t i = 0; i < run->count; i++)
		plot_strip(out, run, &run->cpus[i], (double)(STRIPS_TOP + i * STRIP_PITCH), span_ms,
			   MAX_DOTS / run->count);
	plot_time_axis(out, span_ms, bottom - STRIP_PITCH + STRIP_HEIGHT);
}

void plot_calibration(FILE *out, const void *calibration)
{
	const struct svg_heading heading = svg_heading_here("Calibration of the cycle counter");
	const struct calibration *run = calibration;
	const size_t bottom = STRIPS_TOP + run->count * STRIP_PITCH;

	svg_begin(out, WIDTH, bottom + 14, &heading);
	fputs("<style>.title{font-size:14px;font-weight:bold}.residuals{stroke-width:2.5;stroke-linecap:round;opacity:.6}.ramp{fill:none;stroke-width:2;opacity:.7}</style>\n",
	      out);
	plot_rates(out, run);
	plot_ramps(out, run);
	plot_residuals(out, run, bottom);
	fprintf(out, "</svg>\n");
}
