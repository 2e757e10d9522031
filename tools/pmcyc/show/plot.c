// SPDX-License-Identifier: MIT
/* All text here is ours, and none of it needs escaping. */
#include "plot.h"

#include <math.h>

#include "lib/calibration/measure.h"

#define WIDTH 900
#define LEFT 130
#define RIGHT 870
#define RATES_TOP 60
#define RATES_HEIGHT 200
#define RAMPS_TOP 350
#define RAMPS_HEIGHT 160
#define STRIPS_TOP 600
#define STRIP_HEIGHT 70
#define STRIP_PITCH 90

/* Dots in all the strips together, so that 256 CPUs still open in a browser. */
#define MAX_DOTS 40000

static const char *colour(const struct measurement *m)
{
	return is_disturbed(m) ? "#c0392b" : "#1f6fb2";
}

/* The next of 1, 2, 5, 10, 20 and so on, at or above a value. */
static double round_up(double value)
{
	const double decade = pow(10, floor(log10(value))), digit = value / decade;

	return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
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
	grid = round_up(fmax(high - low, 1e-6) / 5);
	low = floor(low / grid) * grid;
	high = fmax(ceil(high / grid) * grid, low + grid);
	scale = RATES_HEIGHT / (high - low);

	fprintf(out,
		"<text x='20' y='34' class='title'>Rate of each CPU in MHz, with its error bound</text>\n");
	for (long i = 0; i <= lround((high - low) / grid); i++)
		rule(out, RATES_TOP + (double)i * grid * scale, (int)fmax(0, -floor(log10(grid))),
		     high - (double)i * grid);
	for (size_t i = 0; i < run->count; i++) {
		const struct measurement *m = &run->cpus[i];
		const double x = LEFT + ((double)i + 0.5) * pitch, mhz = cpu_hz(m) / 1e6;
		const double y = RATES_TOP + (high - mhz) * scale;
		const double error = mhz * m->fit.error_ppm / 1e6 * scale;

		fprintf(out, "<g fill='%s'><title>CPU %d, %s: %.6f MHz, %.2f ppm</title>",
			colour(m), m->cpu, m->type.name, mhz, m->fit.error_ppm);
		fprintf(out,
			"<path d='M%.1f %.1fV%.1f' stroke='%s'/><circle cx='%.1f' cy='%.1f' r='%.1f'/></g>\n",
			x, y - error, y + error, colour(m), x, y, fmin(4, fmax(1.5, pitch / 3)));
		if (i % label_every == 0)
			fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>\n", x,
				RATES_TOP + RATES_HEIGHT + 18, m->cpu);
	}
	fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>CPU</text>\n", (LEFT + RIGHT) / 2,
		RATES_TOP + RATES_HEIGHT + 36);
}

static void time_axis(FILE *out, double span_ms, size_t y)
{
	const double grid = round_up(span_ms / 10);

	for (long i = 0; (double)i * grid <= span_ms; i++)
		fprintf(out, "<text x='%.1f' y='%zu' text-anchor='middle'>%g</text>\n",
			LEFT + (double)i * grid / span_ms * (RIGHT - LEFT), y, (double)i * grid);
	fprintf(out, "<text x='%d' y='%zu' text-anchor='middle'>milliseconds</text>\n",
		(LEFT + RIGHT) / 2, y + 18);
}

/* The line ends with the measurement itself. */
static void plot_ramp(FILE *out, const struct calibration *run, const struct measurement *m,
		      double span_ms, double top_mhz)
{
	const double x_scale = (RIGHT - LEFT) / span_ms / 1e6;
	const double y_scale = timer_hz(m) / 1e6 / top_mhz * RAMPS_HEIGHT;
	const struct warm_up *w = &m->warm_up;

	fprintf(out, "<polyline class='ramp' stroke='%s' points='", colour(m));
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
	grid = round_up(top_mhz / 5);
	top_mhz = ceil(top_mhz / grid) * grid;

	fprintf(out,
		"<text x='20' y='%d' class='title'>Rate of each CPU during the warm-up, in MHz</text>\n",
		RAMPS_TOP - 20);
	for (long i = 0; i <= lround(top_mhz / grid); i++)
		rule(out, RAMPS_TOP + (1 - (double)i * grid / top_mhz) * RAMPS_HEIGHT, 0,
		     (double)i * grid);
	for (size_t i = 0; i < run->count; i++)
		plot_ramp(out, run, &run->cpus[i], span_ms, top_mhz);
	time_axis(out, span_ms, RAMPS_TOP + RAMPS_HEIGHT + 18);
}

static double milliseconds(const struct measurement *m, size_t sample)
{
	return m->residuals[sample].ticks / timer_hz(m) * 1e3;
}

static void plot_strip(FILE *out, const struct measurement *m, double top, double span_ms,
		       size_t dots)
{
	const double half = STRIP_HEIGHT / 2.0;
	double reach = 1;

	for (size_t i = 0; i < m->fit.used; i++)
		reach = fmax(reach, fabs(m->residuals[i].cycles));
	reach = round_up(reach);

	fprintf(out, "<text x='20' y='%.0f' font-weight='bold'>CPU %d</text>", top + half - 3,
		m->cpu);
	fprintf(out, "<text x='20' y='%.0f' fill='%s'>%s</text>\n", top + half + 13, colour(m),
		is_disturbed(m) ? "disturbed" : pmcyc_name_of(m->source));
	for (int side = -1; side <= 1; side++)
		rule(out, top + half - side * half, 0, side * reach);
	fprintf(out, "<path class='residuals' stroke='%s' d='", colour(m));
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
		plot_strip(out, &run->cpus[i], (double)(STRIPS_TOP + i * STRIP_PITCH), span_ms,
			   MAX_DOTS / run->count);
	time_axis(out, span_ms, bottom);
}

void plot_calibration(FILE *out, const void *calibration)
{
	const struct calibration *run = calibration;
	const size_t bottom = STRIPS_TOP + run->count * STRIP_PITCH;

	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' font-family='sans-serif' font-size='12'>\n"
		"<style>.title{font-size:15px;font-weight:bold}.residuals{stroke-width:2.5;stroke-linecap:round;opacity:.6}.ramp{fill:none;stroke-width:2;opacity:.6}</style>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		WIDTH, bottom + 34);
	plot_rates(out, run);
	plot_ramps(out, run);
	plot_residuals(out, run, bottom);
	fprintf(out, "</svg>\n");
}
