// SPDX-License-Identifier: MIT
#include "changes.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

enum {
	COLUMNS = 7
};

static const char *const headings[COLUMNS] = { "old",	 "new",		 "unit",   "runs",
					       "change", "99% interval", "verdict" };

/* One benchmark, but for its name and note. */
struct row {
	char cells[COLUMNS][48];
};

const char *verdict_text(enum verdict verdict)
{
	static const char *const texts[] = {
		[VERDICT_NO_EVIDENCE] = "no evidence", [VERDICT_FASTER] = "faster",
		[VERDICT_SLOWER] = "slower",	       [VERDICT_SPOILED] = "spoiled",
		[VERDICT_ONLY_OLD] = "only in old",    [VERDICT_ONLY_NEW] = "only in new",
	};

	return texts[verdict];
}

int decimals_for(double value)
{
	return value < 10 ? 3 : value < 1e4 ? 1 : 0;
}

static struct row row_of(const struct change *change, double limit)
{
	const struct change_side *sides = change->sides;
	struct row row = { { "-", "-", "", "", "-", "-" } };
	const size_t size = sizeof(row.cells[0]);

	for (size_t side = 0; side < SIDES; side++) {
		if (sides[side].runs)
			snprintf(row.cells[side], size, "%.*f", decimals_for(sides[side].median),
				 sides[side].median);
	}
	snprintf(row.cells[2], size, "%s", unit_names[change->unit]);
	snprintf(row.cells[3], size, "%zu+%zu", sides[OLD].runs, sides[NEW].runs);
	if (has_percent(change)) {
		snprintf(row.cells[4], size, "%+.2f%%", change->percent);
		snprintf(row.cells[5], size,
			 change->high < 1e4 ? "%+.2f%% to %+.2f%%" : "%+.2f%% or more", change->low,
			 change->high);
	}
	snprintf(row.cells[6], size, is_regression(change, limit) ? "%s by over %g%%" : "%s",
		 verdict_text(change->verdict), limit);
	return row;
}

static void print_line(const char *name, int width, const char *const *cells)
{
	size_t letters = 0;

	for (const char *at = name; *at; at++)
		letters += (*at & 0xc0) != 0x80;
	print_plain(stdout, name);
	printf("%*s %11s %11s %-6s %5s %9s  %-22s %s\n",
	       letters < (size_t)width ? width - (int)letters : 0, "", cells[0], cells[1], cells[2],
	       cells[3], cells[4], cells[5], cells[6]);
}

void changes_print(const struct changes *changes, double limit)
{
	int width = (int)strlen("benchmark");

	array_for_each(change, changes->all)
		width = (int)fmax(width, (double)strnlen(change->name, 50));
	print_line("benchmark", width, headings);
	array_for_each(change, changes->all) {
		const struct row row = row_of(change, limit);
		const char *cells[COLUMNS];

		for (size_t i = 0; i < COLUMNS; i++)
			cells[i] = row.cells[i];
		print_line(change->name, width, cells);
		if (*change->note) {
			fputs("  ", stdout);
			print_plain(stdout, change->note);
			putchar('\n');
		}
	}
}

static void print_as_markdown(const char *text)
{
	for (; *text; text++) {
		if (strchr("\\`*_[]<>|&~$#@!", *text))
			putchar('\\');
		putchar((unsigned char)*text < ' ' ? ' ' : *text);
	}
}

void changes_print_markdown(const struct changes *changes, double limit)
{
	fputs("| benchmark |", stdout);
	for (size_t i = 0; i < COLUMNS; i++)
		printf(" %s |", headings[i]);
	puts("\n|---|--:|--:|---|--:|--:|---|---|");
	array_for_each(change, changes->all) {
		const struct row row = row_of(change, limit);

		fputs("| ", stdout);
		print_as_markdown(change->name);
		for (size_t i = 0; i < COLUMNS; i++)
			printf(i == COLUMNS - 1 && is_regression(change, limit) ? " | **%s**" :
										  " | %s",
			       row.cells[i]);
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

static json_t *side_json(const struct change_side *side)
{
	if (!side->saved)
		return json_null();
	return json_pack("{sI sI so}", "runs", (json_int_t)side->runs, "left_out",
			 (json_int_t)(side->saved->runs.count - side->runs), "median",
			 side->runs ? json_real(side->median) : json_null());
}

static json_t *percent_json(const struct change *change, double percent)
{
	return has_percent(change) ? json_real(percent) : json_null();
}

json_t *changes_json(const struct changes *changes, double limit)
{
	json_t *list = json_array();

	array_for_each(change, changes->all)
		json_array_append_new(
			list, json_pack("{so ss ss sb so so so so so so}", "name",
					json_text(change->name), "unit", unit_names[change->unit],
					"verdict", verdict_text(change->verdict), "regression",
					is_regression(change, limit), "change_percent",
					percent_json(change, change->percent), "low_percent",
					percent_json(change, change->low), "high_percent",
					percent_json(change, change->high), "old",
					side_json(&change->sides[OLD]), "new",
					side_json(&change->sides[NEW]), "note",
					*change->note ? json_text(change->note) : json_null()));
	return json_pack("{si sf so so so}", "format", 1, "confidence", 1 - CHANCE_OF_ERROR,
			 "fail_above_percent", isinf(limit) ? json_null() : json_real(limit),
			 "benchmarks", list, "warnings", warnings_json(&changes->warnings));
}
