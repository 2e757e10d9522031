// SPDX-License-Identifier: GPL-2.0-only
/* Parameters, and the order of loading and unloading. */
#include "module.h"

struct cpumask pmcyc_listed;
bool pmcyc_full_access;

static char *cpus;
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "CPUs to serve, such as 0,2-5 (default: all)");

static char *access = "read";
module_param(access, charp, 0444);
MODULE_PARM_DESC(access, "read (default), or full to let any user write the PMU's registers");

static int fail_at;
#ifdef CONFIG_PMCYC_FAULTS
module_param(fail_at, int, 0);
MODULE_PARM_DESC(fail_at, "make this step of loading fail, counting from 1");
#endif

bool pmcyc_inject_fault(void)
{
	return IS_ENABLED(CONFIG_PMCYC_FAULTS) && fail_at > 0 && --fail_at == 0;
}

static int parse_parameters(void)
{
	pmcyc_full_access = sysfs_streq(access, "full");
	if (!pmcyc_full_access && !sysfs_streq(access, "read")) {
		pr_err("access=%s is neither read nor full\n", access);
		return -EINVAL;
	}

	cpumask_copy(&pmcyc_listed, cpu_possible_mask);
	if (cpus && (cpulist_parse(cpus, &pmcyc_listed) || cpumask_empty(&pmcyc_listed) ||
		     !cpumask_subset(&pmcyc_listed, cpu_possible_mask))) {
		pr_err("cpus=%s is not a list of this machine's CPUs, which are %*pbl\n", cpus,
		       cpumask_pr_args(cpu_possible_mask));
		return -EINVAL;
	}
	return 0;
}

/*
 * The repair is in place before any CPU opens. /dev/pmcyc comes last: anyone
 * can open it, and no step may fail while someone has.
 */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} steps[] = {
	{ parse_parameters, NULL },
	{ pmcyc_trap_init, pmcyc_trap_exit },
	{ pmcyc_cpus_init, pmcyc_cpus_exit },
	{ pmcyc_switches_init, pmcyc_switches_exit },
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

/* Built in, this must run after the PMU driver has probed. */
late_initcall(pmcyc_init);
module_exit(pmcyc_exit);

MODULE_DESCRIPTION("Opens the ARM64 PMU cycle counter to user space");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMCYC_VERSION);
