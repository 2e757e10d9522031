// SPDX-License-Identifier: MIT
#include "machine.h"

#include <pmcyc/pmu.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/klog.h>
#include <sys/utsname.h>

#include "lib/base/file.h"

enum {
	KLOG_READ_ALL = 3,
	KLOG_SIZE = 10
};

bool machine_last_logged(const char *prefix, const char *words)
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

void machine_cpus(struct cpuset *set, const char *list)
{
	struct cpulist line;

	read_line(line.text, sizeof(line.text), CPU_FOLDER "/%s", list);
	/* An unused nohz_full reads "(null)", which parses to an empty set too. */
	cpuset_parse(set, line.text);
}

void machine_affinity(struct cpuset *set)
{
	memset(set, 0, sizeof(*set));
	sched_getaffinity(0, sizeof(*set), (cpu_set_t *)set);
}

bool machine_has_pmu(void)
{
	struct pmcyc_pmu pmus[PMCYC_MAX_PMUS];

	return PMCYC_HAVE_COUNTER && pmcyc_find_pmus(pmus) != -ENODEV;
}

bool machine_has_pmuv3(void)
{
	struct pmcyc_pmu pmus[PMCYC_MAX_PMUS];

	return PMCYC_HAVE_COUNTER && pmcyc_find_pmus(pmus) != -ENODEV &&
	       strncmp(pmus[0].name, "apple", strlen("apple")) != 0;
}

bool machine_has_sibling(int cpu)
{
	char threads[64];

	read_line(threads, sizeof(threads), CPU_FOLDER "/cpu%d/topology/thread_siblings_list", cpu);
	return strpbrk(threads, ",-") != NULL;
}

/*
 * Mainline Linux leaves PMCCNTR unused on cores with SMT since 6.19, even while their sibling
 * threads are offline.
 */
bool machine_withholds_counter(void)
{
	struct utsname system;
	char control[32];

	read_line(control, sizeof(control), CPU_FOLDER "/smt/control");
	return !uname(&system) && strverscmp(system.release, "6.19") >= 0 &&
	       (machine_has_sibling(sched_getcpu()) || strstr(control, "off"));
}

struct core_type core_type_of(uint32_t midr)
{
	const uint32_t implementer = midr >> 24, part = midr >> 4 & 0xfff;
	struct core_type type;

	snprintf(type.name, sizeof(type.name), "implementer 0x%02x part 0x%03x", implementer, part);
	if (!midr)
		return (struct core_type){ "unknown" };
	if (pmcyc_core_name(midr))
		snprintf(type.name, sizeof(type.name), "%s", pmcyc_core_name(midr));
	return type;
}

/* Builds the MIDR from /proc/cpuinfo, for a copied tree that lacks the file midr_el1. */
static uint32_t midr_from_cpuinfo(const char *root, int cpu)
{
	static const struct {
		const char *key;
		int shift;
	} fields[] = { { "CPU implementer", 24 },
		       { "CPU variant", 20 },
		       { "CPU part", 4 },
		       { "CPU revision", 0 } };
	FILE *file = open_regular("%s/proc/cpuinfo", root);
	bool wanted = false, has_fields = false;
	uint32_t midr = 0;
	char line[4096];

	/* Older kernels print the fields once, after all processors. */
	while (file && fgets(line, sizeof(line), file)) {
		const long value = strchr(line, ':') ? strtol(strchr(line, ':') + 1, NULL, 0) : 0;

		if (!strncmp(line, "processor", strlen("processor"))) {
			wanted = value == cpu || (wanted && !has_fields);
			has_fields = false;
		}
		for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++) {
			if (strncmp(line, fields[i].key, strlen(fields[i].key)) != 0)
				continue;
			has_fields = true;
			midr |= wanted ? (uint32_t)value << fields[i].shift | MIDR_ARCHITECTURE : 0;
		}
	}
	if (file)
		fclose(file);
	return midr;
}

uint32_t machine_midr(const char *root, int cpu)
{
	const long long midr =
		read_number(0, "%s" CPU_FOLDER "/cpu%d/regs/identification/midr_el1", root, cpu);

	return midr || !*root ? (uint32_t)midr : midr_from_cpuinfo(root, cpu);
}

void machine_isolated(struct cpuset *set)
{
	struct cpuset tickless;

	machine_cpus(set, "isolated");
	machine_cpus(&tickless, "nohz_full");
	cpuset_for_each(cpu, &tickless)
		cpuset_add(set, cpu);
}

bool named_cpus_add(struct named_cpus *named, const char *name, int cpu)
{
	struct cpus_of_name *added;

	array_for_each(each, named->all) {
		if (!strcmp(each->name, name)) {
			cpuset_add(&each->cpus, cpu);
			return true;
		}
	}
	added = TRY_APPEND(named->all);
	if (!added)
		return false;
	snprintf(added->name, sizeof(added->name), "%s", name);
	cpuset_add(&added->cpus, cpu);
	return true;
}

bool machine_core_types(struct named_cpus *types, const char *root, const struct cpuset *cpus)
{
	cpuset_for_each(cpu, cpus) {
		if (!named_cpus_add(types, core_type_of(machine_midr(root, cpu)).name, cpu))
			return false;
	}
	return true;
}

bool machine_governors(struct named_cpus *governors, const struct cpuset *cpus)
{
	char name[64];

	cpuset_for_each(cpu, cpus) {
		if (!read_line(name, sizeof(name), CPU_FOLDER "/cpu%d/cpufreq/scaling_governor",
			       cpu) &&
		    !named_cpus_add(governors, name, cpu))
			return false;
	}
	return true;
}

struct machine_name machine_name(void)
{
	struct named_cpus types = { 0 };
	struct machine_name name;
	struct utsname system;
	struct cpuset online;
	char cores[112] = "";
	bool is_named;

	uname(&system);
	machine_cpus(&online, "online");
	machine_core_types(&types, "", &online);
	array_for_each(type, types.all)
		snprintf(cores + strlen(cores), sizeof(cores) - strlen(cores), "%zu x %s, ",
			 cpuset_count(&type->cpus),
			 strcmp(type->name, "unknown") ? type->name : system.machine);
	free(types.all.items);
	is_named = strcmp(system.nodename, "(none)") != 0;
	snprintf(name.text, sizeof(name.text), "%s%s%sLinux %s%s", is_named ? system.nodename : "",
		 is_named ? " (" : "", cores, system.release, is_named ? ")" : "");
	return name;
}

double machine_top_hz(int cpu)
{
	return 1e3 * (double)read_number(0, CPU_FOLDER "/cpu%d/cpufreq/scaling_max_freq", cpu);
}

double machine_highest_hz(int cpu)
{
	return 1e3 * (double)read_number(0, CPU_FOLDER "/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
}

/*
 * schedutil states its period in rate_limit_us, and ondemand and conservative in sampling_rate. The
 * file is either in each CPU's folder, or in one folder for all CPUs.
 */
uint64_t machine_governor_period_ns(int cpu)
{
	static const char *const files[] = { "rate_limit_us", "sampling_rate" };
	char governor[32];
	long long us = 0;

	if (read_line(governor, sizeof(governor), CPU_FOLDER "/cpu%d/cpufreq/scaling_governor",
		      cpu))
		return 0;
	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]) && us <= 0; i++)
		us = read_number(0, CPU_FOLDER "/cpu%d/cpufreq/%s/%s", cpu, governor, files[i]) ?:
			     read_number(0, CPU_FOLDER "/cpufreq/%s/%s", governor, files[i]);
	return us > 0 ? (uint64_t)us * 1000 : 0;
}
