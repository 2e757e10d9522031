// SPDX-License-Identifier: MIT
#include "call_causes.h"

#include <math.h>
#include <stdlib.h>

static void add(struct call_causes *causes, struct call_cause cause)
{
	if (cause.ns >= 0.5)
		*APPEND(causes->all) = cause;
}

static int longest_first(const void *a, const void *b)
{
	const struct call_cause *x = a, *y = b;

	return (x->ns < y->ns) - (x->ns > y->ns);
}

struct call_causes causes_of_call(const struct report *report, const struct slow_call *call)
{
	const struct processes *processes = &report->processes;
	struct call_causes causes = { 0 };
	double rest = call->ns, away;

	array_for_each(share, call->shares.all) {
		const uint32_t named = map_get(&processes->by_id, share->name, CHUNK_NAME);

		if (share->kind >= PMCYC_CAUSES)
			continue;
		add(&causes,
		    (struct call_cause){ (enum pmcyc_cause)share->kind,
					 named ? processes->functions.items[named].name : "", NULL,
					 share->amount });
		rest -= share->amount;
	}
	away = fmax(fmin(call->away_ns, rest), 0);
	if (call->knows_causes) {
		add(&causes, (struct call_cause){ PMCYC_CAUSE_WORK, "", NULL, rest });
	} else {
		add(&causes, (struct call_cause){ PMCYC_CAUSE_UNKNOWN, "",
						  "off its CPU: asleep or waiting", away });
		add(&causes,
		    (struct call_cause){ PMCYC_CAUSE_UNKNOWN, "",
					 "on its CPU: at work or interrupted", rest - away });
	}
	if (causes.all.count)
		qsort(causes.all.items, causes.all.count, sizeof(*causes.all.items), longest_first);
	return causes;
}
