// SPDX-License-Identifier: MIT
/* Counts events around a region. The first argument names them. */
#include <pmcyc/events.h>
#include <stdio.h>

#define PAGES 64
#define LARGEST_PAGE 65536

int main(int argc, char **argv)
{
	static volatile char memory[PAGES + 1][LARGEST_PAGE];
	static struct pmcyc_events e;
	const int err =
		pmcyc_events_open(&e, argc > 1 ? argv[1] : "cycles,instructions,page-faults");

	if (err) {
		fprintf(stderr, "%s: %s\n", e.event[e.count].name, strerror(-err));
		return 1;
	}
	pmcyc_events_begin(&e);
	for (int i = 1; i <= PAGES; i++)
		memory[i][LARGEST_PAGE / 2] = 1;
	pmcyc_events_end(&e);

	for (size_t i = 0; i < e.count; i++)
		printf("%s: %.0f%s\n", e.event[i].name, e.event[i].count,
		       e.event[i].flags & PMCYC_EVENT_SCALED ? " (scaled)" : "");
	pmcyc_events_close(&e);
	return memory[0][0];
}
