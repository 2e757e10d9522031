// SPDX-License-Identifier: MIT
/* Two traces side by side, for people and for programs. */
#include "report.h"

#include "lib/base/text.h"
#include "pmcyc/show/table.h"
#include "pmcyc/show/times.h"

static void add_change(struct table *table, const struct change *change, double old, double new)
{
	const char *mark = change->old.uncertain || change->new.uncertain ? "~" : "";

	table_cell(table, "%s", scaled_text(old).text);
	table_cell(table, "%s", scaled_text(new).text);
	if (!change->old.present || !change->new.present)
		table_cell(table, "%s", change->new.present ? "new" : "gone");
	else if (old > 0)
		table_cell(table, "%s%+.1f%%", mark, 100 * (new / old - 1));
	else
		table_cell(table, "-");
}

void show_comparison(FILE *out, const void *data)
{
	const struct comparison *comparison = data;
	struct table table = { 0 };
	bool any_uncertain = false;

	table_column(&table, "function", COLUMN_FUNCTION, RANK_ALWAYS);
	table_column(&table, "old self", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "new self", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "self change", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "old total", COLUMN_NUMBER, 2);
	table_column(&table, "new total", COLUMN_NUMBER, 1);
	table_column(&table, "total change", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "old calls", COLUMN_NUMBER, 3);
	table_column(&table, "new calls", COLUMN_NUMBER, 3);
	array_for_each(change, comparison->changes) {
		table_cell(&table, "%s", change->name);
		add_change(&table, change, change->old.self_cycles, change->new.self_cycles);
		add_change(&table, change, change->old.total_cycles, change->new.total_cycles);
		table_cell(&table, "%s", scaled_text((double)change->old.calls).text);
		table_cell(&table, "%s", scaled_text((double)change->new.calls).text);
		any_uncertain |= change->old.uncertain || change->new.uncertain;
	}
	table_print(&table, out);
	fputs("\nIn cycles, from one run each: a change may be noise.\n", out);
	if (any_uncertain)
		print_wrapped(out, 2, "~ %s", UNCERTAIN_LEGEND);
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
