// SPDX-License-Identifier: MIT
/* The usual remedy for each cause of a stall. The first entry that matches is taken. */
#include "stalls.h"

#include <fnmatch.h>

#define STOP_THE_TICK \
	"boot with this CPU in nohz_full=, and run only one task on it; a task's own timers still fire"

static const struct {
	enum pmcyc_cause cause;
	const char *pattern, *remedy;
} remedies[] = {
	{ PMCYC_CAUSE_INTERRUPT, "arch_timer", STOP_THE_TICK },
	{ PMCYC_CAUSE_INTERRUPT, "*TIMER softirq", STOP_THE_TICK },
	{ PMCYC_CAUSE_INTERRUPT, "Timer broadcast*", STOP_THE_TICK },
	{ PMCYC_CAUSE_INTERRUPT, "SCHED softirq",
	  "boot with this CPU in isolcpus= and nohz_full=, so that it takes no part in load balancing" },
	{ PMCYC_CAUSE_INTERRUPT, "RCU softirq",
	  "boot with this CPU in rcu_nocbs=, which nohz_full= implies" },
	{ PMCYC_CAUSE_INTERRUPT, "* softirq",
	  "move the device's interrupts to other CPUs, and leave this one out of rps_cpus" },
	{ PMCYC_CAUSE_INTERRUPT, "* interrupts",
	  "another CPU asked this one to do something; isolcpus= and nohz_full= stop most such requests, and the tracepoint ipi:ipi_raise shows who sends the rest" },
	{ PMCYC_CAUSE_INTERRUPT, "arm-pmu",
	  "stop the perf record or the NMI watchdog that samples on this CPU" },
	{ PMCYC_CAUSE_INTERRUPT, "*",
	  "write other CPUs into /proc/irq/NUMBER/smp_affinity_list, and keep irqbalance from undoing that; or boot with irqaffinity=" },
	{ PMCYC_CAUSE_TASK, PMCYC_NAME_IDLE,
	  "the CPU was idle while the thread waited; lift the cgroup's cpu.max, or the limit kernel.sched_rt_runtime_us" },
	{ PMCYC_CAUSE_TASK, "kworker/*",
	  "take this CPU out of /sys/devices/virtual/workqueue/cpumask; work that is bound to it stops only with its cause, such as vm.stat_interval" },
	{ PMCYC_CAUSE_TASK, "ksoftirqd/*", "move the busy device's interrupts to other CPUs" },
	{ PMCYC_CAUSE_TASK, "irq/*",
	  "write other CPUs into that interrupt's smp_affinity_list in /proc/irq" },
	{ PMCYC_CAUSE_TASK, "*",
	  "keep other tasks off this CPU, with isolcpus= at boot or with an isolated cpuset partition" },
	{ PMCYC_CAUSE_ASLEEP, "*", "something stopped or froze pmcyc itself; measure again" },
	{ PMCYC_CAUSE_PAUSED, "*",
	  "firmware or a hypervisor had the core, or its clock changed; use the performance governor, ask the vendor about periodic firmware work, or give a virtual CPU a core of its own" },
};

const char *remedy_for(const struct culprit *culprit)
{
	for (size_t i = 0; i < sizeof(remedies) / sizeof(*remedies); i++) {
		if (remedies[i].cause == culprit->cause &&
		    !fnmatch(remedies[i].pattern, culprit->name, 0))
			return remedies[i].remedy;
	}
	return "load the module, which names interrupts and tasks; if it is loaded, suspect firmware or a hypervisor that leaves the counter running, or kernel code that runs outside any handler";
}
