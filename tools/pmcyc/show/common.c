// SPDX-License-Identifier: MIT
#include "common.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

void print_json(json_t *document, bool one_line)
{
	json_dumpf(document, stdout,
		   (one_line ? JSON_COMPACT : JSON_INDENT(2)) | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(document);
}

void add_decimal(struct table *table, int decimals, double value)
{
	if (isnan(value))
		table_cell(table, "-");
	else
		table_cell(table, "%.*f", decimals, value);
}

struct time_text count_text(double count)
{
	struct time_text result = scaled_text(count);

	if (tables_are_wide && count >= 1000)
		snprintf(result.text, sizeof(result.text), "%.0f", count);
	return result;
}

json_t *real_or_null(double value)
{
	return json_real(value) ?: json_null();
}

json_t *cpus_json(const struct cpuset *cpus)
{
	json_t *numbers = json_array();

	cpuset_for_each(cpu, cpus)
		json_array_append_new(numbers, json_integer(cpu));
	return numbers;
}

json_t *named_cpus_json(const struct named_cpus *named)
{
	json_t *rows = json_array();

	array_for_each(each, named->all)
		json_array_append_new(rows, json_pack("{so so}", "name", json_text(each->name),
						      "cpus", cpus_json(&each->cpus)));
	return rows;
}

json_t *skipped_json(const struct cpu_choice *choice)
{
	json_t *rows = json_array();

	array_for_each(each, choice->skipped)
		json_array_append_new(
			rows, json_pack("{si ss}", "cpu", each->cpu, "reason", each->reason));
	return rows;
}

void print_skipped(FILE *out, const char *words, const struct cpu_choice *choice)
{
	const struct skipped_cpu *skipped = choice->skipped.items;

	for (size_t i = 0; i < choice->skipped.count;) {
		const char *reason = skipped[i].reason;
		struct cpuset cpus = { 0 };
		struct cpulist list;

		for (; i < choice->skipped.count && !strcmp(skipped[i].reason, reason); i++)
			cpuset_add(&cpus, skipped[i].cpu);
		print_wrapped(out, 2, "%s CPU %s: %s; --cpus includes it", words,
			      cpuset_format(&cpus, &list), reason);
	}
}

static void print_message(const struct warning *warning)
{
	fflush(stdout);
	print_wrapped(stderr, 4, "warning: %s", warning->message);
}

static void print_fix(const struct warning *warning)
{
	print_wrapped(stderr, 9, "    fix: %s", warning->fix);
}

void print_warning(const struct warning *warning)
{
	if (warning->normal)
		return;
	print_message(warning);
	print_fix(warning);
}

void print_warnings(const struct warnings *warnings)
{
	const struct warning *last = NULL;

	array_for_each(warning, warnings->all) {
		if (warning->normal)
			continue;
		if (last && strcmp(last->fix, warning->fix) != 0)
			print_fix(last);
		print_message(warning);
		last = warning;
	}
	if (last)
		print_fix(last);
}
