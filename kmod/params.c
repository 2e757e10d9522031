// SPDX-License-Identifier: GPL-2.0-only
/* The parameters that are fixed once the module is loaded. */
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

int pmcyc_params_init(void)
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
