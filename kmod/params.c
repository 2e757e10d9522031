// SPDX-License-Identifier: GPL-2.0-only
/* The parameters that are fixed once the module is loaded, and the state that all files share. */
#include "module.h"

struct cpumask pmcyc_listed;
enum pmcyc_access_mode pmcyc_access;
const char *const pmcyc_access_names[PMCYC_ACCESS_MODES] = { "read", "emulate", "full" };
atomic_t pmcyc_users;

/*
 * Protects changes of the CPUs' states. The holder may wait for a kernel thread on another CPU, so
 * a real-time task on that CPU can keep this mutex locked for a long time.
 */
DEFINE_MUTEX(pmcyc_lock);
/*
 * Protects pmcyc_enabled and each CPU's "holder" string. Queries that any user can make take only
 * this lock, so that they never wait for pmcyc_lock.
 */
DEFINE_SPINLOCK(pmcyc_status_lock);

static char *cpus;
module_param(cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "CPUs to serve, such as 0,2-5 (default: all)");

static char *access = "read";
module_param(access, charp, 0444);
MODULE_PARM_DESC(
	access,
	"read (default); emulate, to ignore writes to the PMU's registers; or full, to allow them");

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
	const int mode = sysfs_match_string(pmcyc_access_names, access);

	if (mode < 0) {
		pr_err("access=%s is not read, emulate or full\n", access);
		return -EINVAL;
	}
	pmcyc_access = mode;

	cpumask_copy(&pmcyc_listed, cpu_possible_mask);
	if (cpus && (cpulist_parse(cpus, &pmcyc_listed) || cpumask_empty(&pmcyc_listed) ||
		     !cpumask_subset(&pmcyc_listed, cpu_possible_mask))) {
		pr_err("cpus=%s is not a list of this machine's CPUs, which are %*pbl\n", cpus,
		       cpumask_pr_args(cpu_possible_mask));
		return -EINVAL;
	}
	return 0;
}
