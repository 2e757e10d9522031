// SPDX-License-Identifier: MIT
#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "lib/base/text.h"

static void add_report(struct comparison *comparison, struct map *by_name,
		       const struct report *report)
{
	for (size_t i = 1; i < report->profile.figures.count; i++) {
		const struct figures *f = &report->profile.figures.items[i];
		const struct function *function = &report->processes.functions.items[f->function];
		const char *name = function->name ?: "";
		const uint64_t key = checksum(name, strlen(name));
		struct change *change;
		struct side *side;

		if (f->hidden)
			continue;
		if (!map_get(by_name, key, function->kind)) {
			APPEND(comparison->changes)->name = name;
			map_set(by_name, key, function->kind, comparison->changes.count);
		}
		change = &comparison->changes.items[map_get(by_name, key, function->kind) - 1];
		side = report == comparison->new ? &change->new : &change->old;
		*side = (struct side){ true,
				       side->uncertain || IS_UNCERTAIN(f),
				       side->calls + f->calls,
				       side->self_cycles + f->self_cycles,
				       side->total_cycles + f->total_cycles,
				       side->total_ns + f->total_ns };
	}
}

static int largest_first(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	const double one = fabs(x->new.self_cycles - x->old.self_cycles),
		     other = fabs(y->new.self_cycles - y->old.self_cycles);

	return one != other ? (one > other ? -1 : 1) : strcmp(x->name, y->name);
}

void compare_reports(struct comparison *comparison, const struct report *old, struct report *new)
{
	struct map by_name = { 0 };

	*comparison = (struct comparison){ .new = new };
	add_report(comparison, &by_name, old);
	add_report(comparison, &by_name, new);
	free(by_name.slots);
	if (comparison->changes.count)
		qsort(comparison->changes.items, comparison->changes.count, sizeof(struct change),
		      largest_first);
	if (old->file.header.source != new->file.header.source ||
	    strcmp(old->processes.filter_options ?: "", new->processes.filter_options ?: "") != 0)
		warning_add(&new->warnings, "unlike", "record both in the same way",
			    "the two traces have different sources or filters");
}

static void print_change(FILE *out, const struct change *change, double old, double new)
{
	fprintf(out, "%13.0f %13.0f ", old, new);
	if (!change->old.present || !change->new.present)
		fprintf(out, "%9s ", change->new.present ? "new" : "gone");
	else if (old > 0)
		fprintf(out, "%+8.1f%% ", 100 * (new / old - 1));
	else
		fprintf(out, "%9s ", "-");
}

void show_comparison(FILE *out, const void *data)
{
	const struct comparison *comparison = data;
	bool any_uncertain = false;

	fprintf(out, "%13s %13s %9s %13s %13s %9s %10s %10s  %s\n", "old self", "new self",
		"change", "old total", "new total", "change", "old calls", "new calls", "name");
	array_for_each(change, comparison->changes) {
		const bool uncertain = change->old.uncertain || change->new.uncertain;

		print_change(out, change, change->old.self_cycles, change->new.self_cycles);
		print_change(out, change, change->old.total_cycles, change->new.total_cycles);
		fprintf(out, "%10" PRIu64 " %10" PRIu64 " %c", change->old.calls, change->new.calls,
			uncertain ? '~' : ' ');
		print_plain(out, change->name);
		fputc('\n', out);
		any_uncertain |= uncertain;
	}
	fputs("\nIn cycles, from one run each: a change may be noise.\n", out);
	if (any_uncertain)
		fputs("~ " UNCERTAIN_LEGEND "\n", out);
}

static json_t *side_json(const struct side *side)
{
	if (!side->present)
		return json_null();
	return json_pack("{sI sf sf sf sb}", "calls", (json_int_t)side->calls, "self_cycles",
			 side->self_cycles, "total_cycles", side->total_cycles, "total_ns",
			 side->total_ns, "uncertain", side->uncertain);
}

void show_comparison_json(FILE *out, const void *data)
{
	const struct comparison *comparison = data;
	json_t *rows = json_array(), *document;

	array_for_each(change, comparison->changes)
		json_array_append_new(rows, json_pack("{so so so}", "name", json_text(change->name),
						      "old", side_json(&change->old), "new",
						      side_json(&change->new)));
	document = json_pack("{si so so}", "format", 1, "warnings",
			     warnings_json(&comparison->new->warnings), "functions", rows);
	json_dumpf(document, out, JSON_INDENT(2));
	json_decref(document);
	fputc('\n', out);
}
