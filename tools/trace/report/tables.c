// SPDX-License-Identifier: MIT
/* The reports for people. */
#include "report.h"

#include <inttypes.h>

#include "costly.h"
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

void print_time(FILE *out, double ns)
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

/* The corrected figure, with a sign if it is uncertain, and the measured one. */
static void print_cycles(FILE *out, double cycles, double measured)
{
	char text[32];

	snprintf(text, sizeof(text), "%s%.0f", is_uncertain(cycles, measured) ? "~" : "", cycles);
	fprintf(out, " %13s %11.0f", text, measured);
}

static void print_legend(FILE *out, const struct report *report, bool any_uncertain)
{
	struct costly costly = find_costly(report);

	if (any_uncertain)
		fputs("\n~ " UNCERTAIN_LEGEND "\n", out);
	for (size_t i = 0; i < costly.count; i++) {
		fprintf(out, "%s%13.0f cycles in %" PRIu64 " calls of ",
			i ? "" : "The marks that cost most:\n", costly.functions[i].cycles,
			costly.functions[i].calls);
		print_plain(out, costly.functions[i].name);
		fputc('\n', out);
	}
	if (costly.gcc_option) {
		fputs("To remove that cost, build with gcc's ", out);
		print_plain(out, costly.gcc_option);
		fputs("\nor with clang's -finstrument-functions-after-inlining.\n", out);
	}
	if (costly.record_option) {
		fputs(costly.functions[0].patched ?
			      "To leave them unpatched: pmcyc record " :
			      "To keep them out of the trace alone: pmcyc record ",
		      out);
		print_plain(out, costly.record_option);
		fputc('\n', out);
	}
	costly_free(&costly);
}

static double percent(const struct report *report, double cycles)
{
	const double all = report->profile.nodes.items[0].total_cycles;

	return all > 0 ? 100 * cycles / all : 0;
}

void show_flat(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct figures *last = NULL;
	bool any_uncertain = false;
	struct label label;

	print_heading(out, report);
	for (size_t i = 1; i < report->profile.figures.count; i++) {
		const struct figures *f = &report->profile.figures.items[i];

		if (f->hidden)
			continue;
		if (f->thread && (!last || f->thread != last->thread)) {
			fputs("\nThread ", out);
			print_plain(out, thread_name(report, f->thread, &label));
			fprintf(out, " of process %" PRIu32,
				report->processes.threads.items[f->thread].pid);
		}
		if (!last || f->thread != last->thread)
			fprintf(out, "\n%6s %13s %11s %13s %11s %10s %10s %9s %9s %9s %9s  %s\n",
				"self%", "self cycles", "measured", "total cycles", "measured",
				"total time", "max time", "calls", "min", "median", "max", "name");
		fprintf(out, "%6.2f", percent(report, f->self_cycles));
		print_cycles(out, f->self_cycles, f->self_measured);
		print_cycles(out, f->total_cycles, f->total_measured);
		print_time(out, f->total_ns);
		print_time(out, f->max_ns);
		fprintf(out, " %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %9" PRIu64 "  ", f->calls,
			f->min, figures_median(f), f->max);
		print_name(out, report, f->function, f->disturbed, f->unfinished);
		any_uncertain |= IS_UNCERTAIN(f);
		last = f;
	}
	print_legend(out, report, any_uncertain);
}

void show_tree(FILE *out, const void *data)
{
	const struct report *report = data;
	bool any_uncertain = false;
	struct label label;

	print_heading(out, report);
	fprintf(out, "\n%6s %13s %11s %13s %11s %10s %10s  %s\n", "total%", "total cycles",
		"measured", "self cycles", "measured", "total time", "calls", "name");
	for (uint32_t i = 0; (i = profile_next_node(&report->profile, i));) {
		const struct node *node = &report->profile.nodes.items[i];

		fprintf(out, "%6.2f", percent(report, node->total_cycles));
		print_cycles(out, node->total_cycles, node->total_measured);
		print_cycles(out, node->self_cycles, node->self_measured);
		any_uncertain |= IS_UNCERTAIN(node);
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
	print_legend(out, report, any_uncertain);
}
