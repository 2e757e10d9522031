// SPDX-License-Identifier: MIT
#include "compare.h"

#include <math.h>
#include <stdlib.h>

static void add_report(struct comparison *comparison, struct map *by_name,
		       const struct report *report)
{
	for (size_t i = 1; i < report->profile.figures.count; i++) {
		const struct figures *f = &report->profile.figures.items[i];
		const struct function *function = &report->processes.functions.items[f->function];
		const char *name = function->name ?: "";
		const uint64_t key = checksum(name, strlen(name));
		struct change *change;
		struct side *side;

		if (f->hidden)
			continue;
		if (!map_get(by_name, key, function->kind)) {
			APPEND(comparison->changes)->name = name;
			map_set(by_name, key, function->kind, comparison->changes.count);
		}
		change = &comparison->changes.items[map_get(by_name, key, function->kind) - 1];
		side = report == comparison->new ? &change->new : &change->old;
		*side = (struct side){ true,
				       side->uncertain || IS_UNCERTAIN(f),
				       side->calls + f->calls,
				       side->self_cycles + f->self_cycles,
				       side->total_cycles + f->total_cycles,
				       side->total_ns + f->total_ns };
	}
}

static int largest_first(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	const double one = fabs(x->new.self_cycles - x->old.self_cycles),
		     other = fabs(y->new.self_cycles - y->old.self_cycles);

	return one != other ? (one > other ? -1 : 1) : strcmp(x->name, y->name);
}

void compare_reports(struct comparison *comparison, const struct report *old, struct report *new)
{
	struct map by_name = { 0 };

	*comparison = (struct comparison){ .new = new };
	add_report(comparison, &by_name, old);
	add_report(comparison, &by_name, new);
	free(by_name.slots);
	if (comparison->changes.count)
		qsort(comparison->changes.items, comparison->changes.count, sizeof(struct change),
		      largest_first);
	if (old->file.header.source != new->file.header.source ||
	    strcmp(old->processes.filter_options ?: "", new->processes.filter_options ?: "") != 0)
		warning_add(&new->warnings, "unlike", "record both in the same way",
			    "the two traces have different sources or filters");
}
