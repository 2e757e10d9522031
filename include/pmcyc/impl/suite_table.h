/* SPDX-License-Identifier: MIT */
/* A suite's table, with one line for each benchmark. */
#ifndef PMCYC_IMPL_SUITE_TABLE_H
#define PMCYC_IMPL_SUITE_TABLE_H

#include <sys/ioctl.h>

#include "bench_print.h"

/* The columns after the name, with room for three notes. */
#define PMCYC_SUITE_FIGURES_WIDTH_ 55
#define PMCYC_SUITE_LEAST_NAME_ 12

struct pmcyc_suite_table_ {
	int name_width;
	unsigned int notes; /* a bit for each note that some line has had */
};

/* Prints a positive value with three digits. Each of the four units is 1,000 times the last. */
static inline void pmcyc_print_scaled_(int width, double value, const char *const units[4])
{
	char text[48];
	int unit = 0;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;
	snprintf(text, sizeof(text), "%.*f%s",
		 value >= 99.95 ? 0 :
		 value >= 9.995 ? 1 :
				  2,
		 value, units[unit]);
	printf(" %*s", width, text);
}

static inline void pmcyc_suite_heading_(struct pmcyc_suite_table_ *table, size_t longest_name)
{
	struct winsize window = { 0, 0, 0, 0 };
	int room = 1000;

	if (!ioctl(1, TIOCGWINSZ, &window))
		room = (window.ws_col ? window.ws_col : 80) - PMCYC_SUITE_FIGURES_WIDTH_;
	table->name_width = (int)longest_name < room ? (int)longest_name : room;
	if (table->name_width < PMCYC_SUITE_LEAST_NAME_)
		table->name_width = PMCYC_SUITE_LEAST_NAME_;
	table->notes = 0;
	printf("%-*s %7s %8s %6s %8s %14s\n", table->name_width, "benchmark", "cycles", "time",
	       "+/-", "p99", "throughput");
}

/* A name's end has its size, so a name that is too long loses its middle. */
static inline void pmcyc_suite_print_name_(const char *name, int width)
{
	const int length = (int)strlen(name), tail = (width - 2) / 2;

	if (length <= width)
		printf("%-*s", width, name);
	else
		printf("%.*s..%s", width - 2 - tail, name, name + length - tail);
}

static inline void pmcyc_suite_line_(struct pmcyc_suite_table_ *table, const struct pmcyc_bench *b)
{
	static const char *const counts[4] = { "", " k", " M", " G" };
	static const char *const times[4] = { " ns", " us", " ms", " s" };
	static const char *const bytes[4] = { " B/s", " kB/s", " MB/s", " GB/s" };
	static const char *const items[4] = { " items/s", " k items/s", " M items/s",
					      " G items/s" };
	const struct pmcyc_bench_result *r = &b->result;
	const unsigned int notes = pmcyc_bench_notes_(r);
	const char *before = " [";

	pmcyc_suite_print_name_(pmcyc_bench_name_(b), table->name_width);
	if (r->error) {
		printf(" no result: %s\n", pmcyc_bench_error_text_(r->error));
		return;
	}
	pmcyc_print_scaled_(7, r->cycles.median, counts);
	pmcyc_print_scaled_(8, r->ns.median, times);
	printf(" %5.1f%%",
	       r->cycles.median > 0 ? 50 * (r->cycles.high - r->cycles.low) / r->cycles.median : 0);
	pmcyc_print_scaled_(8, r->ns.p99, times);
	if ((b->bytes > 0 || b->items > 0) && r->ns.median > 0)
		pmcyc_print_scaled_(14, (b->bytes > 0 ? b->bytes : b->items) / r->ns.median * 1e9,
				    b->bytes > 0 ? bytes : items);
	else if (notes)
		printf("%15s", "");
	for (int i = 0; i < PMCYC_BENCH_NOTES_; i++) {
		if (notes >> i & 1) {
			printf("%s%c", before, 'a' + i);
			before = "";
		}
	}
	puts(notes ? "]" : "");
	pmcyc_bench_event_lines_(stdout, r, 0);
	table->notes |= notes;
}

static inline void pmcyc_suite_footing_(const struct pmcyc_suite_table_ *table,
					const struct pmcyc_clock *c)
{
	printf("\nEach figure is for one round, from the source %s. Cycles and time are\n"
	       "medians, and +/- is their 95%% interval. --wide shows more.\n",
	       pmcyc_source_name(c));
	for (int i = 0; i < PMCYC_BENCH_NOTES_; i++) {
		if (table->notes >> i & 1)
			printf("[%c] %s\n", 'a' + i, pmcyc_bench_note_text_(i));
	}
}

#endif
