// SPDX-License-Identifier: MIT
#include "changes.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"
#include "table.h"

enum {
	UNIT_COLUMN = 2,
	COLUMNS = 7
};

static const char *const headings[COLUMNS] = { "old",	 "new",		 "unit",   "runs",
					       "change", "99% interval", "verdict" };

/* The cells of one benchmark's row, apart from its name and its note. */
struct row {
	char cells[COLUMNS][72];
};

const char *verdict_text(enum verdict verdict)
{
	static const char *const texts[] = {
		[VERDICT_NO_EVIDENCE] = "no evidence", [VERDICT_FASTER] = "faster",
		[VERDICT_SLOWER] = "slower",	       [VERDICT_SPOILED] = "spoiled",
		[VERDICT_SKIPPED] = "skipped",	       [VERDICT_ONLY_OLD] = "only in old",
		[VERDICT_ONLY_NEW] = "only in new",
	};

	return texts[verdict];
}

int decimals_for(double value)
{
	return value < 10 ? 3 : value < 1e4 ? 1 : 0;
}

static struct row row_of(const struct change *change, double limit)
{
	const struct estimate *e = estimate_of(change);
	struct row row = { { "-", "-", "", "", "-", "-" } };
	const size_t size = sizeof(row.cells[0]);

	for (size_t side = 0; side < SIDES; side++) {
		if (e->sides[side].runs)
			snprintf(row.cells[side], size, "%.*f", decimals_for(e->sides[side].value),
				 e->sides[side].value);
	}
	snprintf(row.cells[2], size, "%s", change->unit);
	snprintf(row.cells[3], size, "%zu+%zu", e->sides[OLD].runs, e->sides[NEW].runs);
	if (has_percent(change)) {
		snprintf(row.cells[4], size, "%+.2f%%", e->percent);
		snprintf(row.cells[5], size,
			 e->high < 1e4 ? "%+.2f%% to %+.2f%%" : "%+.2f%% or more", e->low, e->high);
	}
	if (outcome_of(change) == OUTCOME_REGRESSION)
		snprintf(row.cells[6], size, "slower by over %g%%", limit);
	else
		snprintf(row.cells[6], size, "%s",
			 outcome_of(change) == OUTCOME_UNDECIDED ? "undecided" :
								   verdict_text(change->verdict));
	return row;
}

/* The unit of all benchmarks, or null if they have several. */
static const char *common_unit(const struct changes *changes)
{
	array_for_each(change, changes->all) {
		if (strcmp(change->unit, changes->all.items[0].unit) != 0)
			return NULL;
	}
	return changes->all.count ? changes->all.items[0].unit : NULL;
}

void changes_print(const struct changes *changes)
{
	static const int ranks[COLUMNS] = { [UNIT_COLUMN + 1] = 2, [COLUMNS - 2] = 1 };
	const char *unit = common_unit(changes);
	struct table table = { 0 };
	char title[80];

	snprintf(title, sizeof(title), "benchmark%s%s%s", unit ? " (" : "", unit ?: "",
		 unit ? ")" : "");
	table_column(&table, title, COLUMN_FUNCTION, RANK_ALWAYS);
	for (size_t i = 0; i < COLUMNS; i++)
		table_column(&table, headings[i], i == COLUMNS - 1 ? COLUMN_WORD : COLUMN_NUMBER,
			     ranks[i]);
	array_for_each(change, changes->all) {
		const struct row row = row_of(change, changes->limit);

		table_cell(&table, "%s", change->name);
		for (size_t i = 0; i < COLUMNS; i++)
			table_cell(&table, "%s", i == UNIT_COLUMN && unit ? "" : row.cells[i]);
		if (*change->note)
			table_line(&table, "  %s", change->note);
	}
	table_print(&table, stdout);
}

static void print_as_markdown(const char *text)
{
	for (; *text; text++) {
		if (strchr("\\`*_[]<>|&~$#@!", *text))
			putchar('\\');
		putchar((unsigned char)*text < ' ' ? ' ' : *text);
	}
}

void changes_print_markdown(const struct changes *changes)
{
	fputs("| benchmark |", stdout);
	for (size_t i = 0; i < COLUMNS; i++)
		printf(" %s |", headings[i]);
	puts("\n|---|--:|--:|---|--:|--:|---|---|");
	array_for_each(change, changes->all) {
		const struct row row = row_of(change, changes->limit);

		fputs("| ", stdout);
		print_as_markdown(change->name);
		for (size_t i = 0; i < COLUMNS; i++) {
			const bool bold = i == COLUMNS - 1 && outcome_of(change) != OUTCOME_PASS;

			fputs(bold ? " | **" : " | ", stdout);
			print_as_markdown(row.cells[i]);
			fputs(bold ? "**" : "", stdout);
		}
		fputs(*change->note ? ": " : "", stdout);
		print_as_markdown(change->note);
		puts(" |");
	}
	array_for_each(warning, changes->warnings.all) {
		fputs("\n**Warning:** ", stdout);
		print_as_markdown(warning->message);
		printf(". Fix: %s.\n", warning->fix);
	}
}

static json_t *real_if(bool known, double value)
{
	return known ? json_real(value) : json_null();
}

static json_t *side_json(const struct change *change, size_t side)
{
	const struct estimate *e = estimate_of(change), *all = change->estimates;
	json_t *odd_runs;

	if (!change->saved[side])
		return json_null();
	odd_runs = json_array();
	array_for_each(odd, e->sides[side].odd)
		json_array_append_new(
			odd_runs,
			json_pack("{sI so sf}", "run", (json_int_t)odd->index + 1, "place",
				  json_text(change->saved[side]->runs.items[odd->index].place),
				  "percent", odd->percent));
	return json_pack("{sI sI so so so}", "runs", (json_int_t)e->sides[side].runs, "left_out",
			 (json_int_t)e->sides[side].left_out, "median",
			 real_if(all[STATISTIC_MEDIAN].sides[side].runs,
				 all[STATISTIC_MEDIAN].sides[side].value),
			 "mean",
			 real_if(all[STATISTIC_MEAN].sides[side].runs,
				 all[STATISTIC_MEAN].sides[side].value),
			 "odd_runs", odd_runs);
}

static json_t *change_json(const struct change *change)
{
	const struct estimate *e = estimate_of(change);
	const bool judged = has_percent(change);

	return json_pack("{so so ss ss sb sb so so so so so so so so}", "name",
			 json_text(change->name), "unit", json_text(change->unit), "statistic",
			 change->statistic == STATISTIC_MEAN ? "mean" : "median", "verdict",
			 verdict_text(change->verdict), "regression",
			 outcome_of(change) == OUTCOME_REGRESSION, "undecided",
			 outcome_of(change) == OUTCOME_UNDECIDED, "change_percent",
			 real_if(judged, e->percent), "low_percent", real_if(judged, e->low),
			 "high_percent", real_if(judged, e->high), "smallest_percent",
			 real_if(judged, e->smallest), "runs_needed",
			 judged && e->runs_needed > 0 ?
				 json_integer((json_int_t)fmin(e->runs_needed, 1e15)) :
				 json_null(),
			 "old", side_json(change, OLD), "new", side_json(change, NEW), "note",
			 *change->note ? json_text(change->note) : json_null());
}

json_t *changes_json(const struct changes *changes)
{
	json_t *list = json_array();

	array_for_each(change, changes->all)
		json_array_append_new(list, change_json(change));
	return json_pack("{si sf so so so}", "format", 1, "confidence", 1 - CHANCE_OF_ERROR,
			 "fail_above_percent", real_if(!isinf(changes->limit), changes->limit),
			 "benchmarks", list, "warnings", warnings_json(&changes->warnings));
}
