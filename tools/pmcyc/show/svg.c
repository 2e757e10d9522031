// SPDX-License-Identifier: MIT
#include "svg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/machine/machine.h"

/* The mean width of a character, in pixels. */
#define CHARACTER_WIDTH 6.5
#define PIXELS_PER_TICK 110

static void print_cut(FILE *out, const char *text, size_t characters)
{
	char *cut = cut_text(text, characters);

	print_xml(out, cut ?: "");
	free(cut);
}

void svg_begin(FILE *out, size_t width, size_t height, const struct svg_heading *heading)
{
	const size_t room = (size_t)((double)(width - 40) / CHARACTER_WIDTH);
	const size_t for_machine = heading->machine ? text_width(heading->machine) + 5 : 0;

	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%zu' height='%zu' font-family='sans-serif' font-size='12'>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n"
		"<text x='20' y='22' font-size='16' font-weight='bold'>",
		width, height);
	print_xml(out, heading->title);
	fputs("</text>\n<text x='20' y='40' fill='#555' class='subject'>", out);
	print_cut(out, heading->command ?: "",
		  for_machine < room / 2 ? room - for_machine : room / 2);
	if (heading->machine) {
		fputs(heading->command ? ", on " : "On ", out);
		print_cut(out, heading->machine, room / 2 + (heading->command ? 0 : room / 2));
	}
	fputs("</text>\n", out);
}

struct svg_heading svg_heading_here(const char *title)
{
	static struct machine_name machine;
	static char command[256];
	size_t size = 0;
	char *words = read_file("/proc/self/cmdline", 1 << 20, &size);
	int used = snprintf(command, sizeof(command), "pmcyc");

	for (size_t at = words ? strlen(words) + 1 : 0;
	     words && at < size && used < (int)sizeof(command); at += strlen(words + at) + 1)
		used += snprintf(command + used, sizeof(command) - (size_t)used, " %s", words + at);
	free(words);
	machine = machine_name();
	return (struct svg_heading){ title, machine.text, command };
}

/* Each hue is the golden angle from the last, so neighbours differ most. */
const char *svg_colour(size_t index)
{
	static char colour[32];

	snprintf(colour, sizeof(colour), "hsl(%.0f,65%%,%d%%)",
		 fmod(207 + 137.5 * (double)index, 360), index / 8 % 2 ? 55 : 40);
	return colour;
}

double round_step(double value)
{
	const double decade = pow(10, floor(log10(value))), digit = value / decade;

	return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

int step_decimals(double step)
{
	return (int)fmax(0, -floor(log10(step) + 1e-9));
}

struct time_axis time_axis_for(double least_ns, double most_ns, double top, double height)
{
	const double low = floor(log10(fmax(least_ns, 1)));

	return (struct time_axis){ low, fmax(floor(log10(fmax(most_ns, 1))), low) + 1, top,
				   height };
}

double time_axis_y(const struct time_axis *axis, double ns)
{
	const double share = (log10(fmax(ns, 1)) - axis->low) / (axis->high - axis->low);

	return axis->top + axis->height * (1 - fmin(fmax(share, 0), 1));
}

void svg_time_rules(FILE *out, const struct time_axis *axis, double left, double right)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	for (int power = (int)axis->low; power <= (int)axis->high; power++) {
		const double y = time_axis_y(axis, pow(10, power));
		const int unit = power < 3 ? 0 : power < 9 ? power / 3 : 3;

		fprintf(out,
			"<path d='M%.0f %.1fH%.0f' stroke='#ddd'/><text x='%.0f' y='%.1f' text-anchor='end'>%g %s</text>\n",
			left, y, right, left - 6, y + 4, pow(10, power - 3 * unit), units[unit]);
	}
}

void svg_ticks(FILE *out, double low, double high, const char *unit, double left, double right,
	       double y)
{
	const double step = round_step((high - low) * PIXELS_PER_TICK / (right - left));

	for (int i = 0; i < 100 && (ceil(low / step) + i) * step <= high + step * 1e-6; i++) {
		const double value = (ceil(low / step) + i) * step;
		const double x = left + (value - low) / (high - low) * (right - left);

		fprintf(out,
			"<path d='M%.1f %.0fv4' stroke='#888'/><text class='tick' x='%.1f' y='%.0f' text-anchor='middle'>%.*f ",
			x, y, x, y + 17, step_decimals(step), value);
		print_xml(out, unit);
		fputs("</text>\n", out);
	}
}
