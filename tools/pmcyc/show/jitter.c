// SPDX-License-Identifier: MIT
#include "jitter.h"

#include <inttypes.h>
#include <string.h>

#include "causes.h"
#include "common.h"
#include "table.h"
#include "times.h"

#define LONGEST_IN_A_TABLE 3

static const struct {
	const char *label, *key;
	double percent;
} ranks[] = { { "p50", "p50_ns", 50 },
	      { "p90", "p90_ns", 90 },
	      { "p99", "p99_ns", 99 },
	      { "p99.9", "p999_ns", 99.9 } };

#define RANKS (sizeof(ranks) / sizeof(*ranks))

static double stalled_share(const struct cpu_jitter *cpu)
{
	return cpu->measured_ns ? (double)cpu->stalls.total_ns / (double)cpu->measured_ns : 0;
}

static struct cause_text culprit_text(const struct culprit *culprit)
{
	struct cause_text result = cause_text(culprit->cause, culprit->name);
	const size_t used = strlen(result.text);

	if (culprit->cause == PMCYC_CAUSE_TASK && strcmp(culprit->name, PMCYC_NAME_IDLE) != 0)
		snprintf(result.text, sizeof(result.text), "%s%s",
			 *culprit->name ? "task: " : "other tasks", culprit->name);
	if (culprit->irq >= 0)
		snprintf(result.text + used, sizeof(result.text) - used, " (IRQ %d)", culprit->irq);
	return result;
}

static void print_culprits(FILE *out, const struct stalls *stalls)
{
	struct table table = { .indent = 2 };

	table_column(&table, "cause", COLUMN_TEXT, RANK_ALWAYS);
	table_column(&table, "stalls", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "total", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "longest", COLUMN_NUMBER, RANK_ALWAYS);
	for (size_t i = 0; i < stalls->culprit_count; i++) {
		const struct culprit_total *total = &stalls->culprits[i];

		table_cell(&table, "%s", culprit_text(&total->culprit).text);
		table_cell(&table, "%s", scaled_text((double)total->count).text);
		table_cell(&table, "%s", time_text((double)total->total_ns).text);
		table_cell(&table, "%s", time_text((double)total->max_ns).text);
	}
	table_print(&table, out);
}

static void print_longest(FILE *out, const struct cpu_jitter *cpu)
{
	struct table table = { .indent = 2 };

	table_column(&table, "longest", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "began at", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "cause", COLUMN_TEXT, RANK_ALWAYS);
	for (size_t i = 0;
	     i < cpu->stalls.longest_count && (i < LONGEST_IN_A_TABLE || tables_are_wide); i++) {
		const struct stall *stall = &cpu->stalls.longest[i];

		table_cell(&table, "%s", time_text((double)stall->ns).text);
		table_cell(&table, "%s",
			   clock_time_text(cpu->wall_start_ns + stall->start_ns).text);
		table_cell(&table, "%s", culprit_text(&stall->culprit).text);
	}
	table_print(&table, out);
}

static void print_cpu(FILE *out, const struct cpu_jitter *cpu)
{
	const struct pmcyc_hist *lengths = &cpu->stalls.lengths;

	if (!pmcyc_hist_count(lengths)) {
		print_wrapped(out, 2, "CPU %d: no stall of %s or more in %s (source %s)", cpu->cpu,
			      time_text((double)cpu->threshold_ns).text,
			      time_text((double)cpu->measured_ns).text, pmcyc_name_of(cpu->source));
		return;
	}
	print_wrapped(out, 2,
		      "CPU %d: %" PRIu64 " stall%s of %s or more took %.3g%% of %s (source %s)",
		      cpu->cpu, pmcyc_hist_count(lengths), pmcyc_hist_count(lengths) > 1 ? "s" : "",
		      time_text((double)cpu->threshold_ns).text, 100 * stalled_share(cpu),
		      time_text((double)cpu->measured_ns).text, pmcyc_name_of(cpu->source));
	for (size_t i = 0; i < RANKS; i++)
		fprintf(out, "  %s %s,", ranks[i].label,
			time_text((double)pmcyc_hist_percentile(lengths, ranks[i].percent)).text);
	fprintf(out, "  max %s\n\n", time_text((double)pmcyc_hist_max(lengths)).text);
	print_culprits(out, &cpu->stalls);
	fputc('\n', out);
	print_longest(out, cpu);
}

static bool is_first_with_its_remedy(const struct jitter *jitter, const struct culprit *culprit)
{
	for (const struct cpu_jitter *cpu = jitter->cpus;; cpu++) {
		for (size_t i = 0; i < cpu->stalls.culprit_count; i++) {
			if (remedy_for(&cpu->stalls.culprits[i].culprit) == remedy_for(culprit))
				return &cpu->stalls.culprits[i].culprit == culprit;
		}
	}
}

void print_jitter(FILE *out, const struct jitter *jitter)
{
	const char *heading = "\nWhat usually helps:\n";

	for (size_t i = 0; i < jitter->count; i++) {
		fputs(i ? "\n" : "", out);
		print_cpu(out, &jitter->cpus[i]);
	}
	for (const struct cpu_jitter *cpu = jitter->cpus; cpu < jitter->cpus + jitter->count;
	     cpu++) {
		for (size_t i = 0; i < cpu->stalls.culprit_count; i++) {
			const struct culprit *culprit = &cpu->stalls.culprits[i].culprit;

			if (!is_first_with_its_remedy(jitter, culprit))
				continue;
			fprintf(out, "%s", heading);
			heading = "";
			print_wrapped(out, 2, "  %s", culprit_text(culprit).text);
			print_wrapped(out, 4, "    fix: %s", remedy_for(culprit));
		}
	}
}

static json_t *culprit_json(const struct culprit *culprit)
{
	json_t *object = cause_json(culprit->cause, culprit->name);

	json_object_set_new(object, "irq",
			    culprit->irq < 0 ? json_null() : json_integer(culprit->irq));
	return object;
}

static json_t *causes_json(const struct stalls *stalls)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < stalls->culprit_count; i++) {
		const struct culprit_total *total = &stalls->culprits[i];
		json_t *row = culprit_json(&total->culprit);

		json_object_update_new(row,
				       json_pack("{sI sI sI ss}", "count", (json_int_t)total->count,
						 "total_ns", (json_int_t)total->total_ns, "max_ns",
						 (json_int_t)total->max_ns, "fix",
						 remedy_for(&total->culprit)));
		json_array_append_new(rows, row);
	}
	return rows;
}

static json_t *longest_json(const struct cpu_jitter *cpu)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < cpu->stalls.longest_count; i++) {
		const struct stall *stall = &cpu->stalls.longest[i];
		json_t *row = culprit_json(&stall->culprit);

		json_object_update_new(
			row, json_pack("{sI sf sf}", "ns", (json_int_t)stall->ns, "time",
				       (double)(cpu->wall_start_ns + stall->start_ns) / 1e9,
				       "seconds", (double)stall->start_ns / 1e9));
		json_array_append_new(rows, row);
	}
	return rows;
}

static json_t *cpu_json(const struct cpu_jitter *cpu)
{
	const struct pmcyc_hist *lengths = &cpu->stalls.lengths;
	const bool any = pmcyc_hist_count(lengths);
	json_t *row = json_pack(
		"{si ss sf sI sI sI sI sf sI}", "cpu", cpu->cpu, "source",
		pmcyc_name_of(cpu->source), "seconds", (double)cpu->measured_ns / 1e9, "round_ns",
		(json_int_t)cpu->round_ns, "threshold_ns", (json_int_t)cpu->threshold_ns, "stalls",
		(json_int_t)pmcyc_hist_count(lengths), "total_ns", (json_int_t)cpu->stalls.total_ns,
		"stalled_share", stalled_share(cpu), "max_ns",
		(json_int_t)(any ? pmcyc_hist_max(lengths) : 0));

	for (size_t i = 0; i < RANKS; i++)
		json_object_set_new(row, ranks[i].key,
				    any ? json_integer((json_int_t)pmcyc_hist_percentile(
						  lengths, ranks[i].percent)) :
					  json_null());
	json_object_set_new(row, "causes", causes_json(&cpu->stalls));
	json_object_set_new(row, "longest", longest_json(cpu));
	return row;
}

json_t *jitter_json(const struct jitter *jitter)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < jitter->count; i++)
		json_array_append_new(rows, cpu_json(&jitter->cpus[i]));
	return rows;
}
