// SPDX-License-Identifier: MIT
#include "costly.h"

#include <ctype.h>
#include <stdlib.h>

#include "names.h"

/* A function is listed only if its marks cost more than this share of all measured cycles. */
#define LEAST_SHARE 0.01

/* A call path is called shrunken only if it lost more than this share of all cycles. */
#define LEAST_FALL 0.03

/* The clause about a shrunken path has at most this many characters of its function's name. */
#define SHRUNKEN_NAME_WIDTH 40

static void consider(struct costly *costly, struct costly_function candidate)
{
	size_t i = costly->count < MAX_COSTLY ? costly->count++ : MAX_COSTLY;

	for (; i > 0 && costly->functions[i - 1].cycles < candidate.cycles; i--) {
		if (i < MAX_COSTLY)
			costly->functions[i] = costly->functions[i - 1];
	}
	if (i < MAX_COSTLY)
		costly->functions[i] = candidate;
}

/* Prints the text quoted as one shell word, with a backslash before each character in "special". */
static void print_word(FILE *out, const char *text, const char *special)
{
	bool plain = *text;

	for (const char *at = text; *at; at++)
		plain &= isalnum((unsigned char)*at) || strchr("_:.", *at);
	fputs(plain ? "" : "'", out);
	for (; *text; text++) {
		fputs(*text == '\'' ? "'\\'" : strchr(special, *text) ? "\\" : "", out);
		fputs(*text == '\'' ? "''" : (char[]){ *text, 0 }, out);
	}
	fputs(plain ? "" : "'", out);
}

static char *option_for(const struct costly *costly, bool for_gcc)
{
	char *text = NULL, brief[NAME_MAX_BYTES];
	size_t size = 0, named = 0;
	FILE *out = or_exit(open_memstream(&text, &size));

	for (const struct costly_function *f = costly->functions;
	     f < costly->functions + costly->count; f++) {
		if (for_gcc && (f->kind != KIND_FUNCTION || f->patched))
			continue;
		short_name(f->name, brief, sizeof(brief));
		if (for_gcc) {
			fputs(named++ ? "," : "-finstrument-functions-exclude-function-list=", out);
			/*
			 * gcc's name for a member of a template includes the arguments, as in
			 * Queue<int>::push. The short name would not match that, so give only
			 * ::push.
			 */
			print_word(out,
				   strchr(f->name, '<') && strrchr(brief, ':') ?
					   strrchr(brief, ':') - 1 :
					   brief,
				   ",");
		} else {
			fputs(named++ ? " --skip " : "--skip ", out);
			print_word(out, f->kind == KIND_FUNCTION ? brief : f->name, "*?[\\");
		}
	}
	fclose(out);
	if (named)
		return text;
	free(text);
	return NULL;
}

struct costly find_costly(const struct report *report)
{
	const size_t count = report->processes.functions.count;
	struct sum {
		uint64_t calls;
		bool is_short;
	} *sums = zeroed(count, sizeof(*sums));
	struct costly costly = { 0 };

	/* Sum each function's calls over all threads. */
	array_for_each(f, report->profile.figures) {
		sums[f->function].calls += f->calls;
		sums[f->function].is_short |=
			f->self_cycles < 2 * report->replay.overhead * (double)f->calls &&
			f->total_cycles < 8 * report->replay.overhead * (double)f->calls;
	}
	for (size_t i = 1; i < count; i++) {
		const struct function *function = &report->processes.functions.items[i];
		const double cycles = (double)sums[i].calls * report->replay.overhead;

		if (sums[i].is_short && function->kind != KIND_FRAME &&
		    cycles > LEAST_SHARE * report->profile.nodes.items[0].total_measured)
			consider(&costly, (struct costly_function){ function->name ?: "",
								    function->kind, sums[i].calls,
								    cycles, function->patched });
	}
	free(sums);
	costly.gcc_option = option_for(&costly, true);
	costly.record_option = option_for(&costly, false);
	return costly;
}

void costly_free(struct costly *costly)
{
	free(costly->gcc_option);
	free(costly->record_option);
}

static double share_of(double part, double all)
{
	return all > 0 ? part / all : 0;
}

char *describe_shrunken_path(const struct report *report)
{
	const struct node *root = report->profile.nodes.items, *shrunken = NULL;
	double largest_fall = LEAST_FALL;
	struct label label;
	char *name, *clause;

	array_for_each(node, report->profile.nodes) {
		const double fall = share_of(node->total_measured, root->total_measured) -
				    share_of(node->total_cycles, root->total_cycles);

		if (node->function && !node->hidden && fall > largest_fall &&
		    is_uncertain(node->total_cycles, node->total_measured)) {
			shrunken = node;
			largest_fall = fall;
		}
	}
	if (!shrunken)
		return NULL;
	name = or_exit(fitted_name(node_name(report, shrunken, &label), SHRUNKEN_NAME_WIDTH));
	if (asprintf(
		    &clause,
		    "%s has %.0f%% of the measured cycles, and %.0f%% once the cost of recording is taken off",
		    name, 100 * share_of(shrunken->total_measured, root->total_measured),
		    100 * share_of(shrunken->total_cycles, root->total_cycles)) < 0)
		clause = NULL;
	free(name);
	return or_exit(clause);
}
