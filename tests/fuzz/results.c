// SPDX-License-Identifier: MIT
/* Saved benchmark results. Against themselves, they never differ. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/benchmarks/changes.h"
#include "pmcyc/show/changes.h"
#include "trace/report/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void out_of_memory(void)
{
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);
	struct saved_side sides[SIDES] = { 0 };
	struct changes changes = { .limit = 2 };
	struct error error = { "" };
	FILE *nowhere = fopen("/dev/null", "we");

	memcpy(text, data, size);
	if (saved_parse(&sides[OLD], "input", text, size, &error)) {
		sides[NEW] = sides[OLD];
		changes_find(&changes, sides);
		array_for_each(change, changes.all)
			assert(change->verdict != VERDICT_SLOWER &&
			       change->verdict != VERDICT_FASTER);
		changes_plot(nowhere, &changes);
	} else {
		assert(*error.text);
	}
	changes_free(&changes);
	saved_free(&sides[OLD]);
	fclose(nowhere);
	free(text);
	return 0;
}
