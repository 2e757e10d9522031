// SPDX-License-Identifier: MIT
#include "causes.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"

static const char *describe_task(const char *name)
{
	if (!strcmp(name, PMCYC_NAME_KERNEL_THREAD))
		return "a kernel thread";
	return strcmp(name, PMCYC_NAME_OTHER_USER) ? name : "another user's task";
}

struct cause_text cause_text(enum pmcyc_cause cause, const char *name)
{
	static const char *const plain[PMCYC_CAUSES] = { "unknown",    "its own work",
							 "interrupts", "waiting for a CPU",
							 "asleep",     "paused" };
	struct cause_text result;

	if (cause == PMCYC_CAUSE_INTERRUPT && *name)
		snprintf(result.text, sizeof(result.text), "interrupt: %s", name);
	else if (cause == PMCYC_CAUSE_TASK && !strcmp(name, PMCYC_NAME_IDLE))
		snprintf(result.text, sizeof(result.text), "waiting for a CPU that was idle");
	else if (cause == PMCYC_CAUSE_TASK && *name)
		snprintf(result.text, sizeof(result.text), "waiting for a CPU: %s had it",
			 describe_task(name));
	else
		snprintf(result.text, sizeof(result.text), "%s", plain[cause]);
	return result;
}

json_t *cause_json(enum pmcyc_cause cause, const char *name)
{
	return json_pack("{ss so}", "cause", pmcyc_cause_name(cause), "name",
			 *name ? json_text(name) : json_null());
}
