// SPDX-License-Identifier: MIT
/* The reports for people. */
#include "report.h"

#include <inttypes.h>

#include "lib/base/text.h"

#define DEEPEST_INDENT 40

static void print_heading(FILE *out, const struct report *report)
{
	const struct replay *replay = &report->replay;

	fprintf(out,
		"Source %s at %.1f MHz on average; %" PRIu64
		" calls, less %.0f cycles each for recording\n",
		pmcyc_name_of((enum pmcyc_source)report->file.header.source), replay->hz / 1e6,
		replay->calls, replay->overhead);
	if (replay->disturbed)
		fprintf(out,
			"%" PRIu64
			" disturbed: the thread left its CPU. Other tasks' cycles are left out, by estimate unless the source is perf\n",
			replay->disturbed);
	if (replay->unfinished)
		fprintf(out,
			"%" PRIu64
			" unfinished: they never returned, and count until the thread's last mark\n",
			replay->unfinished);
}

static void print_time(FILE *out, double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s " };
	int unit = 0;

	for (; ns >= 1000 && unit < 3; unit++)
		ns /= 1000;
	fprintf(out, " %7.*f %s", unit ? 2 : 0, ns, units[unit]);
}

static void print_name(FILE *out, const struct report *report, uint32_t index, uint64_t disturbed,
		       uint64_t unfinished)
{
	const struct function *function = &report->processes.functions.items[index];

	print_plain(out, function->name ?: "");
	if (function->kind != KIND_FUNCTION)
		fprintf(out, " (%s)", kind_name(function->kind));
	if (function->file) {
		fputs("  ", out);
		print_plain(out, function->file);
		fprintf(out, ":%d", function->line);
	}
	if (disturbed)
		fprintf(out, "  [%" PRIu64 " disturbed]", disturbed);
	if (unfinished)
		fprintf(out, "  [%" PRIu64 " unfinished]", unfinished);
	fputc('\n', out);
}

static double percent(const struct report *report, double cycles)
{
	const double all = report->profile.nodes.items[0].total_cycles;

	return all > 0 ? 100 * cycles / all : 0;
}

void show_flat(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct figures *first = report->profile.figures.items + 1;
	struct label label;

	print_heading(out, report);
	for (const struct figures *f = first; f < first + report->profile.figures.count - 1; f++) {
		if (f->thread && (f == first || f->thread != f[-1].thread)) {
			fputs("\nThread ", out);
			print_plain(out, thread_name(report, f->thread, &label));
			fprintf(out, " of process %" PRIu32,
				report->processes.threads.items[f->thread].pid);
		}
		if (f == first || f->thread != f[-1].thread)
			fprintf(out, "\n%6s %13s %13s %10s %10s %10s %10s %10s  %s\n", "self%",
				"self cycles", "total cycles", "total time", "calls", "min",
				"median", "max", "name");
		fprintf(out, "%6.2f %13.0f %13.0f", percent(report, f->self_cycles), f->self_cycles,
			f->total_cycles);
		print_time(out, f->total_ns);
		fprintf(out, " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 " %10" PRIu64 "  ", f->calls,
			f->min, figures_median(f), f->max);
		print_name(out, report, f->function, f->disturbed, f->unfinished);
	}
}

void show_tree(FILE *out, const void *data)
{
	const struct report *report = data;
	struct label label;

	print_heading(out, report);
	fprintf(out, "\n%6s %13s %13s %10s %10s  %s\n", "total%", "total cycles", "self cycles",
		"total time", "calls", "name");
	for (uint32_t i = 0; (i = profile_next_node(&report->profile, i));) {
		const struct node *node = &report->profile.nodes.items[i];

		fprintf(out, "%6.2f %13.0f %13.0f", percent(report, node->total_cycles),
			node->total_cycles, node->self_cycles);
		print_time(out, node->total_ns);
		fprintf(out, " %10" PRIu64 "%*s", node->calls,
			2 * (int)(node->depth < DEEPEST_INDENT ? node->depth : DEEPEST_INDENT), "");
		if (node->depth > DEEPEST_INDENT)
			fprintf(out, "(depth %" PRIu32 ") ", node->depth);
		if (node->function) {
			print_name(out, report, node->function, node->disturbed, 0);
		} else {
			print_plain(out, node_name(report, node, &label));
			fputc('\n', out);
		}
	}
}
