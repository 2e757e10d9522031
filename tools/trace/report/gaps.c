// SPDX-License-Identifier: MIT
#include "gaps.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_KEPT 10000
#define MOST_SAID 10

void gaps_add(struct gaps *gaps, enum gap_kind kind, const char *reason, const char *format, ...)
{
	char name[NAME_MAX_BYTES + 256];
	va_list arguments;
	uint64_t key;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	key = checksum(name, strlen(name)) + checksum(reason, strlen(reason));
	if (map_get(&gaps->known, key, 0))
		return;
	gaps->count++;
	if (gaps->all.count == MOST_KEPT)
		return;
	map_set(&gaps->known, key, 0, 1);
	*APPEND(gaps->all) = (struct gap_note){ kind, copy_text(name), copy_text(reason) };
}

void gaps_free(struct gaps *gaps)
{
	array_for_each(gap, gaps->all) {
		free(gap->name);
		free(gap->reason);
	}
	free(gaps->all.items);
	free(gaps->known.slots);
}

void gaps_summarise(const struct gaps *gaps, void (*say)(void *context, const char *line),
		    void *context)
{
	char line[2 * NAME_MAX_BYTES];
	uint64_t said = 0;

	for (enum gap_kind kind = 0; kind < GAP_KINDS; kind++) {
		array_for_each(gap, gaps->all) {
			if (gap->kind != kind || said == MOST_SAID)
				continue;
			snprintf(line, sizeof(line), "not recorded: %.500s: %s", gap->name,
				 gap->reason);
			say(context, line);
			said++;
		}
	}
	if (gaps->count > said) {
		snprintf(line, sizeof(line), "not recorded: %" PRIu64 " more, which %s",
			 gaps->count - said,
			 gaps->all.count == gaps->count ? "pmcyc report --json names" :
							  "did not all fit into the trace");
		say(context, line);
	}
}
