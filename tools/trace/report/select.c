// SPDX-License-Identifier: MIT
/* Sorts a report's functions, and selects those that are shown. */
#include "report.h"

#include <stdlib.h>

#include "names.h"

struct ranked {
	double value; /* highest first */
	const char *name;
	const struct figures *figures;
};

static double value_of(const struct figures *f, enum sort_key key)
{
	switch (key) {
	case SORT_TOTAL:
		return f->total_cycles;
	case SORT_TIME:
		return f->total_ns;
	case SORT_CALLS:
		return (double)f->calls;
	case SORT_MEDIAN:
		return (double)figures_median(f);
	case SORT_MAX:
		return (double)f->times.max;
	case SORT_NAME:
		return 0;
	default:
		return f->self_cycles;
	}
}

static int by_thread_and_value(const void *a, const void *b)
{
	const struct ranked *x = a, *y = b;

	if (x->figures->thread != y->figures->thread)
		return x->figures->thread < y->figures->thread ? -1 : 1;
	if (x->value != y->value)
		return x->value > y->value ? -1 : 1;
	return strcmp(x->name, y->name) ?: x->figures < y->figures ? -1 : 1;
}

void report_sort(struct report *report, enum sort_key key)
{
	const size_t count = report->profile.figures.count;
	struct figures *old = report->profile.figures.items,
		       *sorted = zeroed(count, sizeof(*sorted));
	struct ranked *order = zeroed(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct ranked){
			value_of(&old[i], key),
			report->processes.functions.items[old[i].function].name ?: "", &old[i]
		};
	qsort(order + 1, count - 1, sizeof(*order), by_thread_and_value);
	for (size_t i = 0; i < count; i++)
		sorted[i] = *order[i].figures;
	memcpy(old, sorted, count * sizeof(*old));
	free(sorted);
	free(order);
}

bool report_select(struct report *report, const char *glob)
{
	bool *matches = zeroed(report->processes.functions.count, sizeof(*matches)), any = false;
	struct node *nodes = report->profile.nodes.items;

	for (size_t i = 1; i < report->processes.functions.count; i++)
		matches[i] = name_matches(glob, report->processes.functions.items[i].name ?: "");
	array_for_each(f, report->profile.figures) {
		f->hidden = !matches[f->function];
		any |= !f->hidden;
	}
	/* First show each matching node and all nodes below it. Then show their ancestors. */
	for (size_t i = 1; i < report->profile.nodes.count; i++)
		nodes[i].hidden = !matches[nodes[i].function] &&
				  (!nodes[i].parent || nodes[nodes[i].parent].hidden);
	for (size_t i = report->profile.nodes.count; i-- > 1;)
		nodes[nodes[i].parent].hidden &= nodes[i].hidden;
	free(matches);
	return any;
}
