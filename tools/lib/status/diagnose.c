// SPDX-License-Identifier: MIT
#include "diagnose.h"

#include <stdlib.h>
#include <string.h>

#include "lib/machine/cost.h"
#include "lib/base/file.h"
#include "lib/machine/machine.h"

#define LOAD "sudo modprobe pmcyc (or, in the source tree: sudo insmod kmod/pmcyc.ko)"
#define FREE_WATCHDOG "sudo sysctl kernel.nmi_watchdog=0"
#define USE_PERF \
	"use the source perf: sudo sysctl kernel.perf_user_access=1 kernel.perf_event_paranoid=2"
#define NO_PMU_FIX                                                                                \
	"in a virtual machine, give it a PMU (QEMU: -cpu host,pmu=on); on a board, describe the " \
	"PMU in the device tree or ACPI"

static struct cpu_status verdict(const char *state, const char *cause, const char *fix)
{
	struct cpu_status status = { 0 };

	snprintf(status.state, sizeof(status.state), "%s", state);
	snprintf(status.cause, sizeof(status.cause), "%s", cause);
	snprintf(status.fix, sizeof(status.fix), "%s", fix);
	return status;
}

static bool signatures_enforced(void)
{
	char enforce[8], lockdown[64];

	read_line(enforce, sizeof(enforce), "/sys/module/module/parameters/sig_enforce");
	read_line(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	return enforce[0] == 'Y' || (lockdown[0] && !strstr(lockdown, "[none]"));
}

static struct cpu_status why_not_loaded(void)
{
	if (!PMCYC_HAVE_COUNTER)
		return verdict("no-pmu",
			       "this is not an ARM64 program, so it has no PMCCNTR to read",
			       "run an ARM64 build on an ARM64 machine (make run emulates one)");
	if (!machine_has_pmu())
		return verdict("no-pmu", "the kernel found no PMU", NO_PMU_FIX);
	if (!machine_has_pmuv3())
		return verdict("no-pmu", "Apple's cores have a PMU of their own, with no PMCCNTR",
			       "set PMCYC_SOURCE=perf-syscall or PMCYC_SOURCE=timer");
	if (module_is_withheld())
		return verdict(
			"withheld",
			"the module cannot load: the kernel does not use PMCCNTR here, as on cores with SMT",
			USE_PERF);
	if (signatures_enforced())
		return verdict(
			"signature-refused",
			"the module is not loaded, and this kernel refuses a module without a trusted signature (\"Key was rejected by service\")",
			"sign pmcyc.ko and enrol the key with mokutil --import, as under \"Secure Boot\" in Documentation/install.md");
	if (machine_last_logged("pmcyc: ", "(holder: "))
		return verdict(
			"taken",
			"the module is not loaded: when last tried, a pinned perf event held the cycle counter (see dmesg)",
			"end that event's program (sudo find /proc/[0-9]*/fd -lname '*perf_event*') or, for the NMI watchdog, " FREE_WATCHDOG
			"; then " LOAD);
	/* Some NMI watchdogs use no counter, so check the kernel log as well as the setting. */
	if (read_number(0, "/proc/sys/kernel/nmi_watchdog") > 0 &&
	    machine_last_logged("NMI watchdog: ", "hw-PMU counter"))
		return verdict(
			"not-loaded",
			"the module is not loaded, and the NMI watchdog holds the cycle counter",
			FREE_WATCHDOG " && " LOAD);
	return verdict("not-loaded", "the module is not loaded", LOAD);
}

static struct cpu_status why_taken(int cpu, const char *cause)
{
	struct cpu_status status =
		verdict("taken", cause, "end the program that holds a pinned per-CPU cycles event");
	char holder[sizeof(status.holder)], *name;
	long pid;

	if (read_line(holder, sizeof(holder), PMCYC_SYSFS "/cpu%d/holder", cpu) == -EACCES)
		snprintf(status.fix, sizeof(status.fix),
			 "end the event's program, which sudo pmcyc status names");
	/* A process chooses its own name, which may not be UTF-8. Replace non-ASCII bytes. */
	for (char *at = holder; *at; at++)
		*at = *at & 0x80 ? '?' : *at;
	pid = strtol(holder, &name, 10);
	if (pid > 0) {
		snprintf(status.cause, sizeof(status.cause), "%s: process %ld,%s", cause, pid,
			 name);
		snprintf(status.fix, sizeof(status.fix),
			 "sudo kill %ld; the module then takes the counter", pid);
	} else if (!strcmp(holder, "kernel")) {
		snprintf(status.cause, sizeof(status.cause),
			 "%s: the kernel's own, likely the NMI watchdog", cause);
		snprintf(status.fix, sizeof(status.fix),
			 FREE_WATCHDOG "; the module then takes the counter");
	}
	status.taken = true;
	memcpy(status.holder, holder, sizeof(holder));
	return status;
}

static struct cpu_status ask_module(int cpu)
{
	static const char *const fixes[PMCYC_STATES] = {
		[PMCYC_STATE_ON] = "",
		[PMCYC_STATE_OFFLINE] = "bring it online with chcpu -e; it is served from then on",
		[PMCYC_STATE_OFF] = "sudo pmcyc enable",
		[PMCYC_STATE_STOPPED] = "sudo pmcyc enable",
		[PMCYC_STATE_DIVIDED] = "sudo pmcyc enable",
		[PMCYC_STATE_EXCLUDED] =
			"sudo rmmod pmcyc, and load it without cpus= or with this CPU listed",
		[PMCYC_STATE_NO_PMU] = NO_PMU_FIX,
		[PMCYC_STATE_NO_DRIVER] = "describe this core's PMU in the device tree or ACPI",
		[PMCYC_STATE_WITHHELD] = USE_PERF,
	};
	const char *fix = "try again with sudo pmcyc enable, and see dmesg";
	char state[32], cause[256];
	struct cpu_status result;

	read_line(state, sizeof(state), PMCYC_SYSFS "/cpu%d/state", cpu);
	read_line(cause, sizeof(cause), PMCYC_SYSFS "/cpu%d/cause", cpu);
	for (int i = 0; i < PMCYC_STATES; i++) {
		if (fixes[i] && !strcmp(state, pmcyc_state_name((enum pmcyc_state)i)))
			fix = fixes[i];
	}
	if (!strcmp(state, pmcyc_state_name(PMCYC_STATE_TAKEN)))
		result = why_taken(cpu, cause);
	else
		result = verdict(state, cause, fix);
	result.repairs = read_number(0, PMCYC_SYSFS "/cpu%d/repairs", cpu);
	return result;
}

static struct module_status read_module(void)
{
	struct module_status module = { 0 };

	module.loaded = !read_line(module.access, sizeof(module.access), PMCYC_SYSFS "/access");
	read_line(module.repair, sizeof(module.repair), PMCYC_SYSFS "/repair");
	module.enabled = read_number(0, PMCYC_SYSFS "/enable") != 0;
	module.users = read_number(0, PMCYC_SYSFS "/users");
	rule_read(&module.rule);
	rule_how_to_join(&module.rule, module.how_to_join, sizeof(module.how_to_join));
	return module;
}

static void check_module(const struct module_status *module, struct warnings *warnings)
{
	const char *fix = "use a kernel with CONFIG_KPROBES, and without link-time optimisation";

	if (!strcmp(module->repair, "off"))
		fix = "load the module without repair=0";
	if (!strcmp(module->repair, "disarmed"))
		fix = "echo 1 | sudo tee /sys/kernel/debug/kprobes/enabled";
	if (strcmp(module->repair, "on") != 0)
		warning_add(
			warnings, "no-repair", fix,
			"without kprobes, the module still restores access after perf, idle and hotplug; but a program that reads the counter can get SIGILL if a KVM guest runs on its CPU, if kernel.perf_user_access is set to 0, or, on Linux 5.10, if its CPU goes offline");
	if (!strcmp(module->access, "full"))
		warning_add(warnings, "full-access", "load the module with access=emulate instead",
			    "any user can stop or reset the counter, and spoil perf's counts");
}

/* Returns whether a hypervisor traps reads of the PMU. */
static bool check_for_traps(struct warnings *warnings)
{
	const double ns = machine_has_pmuv3() ? cost_ns(COST_PMU) : 0;

	if (!cost_is_trap(ns, cost_ns(COST_SYSCALL)))
		return false;
	warning_add(warnings, "counter-trapped", TRAPPED_COUNTER_FIX,
		    "reads of the PMU are trapped, as in a KVM guest: one takes %.0f ns", ns);
	return true;
}

bool diagnose(struct diagnosis *diagnosis)
{
	struct cpu_status without_module = { 0 };
	struct cpuset present;

	*diagnosis = (struct diagnosis){ .module = read_module() };
	if (diagnosis->module.loaded)
		check_module(&diagnosis->module, &diagnosis->warnings);
	else
		without_module = why_not_loaded();
	diagnosis->advice = advise_source(
		check_for_traps(&diagnosis->warnings),
		diagnosis->module.rule.kind == RULE_ALL ? NULL : diagnosis->module.how_to_join);

	machine_cpus(&present, "present");
	cpuset_for_each(cpu, &present) {
		struct cpu_status *status = TRY_APPEND(diagnosis->cpus);

		if (!status)
			return false;
		*status = diagnosis->module.loaded ? ask_module(cpu) : without_module;
		status->cpu = cpu;
	}
	return true;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	free(diagnosis->cpus.items);
	warnings_free(&diagnosis->warnings);
}

bool diagnosis_is_good(const struct diagnosis *diagnosis)
{
	bool any = false;

	array_for_each(status, diagnosis->cpus) {
		if (!strcmp(status->state, pmcyc_state_name(PMCYC_STATE_ON)))
			any = true;
		else if (strcmp(status->state, pmcyc_state_name(PMCYC_STATE_EXCLUDED)) != 0 &&
			 strcmp(status->state, pmcyc_state_name(PMCYC_STATE_OFFLINE)) != 0)
			return false;
	}
	return any;
}
