// SPDX-License-Identifier: MIT
/* A flame graph must name a function whose box shrank because recording it cost so much. */
#include "pmcyc/show/trace/report.h"

#include <stdlib.h>

#include "suite.h"

struct cycles {
	double estimated, measured;
};

static uint32_t add_path(struct report *report, uint32_t parent, const char *name,
			 struct cycles cycles)
{
	static char names[8][16];
	const uint32_t function = (uint32_t)report->processes.functions.count;
	uint32_t node;

	snprintf(names[function], sizeof(names[function]), "%s", name);
	*APPEND(report->processes.functions) =
		(struct function){ .kind = KIND_FUNCTION, .name = names[function] };
	node = function ? profile_child(&report->profile, parent, function) : 0;
	report->profile.nodes.items[node].self_cycles = cycles.estimated;
	report->profile.nodes.items[node].self_measured = cycles.measured;
	return node;
}

/*
 * Draws a main() that calls "cold" and "hot&". Half of the latter's cycles are in its callee. The
 * caller frees the SVG.
 */
static char *draw(struct cycles cold, struct cycles hot)
{
	const struct cycles none = { 0, 0 }, half = { hot.estimated / 2, hot.measured / 2 };
	char command[] = "./program", *svg = NULL;
	struct report report = { .processes.command = command };
	size_t size = 0;
	FILE *out = open_memstream(&svg, &size);
	uint32_t node;

	profile_init(&report.profile, false);
	node = add_path(&report, add_path(&report, 0, "all", none), "main", none);
	add_path(&report, node, "cold", cold);
	node = add_path(&report, node, "hot&", half);
	add_path(&report, node, "mix", half);
	profile_finish(&report.profile);
	show_flame_graph(out, &report);
	fclose(out);
	profile_free(&report.profile);
	free(report.processes.functions.items);
	return svg;
}

START_TEST(a_function_with_no_cycles_left_is_named)
{
	char *svg = draw((struct cycles){ 1000, 1000 }, (struct cycles){ 0, 99000 });

	ck_assert_ptr_null(strstr(svg, "data-name='hot"));
	ck_assert_ptr_nonnull(strstr(svg, "≈hot&#38; has 99% of the measured cycles, and 0% "));
	free(svg);
}

START_TEST(a_function_whose_share_fell_is_named)
{
	char *svg = draw((struct cycles){ 9000, 9000 }, (struct cycles){ 1000, 9000 });

	ck_assert_ptr_nonnull(strstr(svg, "≈hot&#38; has 50% of the measured cycles, and 10% "));
	ck_assert_ptr_nonnull(strstr(svg, ">≈hot&#38;<"));
	ck_assert_ptr_nonnull(strstr(svg, ">cold<"));
	free(svg);
}

START_TEST(nothing_is_named_if_the_figure_is_certain_or_its_share_hardly_fell)
{
	static const struct cycles hot[] = { { 7000, 9000 }, { 0, 200 } };

	for (size_t i = 0; i < COUNT(hot); i++) {
		char *svg = draw((struct cycles){ 9000, 9000 }, hot[i]);

		ck_assert_ptr_nonnull(strstr(svg, "data-name='cold'"));
		ck_assert_ptr_null(strstr(svg, "of the measured cycles"));
		free(svg);
	}
}

SUITE(a_function_with_no_cycles_left_is_named, a_function_whose_share_fell_is_named,
      nothing_is_named_if_the_figure_is_certain_or_its_share_hardly_fell)
