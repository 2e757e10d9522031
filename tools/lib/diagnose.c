// SPDX-License-Identifier: MIT
#include "diagnose.h"

#include <pmcyc.h>
#include <sys/klog.h>

#include "advice.h"
#include "cost.h"
#include "file.h"
#include "machine.h"
#include "warning.h"

#define LOAD "sudo modprobe pmcyc (or, in the source tree: sudo insmod kmod/pmcyc.ko)"
#define FREE_WATCHDOG "sudo sysctl kernel.nmi_watchdog=0"
#define NO_PMU_FIX                                                                                \
	"in a virtual machine, give it a PMU (QEMU: -cpu host,pmu=on); on a board, describe the " \
	"PMU in the device tree or ACPI"

enum {
	KLOG_READ_ALL = 3,
	KLOG_SIZE = 10
};

static json_t *verdict(const char *state, const char *cause, const char *fix)
{
	return json_pack("{ss ss ss}", "state", state, "cause", cause, "fix", fix);
}

/* Whether the kernel's last line with this prefix has these words. False without rights. */
static bool last_logged(const char *prefix, const char *words)
{
	const int size = klogctl(KLOG_SIZE, NULL, 0);
	char *log = size > 0 ? calloc((size_t)size + 1, 1) : NULL;
	const char *last = NULL;
	bool found;

	if (log && klogctl(KLOG_READ_ALL, log, size) > 0) {
		for (const char *at = log; (at = strstr(at, prefix)); at++)
			last = at;
	}
	found = last && memmem(last, strcspn(last, "\n"), words, strlen(words));
	free(log);
	return found;
}

static bool signatures_enforced(void)
{
	char enforce[8], lockdown[64];

	read_line(enforce, sizeof(enforce), "/sys/module/module/parameters/sig_enforce");
	read_line(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	return enforce[0] == 'Y' || (lockdown[0] && !strstr(lockdown, "[none]"));
}

static json_t *why_not_loaded(void)
{
	if (!PMCYC_HAVE_COUNTER)
		return verdict("no-pmu",
			       "this is not an ARM64 program, so it has no PMCCNTR to read",
			       "run an ARM64 build on an ARM64 machine (make run emulates one)");
	if (!machine_has_pmu())
		return verdict("no-pmu", "the kernel found no PMU", NO_PMU_FIX);
	if (signatures_enforced())
		return verdict(
			"signature-refused",
			"the module is not loaded, and this kernel refuses a module without a trusted signature (\"Key was rejected by service\")",
			"sign pmcyc.ko and enrol the key with mokutil --import, as under \"Secure Boot\" in Documentation/install.md");
	if (last_logged("pmcyc: ", "(holder: "))
		return verdict(
			"taken",
			"the module is not loaded: when last tried, a pinned perf event held the cycle counter (see dmesg)",
			"end that event's program or, for the NMI watchdog, " FREE_WATCHDOG
			"; then " LOAD);
	/* The setting alone does not tell: some watchdogs use no counter. */
	if (read_number(0, "/proc/sys/kernel/nmi_watchdog") > 0 &&
	    last_logged("NMI watchdog: ", "hw-PMU counter"))
		return verdict(
			"not-loaded",
			"the module is not loaded, and the NMI watchdog holds the cycle counter",
			FREE_WATCHDOG " && " LOAD);
	return verdict("not-loaded", "the module is not loaded", LOAD);
}

static json_t *why_taken(int cpu, const char *cause)
{
	char holder[128], *name;
	json_t *result =
		verdict("taken", cause, "end the program that holds a pinned per-CPU cycles event");
	long pid;

	read_line(holder, sizeof(holder), PMCYC_SYSFS "/cpu%d/holder", cpu);
	/* A process chooses its name, which need not be UTF-8. */
	for (char *at = holder; *at; at++)
		*at = *at & 0x80 ? '?' : *at;
	pid = strtol(holder, &name, 10);
	if (pid > 0) {
		json_object_set_new(result, "cause",
				    json_sprintf("%s: process %ld,%s", cause, pid, name));
		json_object_set_new(
			result, "fix",
			json_sprintf("sudo kill %ld; the module then takes the counter", pid));
	} else if (!strcmp(holder, "kernel")) {
		json_object_set_new(
			result, "cause",
			json_sprintf("%s: the kernel's own, likely the NMI watchdog", cause));
		json_object_set_new(
			result, "fix",
			json_string(FREE_WATCHDOG "; the module then takes the counter"));
	}
	json_object_set_new(result, "holder", json_string(holder));
	return result;
}

static json_t *ask_module(int cpu)
{
	static const char *const fixes[PMCYC_STATES] = {
		[PMCYC_STATE_ON] = "",
		[PMCYC_STATE_OFFLINE] = "bring it online with chcpu -e; it is served from then on",
		[PMCYC_STATE_OFF] = "sudo pmcyc enable",
		[PMCYC_STATE_EXCLUDED] =
			"sudo rmmod pmcyc, and load it without cpus= or with this CPU listed",
		[PMCYC_STATE_NO_PMU] = NO_PMU_FIX,
		[PMCYC_STATE_NO_DRIVER] = "describe this core's PMU in the device tree or ACPI",
		[PMCYC_STATE_WITHHELD] =
			"use perf's own read: sudo sysctl kernel.perf_user_access=1",
	};
	const char *fix = "try again with sudo pmcyc enable, and see dmesg";
	char state[32], cause[256];
	json_t *result;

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
	json_object_set_new(result, "repairs",
			    json_integer(read_number(0, PMCYC_SYSFS "/cpu%d/repairs", cpu)));
	return result;
}

static json_t *describe_module(json_t *warnings)
{
	char access[16], repair[16];
	const char *fix = "use a kernel with CONFIG_KPROBES";

	if (read_line(access, sizeof(access), PMCYC_SYSFS "/access"))
		return json_pack("{sb}", "loaded", false);
	read_line(repair, sizeof(repair), PMCYC_SYSFS "/repair");

	if (!strcmp(repair, "off"))
		fix = "load the module without repair=0";
	if (!strcmp(repair, "disarmed"))
		fix = "echo 1 | sudo tee /sys/kernel/debug/kprobes/enabled";
	if (strcmp(repair, "on") != 0)
		warning_add(
			warnings, "no-repair", fix,
			"without kprobes, readers survive perf, idle and hotplug, but not a KVM guest on their CPU, writing 0 to kernel.perf_user_access or, on Linux 5.10, their own CPU going offline");
	if (!strcmp(access, "full"))
		warning_add(warnings, "full-access", "load the module without access=full",
			    "any user can stop or reset the counter, and spoil perf's counts");
	return json_pack("{sb sb ss ss sI}", "loaded", true, "enabled",
			 read_number(0, PMCYC_SYSFS "/enable") != 0, "access", access, "repair",
			 repair, "users", (json_int_t)read_number(0, PMCYC_SYSFS "/users"));
}

/* Returns whether a hypervisor traps reads of the PMU. */
static bool check_for_traps(json_t *warnings)
{
	const double ns = machine_has_pmu() ? cost_ns(COST_PMU) : 0;

	if (!cost_is_trap(ns, cost_ns(COST_SYSCALL)))
		return false;
	warning_add(warnings, "counter-trapped", TRAPPED_COUNTER_FIX,
		    "reads of the PMU are trapped, as in a KVM guest: one takes %.0f ns", ns);
	return true;
}

json_t *diagnose(void)
{
	json_t *warnings = json_array(), *cpus = json_array();
	json_t *module = describe_module(warnings);
	json_t *absent = json_is_true(json_object_get(module, "loaded")) ? NULL : why_not_loaded();
	const bool in_guest = check_for_traps(warnings);
	struct cpuset present;

	machine_cpus(&present, "present");
	cpuset_for_each(cpu, &present) {
		json_t *row = json_pack("{si}", "cpu", cpu);

		json_object_update_new(row, absent ? json_incref(absent) : ask_module(cpu));
		json_array_append_new(cpus, row);
	}
	json_decref(absent);
	return json_pack("{si so so so so}", "format", 1, "module", module, "cpus", cpus, "source",
			 source_advice(in_guest), "warnings", warnings);
}

bool diagnosis_is_good(const json_t *diagnosis)
{
	const json_t *row;
	bool any = false;
	size_t i;

	json_array_foreach(json_object_get(diagnosis, "cpus"), i, row) {
		const char *state = text_of(row, "state");

		if (!strcmp(state, pmcyc_state_name(PMCYC_STATE_ON)))
			any = true;
		else if (strcmp(state, pmcyc_state_name(PMCYC_STATE_EXCLUDED)) != 0 &&
			 strcmp(state, pmcyc_state_name(PMCYC_STATE_OFFLINE)) != 0)
			return false;
	}
	return any;
}

/* Prints every CPU that fares as this one does, and marks it in "done". */
static void print_alike(const json_t *cpus, const json_t *first, struct cpuset *done)
{
	struct cpuset alike = { 0 };
	struct cpulist list;
	json_int_t repairs = 0;
	const json_t *row;
	size_t i;

	json_array_foreach(cpus, i, row) {
		const int cpu = (int)json_integer_value(json_object_get(row, "cpu"));

		if (strcmp(text_of(row, "cause"), text_of(first, "cause")) != 0)
			continue;
		cpuset_add(&alike, cpu);
		cpuset_add(done, cpu);
		repairs += json_integer_value(json_object_get(row, "repairs"));
	}
	printf("CPU %s: %s", cpuset_format(&alike, &list), text_of(first, "state"));
	if (repairs)
		printf(" (repairs: %lld)", (long long)repairs);
	putchar('\n');
	if (*text_of(first, "cause"))
		printf("  cause: %s\n  fix:   %s\n", text_of(first, "cause"),
		       text_of(first, "fix"));
}

void diagnosis_print(const json_t *diagnosis)
{
	const json_t *cpus = json_object_get(diagnosis, "cpus"), *row;
	const json_t *module = json_object_get(diagnosis, "module");
	const json_t *source = json_object_get(diagnosis, "source");
	struct cpuset done = { 0 };
	size_t i;

	if (json_is_true(json_object_get(module, "loaded")))
		printf("Module: loaded, %s access, repair %s, users: %lld\n",
		       text_of(module, "access"), text_of(module, "repair"),
		       (long long)json_integer_value(json_object_get(module, "users")));
	json_array_foreach(cpus, i, row) {
		if (!cpuset_has(&done, (int)json_integer_value(json_object_get(row, "cpu"))))
			print_alike(cpus, row, &done);
	}
	printf("Source for this user: %s (%s)\n", text_of(source, "name"),
	       text_of(source, "counts"));
	json_array_foreach(json_object_get(source, "better"), i, row)
		printf("  for %s: %s\n", text_of(row, "name"), text_of(row, "fix"));
	warnings_print(json_object_get(diagnosis, "warnings"));
}
