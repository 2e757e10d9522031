// SPDX-License-Identifier: MIT
#include "timing.h"

#include <string.h>

#include "table.h"

static const char *const result_names[] = { "ok", "failed", "skipped" };
static const char *const check_names[TIMING_CHECKS] = { "additions", "ordering", "flags", "wfe" };
static const char *const call_names[TIMED_CALLS] = { "span", "cycles_span", "cycles", "now_ns",
						     "clock_gettime" };

json_t *check_json(struct check_outcome outcome)
{
	return json_pack("{ss ss}", "result", result_names[outcome.result], "why", outcome.why);
}

void check_print(const char *indent, const char *name, struct check_outcome outcome)
{
	print_wrapped(stdout, strlen(indent) + 10, "%s%-9s %s%s%s", indent, name,
		      result_names[outcome.result], *outcome.why ? ": " : "", outcome.why);
}

static json_t *spans_json(double expected, struct span_summary spans)
{
	return json_pack("{sf sf sb}", "expected", expected, "median", spans.cycles, "below_noise",
			 spans.below_noise);
}

static json_t *figures_json(const struct source_timing *timing)
{
	json_t *chains = json_array(), *cycles = json_object(), *ns = json_object();

	for (int i = 0; i < CHAINS; i++)
		json_array_append_new(chains, spans_json(chain_lengths[i], timing->chains[i]));
	for (int i = 0; i < TIMED_CALLS; i++) {
		json_object_set_new(ns, call_names[i], json_real(timing->cost_ns[i]));
		json_object_set_new(cycles, call_names[i],
				    json_real(timing->cost_ns[i] * timing->hz / 1e9));
	}
	return json_pack(
		"{sf so so? sf so? so so}", "hz", timing->hz, "additions", chains, "divisions",
		timing->divisions_expected > 0 ?
			spans_json(timing->divisions_expected, timing->divisions) :
			NULL,
		"false_flags", timing->false_flags, "lowest_hz_after_wfe",
		timing->lowest_hz_after_wfe > 0 ? json_real(timing->lowest_hz_after_wfe) : NULL,
		"cost_cycles", cycles, "cost_ns", ns);
}

json_t *timing_json(const struct selftest *test)
{
	json_t *rows = json_array();

	array_for_each(timed, test->timed) {
		json_t *checks = json_object();
		json_t *row = json_pack("{si ss ss ss? so}", "cpu", timed->cpu, "core_type",
					core_type_of(timed->midr).name, "source",
					pmcyc_name_of(timed->source), "unavailable",
					timed->unavailable, "checks", checks);

		for (int i = 0; i < TIMING_CHECKS; i++)
			json_object_set_new(checks, check_names[i], check_json(timed->checks[i]));
		if (timed->timing.finished)
			json_object_update_new(row, figures_json(&timed->timing));
		json_array_append_new(rows, row);
	}
	return rows;
}

static void print_spans(double expected, struct span_summary spans)
{
	printf(" %.0f as %.0f%s", expected, spans.cycles,
	       spans.below_noise ? " (below noise)" : "");
}

static void print_figures(const struct source_timing *timing)
{
	printf("    cycles of additions read:");
	for (int i = 0; i < CHAINS; i++) {
		print_spans(chain_lengths[i], timing->chains[i]);
		fputs(i + 1 == CHAINS		    ? "\n" :
		      timing->chains[i].below_noise ? ",\n     " :
						      ",",
		      stdout);
	}
	if (timing->divisions_expected > 0 && timing->reads_counter) {
		printf("    cycles of divisions read:");
		print_spans(timing->divisions_expected, timing->divisions);
		putchar('\n');
	}
	printf("    false flags: %.1f%%; rate: %.0f MHz", 100 * timing->false_flags,
	       timing->hz / 1e6);
	if (timing->lowest_hz_after_wfe > 0)
		printf(", and at least %.0f after WFE", timing->lowest_hz_after_wfe / 1e6);
	for (int i = 0; i < TIMED_CALLS; i++)
		printf("%s %s %.0f (%.1f)",
		       !i     ? "\n    cycles (ns) a call:" :
		       i == 2 ? ",\n     " :
				",",
		       call_names[i], timing->cost_ns[i] * timing->hz / 1e9, timing->cost_ns[i]);
	putchar('\n');
}

void timing_print(const struct selftest *test)
{
	array_for_each(timed, test->timed) {
		if (timed == test->timed.items || timed->cpu != timed[-1].cpu)
			printf("Work of known length, on CPU %d (%s):\n", timed->cpu,
			       core_type_of(timed->midr).name);
		print_wrapped(stdout, 4, "  %s%s%s", pmcyc_name_of(timed->source),
			      timed->unavailable ? " is not available: " : "",
			      timed->unavailable ?: "");
		for (int i = 0; i < TIMING_CHECKS && !timed->unavailable; i++)
			check_print("    ", check_names[i], timed->checks[i]);
		if (timed->timing.finished)
			print_figures(&timed->timing);
	}
}
