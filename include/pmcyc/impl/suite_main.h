/* SPDX-License-Identifier: MIT */
/* A suite's options, and running it. */
#ifndef PMCYC_IMPL_SUITE_MAIN_H
#define PMCYC_IMPL_SUITE_MAIN_H

#include <fnmatch.h>
#include <getopt.h>

#include "../bench.h"
#include "suite_list.h"
#include "suite_table.h"

/* One benchmark at one size. */
struct pmcyc_suite_case_ {
	const struct pmcyc_suite_entry_ *entry;
	size_t size;
	char name[256];
};

struct pmcyc_suite_run_ {
	const char *program, *events;
	const char **filters;
	size_t filter_count, count;
	int list, json, wide;
	struct pmcyc_suite_case_ *cases;
};

/* Returns the exit status, or -1 to go on. */
static inline int pmcyc_suite_options_(struct pmcyc_suite_run_ *run, int argc, char **argv)
{
	static const struct option options[] = {
		{ "filter", required_argument, NULL, 'f' },
		{ "events", required_argument, NULL, 'e' },
		{ "list", no_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ "wide", no_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ NULL, 0, NULL, 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != 'h' &&
	       option != '?') {
		if (option == 'f')
			run->filters[run->filter_count++] = optarg;
		run->events = option == 'e' ? optarg : run->events;
		run->list |= option == 'l';
		run->json |= option == 'j';
		run->wide |= option == 'w';
	}
	if (option == -1 && optind == argc)
		return -1;
	if (option == -1)
		fprintf(stderr, "%s: unexpected argument '%s'\n", run->program, argv[optind]);
	fprintf(option == 'h' ? stdout : stderr,
		"usage: %s [OPTION...]\n\n"
		"  --filter TEXT  only names that contain this or match it as a glob; repeatable\n"
		"  --list         print the names, and run nothing\n"
		"  --json         print the results as JSON, for pmcyc compare\n"
		"  --wide         print all figures of each benchmark\n"
		"  --events LIST  count these too, such as instructions\n",
		run->program);
	return option == 'h' ? 0 : 2;
}

static inline int pmcyc_suite_wants_(const struct pmcyc_suite_run_ *run, const char *name)
{
	for (size_t i = 0; i < run->filter_count; i++) {
		if (strstr(name, run->filters[i]) || !fnmatch(run->filters[i], name, 0))
			return 1;
	}
	return !run->filter_count;
}

/* Counts an entry's cases that are wanted, and stores them if there is a place for that. */
static inline void pmcyc_suite_expand_(struct pmcyc_suite_run_ *run,
				       const struct pmcyc_suite_entry_ *entry)
{
	struct pmcyc_suite_case_ one = { entry, entry->first, "" };

	for (;;) {
		snprintf(one.name, sizeof(one.name), "%.200s", entry->name);
		if (entry->sized)
			snprintf(one.name, sizeof(one.name), "%.200s/%zu", entry->name, one.size);
		if (run->cases && pmcyc_suite_wants_(run, one.name))
			run->cases[run->count] = one;
		run->count += (size_t)pmcyc_suite_wants_(run, one.name);
		if (one.size == entry->last)
			return;
		one.size = !one.size				  ? 1 :
			   one.size > entry->last / entry->factor ? entry->last :
								    one.size * entry->factor;
	}
}

/* Returns the exit status, or -1 to go on. */
static inline int pmcyc_suite_choose_(struct pmcyc_suite_run_ *run,
				      const struct pmcyc_suite_entry_ *list)
{
	for (const struct pmcyc_suite_entry_ *entry = list; entry; entry = entry->next) {
		if (entry->sized && (entry->factor < 2 || entry->first > entry->last)) {
			fprintf(stderr, "%s:%d: a sweep goes upwards, by a factor of 2 or more\n",
				entry->file, entry->line);
			return 2;
		}
		pmcyc_suite_expand_(run, entry);
	}
	if (!run->count) {
		fprintf(stderr, "%s: no benchmark %s\n", run->program,
			list ? "matches; --list gives their names" : "is registered");
		return 2;
	}
	run->cases = (struct pmcyc_suite_case_ *)calloc(run->count, sizeof(*run->cases));
	if (!run->cases) {
		perror(run->program);
		return 1;
	}
	run->count = 0;
	for (; list; list = list->next)
		pmcyc_suite_expand_(run, list);
	for (size_t i = 0; i < run->count && run->list; i++)
		puts(run->cases[i].name);
	return run->list ? 0 : -1;
}

/* Returns the exit status. */
static inline int pmcyc_suite_time_(const struct pmcyc_suite_run_ *run, struct pmcyc_clock *c)
{
	struct pmcyc_bench *benches =
		(struct pmcyc_bench *)calloc(run->count + 1, sizeof(*benches));
	const int is_brief = !run->json && !run->wide;
	struct pmcyc_suite_table_ table = { 0, 0 };
	size_t longest_name = 0;
	int status = 0;

	if (!benches) {
		perror(run->program);
		return 1;
	}
	for (size_t i = 0; i < run->count; i++) {
		if (strlen(run->cases[i].name) > longest_name)
			longest_name = strlen(run->cases[i].name);
	}
	if (is_brief)
		pmcyc_suite_heading_(&table, longest_name);
	else if (!run->json)
		pmcyc_bench_print(benches, 0, stdout);
	for (size_t i = 0; i < run->count; i++) {
		const struct pmcyc_suite_case_ *one = &run->cases[i];
		struct pmcyc_bench *b = &benches[i];

		pmcyc_bench_init(b, c, one->name);
		b->events = run->events;
		if (one->entry->sized)
			one->entry->sized(b, one->size);
		else
			one->entry->plain(b);
		/* A name of the function's own may have gone with its stack. */
		b->name = one->name;
		status |= b->result.error != 0;
		if (is_brief)
			pmcyc_suite_line_(&table, b);
		else if (!run->json || b->result.error)
			pmcyc_bench_block_(run->json ? stderr : stdout, b);
		fflush(stdout);
	}
	if (is_brief)
		pmcyc_suite_footing_(&table, c);
	if (run->json)
		pmcyc_bench_print_json(benches, run->count, stdout);
	for (size_t i = 0; i < run->count; i++)
		pmcyc_bench_free(&benches[i]);
	free(benches);
	return status;
}

PMCYC_SLOW_PATH_ int pmcyc_suite_main_(const struct pmcyc_suite_entry_ *list, int argc, char **argv)
{
	struct pmcyc_suite_run_ run = { argv[0], NULL, NULL, 0, 0, 0, 0, 0, NULL };
	struct pmcyc_clock c;
	int status;

	run.filters = (const char **)calloc((size_t)argc + 1, sizeof(*run.filters));
	status = run.filters ? pmcyc_suite_options_(&run, argc, argv) : 1;
	if (status < 0)
		status = pmcyc_suite_choose_(&run, list);
	if (status < 0) {
		const int err = pmcyc_open(&c, 0);

		if (err)
			fprintf(stderr,
				"%s: cannot open a clock: %s; see PMCYC_SOURCE and pmcyc status\n",
				run.program, strerror(-err));
		status = err ? 1 : pmcyc_suite_time_(&run, &c);
		pmcyc_close(&c);
	}
	free(run.filters);
	free(run.cases);
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	fprintf(stderr, "%s: cannot write the results\n", run.program);
	return 1;
}

#endif
