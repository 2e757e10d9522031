// SPDX-License-Identifier: GPL-2.0-only
/* The order of loading and unloading. */
#include "module.h"

/*
 * The steps of loading, which unloading undoes in reverse. The access rule and the kprobe that
 * repairs access are set up before access is opened on any CPU. /dev/pmcyc comes last, because any
 * user can open it, and loading must not fail while the device is open.
 */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} steps[] = {
	{ pmcyc_params_init, NULL },
	{ pmcyc_rule_init, pmcyc_rule_exit },
	{ pmcyc_thread_pages_init, pmcyc_thread_pages_exit },
	{ pmcyc_trap_init, pmcyc_trap_exit },
	{ pmcyc_cpus_init, pmcyc_cpus_exit },
	{ pmcyc_sysfs_init, pmcyc_sysfs_exit },
	{ pmcyc_pmuctl_init, pmcyc_pmuctl_exit },
	{ pmcyc_device_init, pmcyc_device_exit },
};

static void undo(size_t done)
{
	while (done--) {
		if (steps[done].exit)
			steps[done].exit();
	}
}

static int __init pmcyc_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		const int err = pmcyc_inject_fault() ? -ENOMEM : steps[i].init();

		if (err) {
			undo(i);
			return err;
		}
	}
	pr_info("loaded for CPUs %*pbl\n", cpumask_pr_args(&pmcyc_listed));
	return 0;
}

static void __exit pmcyc_exit(void)
{
	undo(ARRAY_SIZE(steps));
}

/* When pmcyc is built into the kernel, pmcyc_init() must run after the PMU driver has probed. */
late_initcall(pmcyc_init);
module_exit(pmcyc_exit);

MODULE_DESCRIPTION("Opens the ARM64 PMU cycle counter to user space");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMCYC_VERSION);
