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

void print_column(FILE *out, int width, int decimals, double value)
{
	if (isnan(value))
		fprintf(out, " %*s", width, "-");
	else
		fprintf(out, " %*.*f", width, decimals, value);
}

void print_metric_head(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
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
		fprintf(out, "%s CPU %s: %s; --cpus includes it\n", words,
			cpuset_format(&cpus, &list), reason);
	}
}

void print_warning(const struct warning *warning)
{
	if (warning->normal)
		return;
	fflush(stdout);
	fputs("warning: ", stderr);
	print_plain(stderr, warning->message);
	fprintf(stderr, "\n    fix: %s\n", warning->fix);
}

void print_warnings(const struct warnings *warnings)
{
	array_for_each(warning, warnings->all)
		print_warning(warning);
}
