// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attaches probes to kernel tracepoints. The tracepoints are not exported to modules, so they are
 * looked up by name.
 */
#include "module.h"

#include <linux/tracepoint.h>

static void find(struct tracepoint *point, void *data)
{
	struct pmcyc_hook *hook = data;

	if (!strcmp(point->name, hook->name))
		hook->point = point;
}

/* Unregisters the probes in the array. On return, none of them is still running. */
void pmcyc_tracepoints_unhook(struct pmcyc_hook *hooks)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || !hooks->point)
		return;
	for (; hooks->point; hooks++) {
		tracepoint_probe_unregister(hooks->point, hooks->probe, NULL);
		hooks->point = NULL;
	}
	tracepoint_synchronize_unregister();
}

/*
 * Registers every probe in the array, which ends with an entry that has no name. On failure, no
 * probe stays registered, and the error is EOPNOTSUPP or ENOMEM.
 */
int pmcyc_tracepoints_hook(struct pmcyc_hook *hooks)
{
	struct pmcyc_hook *hook;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		return -EOPNOTSUPP;
	for (hook = hooks; hook->name; hook++) {
		int err = -EOPNOTSUPP;

		for_each_kernel_tracepoint(find, hook);
		if (hook->point)
			err = tracepoint_probe_register(hook->point, hook->probe, NULL);
		if (err) {
			hook->point = NULL;
			pmcyc_tracepoints_unhook(hooks);
			return err;
		}
	}
	return 0;
}
