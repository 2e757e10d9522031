// SPDX-License-Identifier: MIT
#include "costly.h"

#include <ctype.h>
#include <stdlib.h>

#include "names.h"

/* Of all that was measured. */
#define LEAST_SHARE 0.01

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

/* As one word of a shell, with a backslash before each of "special". */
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
			/* gcc's names of a template's members have arguments between the scopes. */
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

	/* Over all threads. */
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
