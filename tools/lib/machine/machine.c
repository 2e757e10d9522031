// SPDX-License-Identifier: MIT
#include "machine.h"

#include <pmcyc/pmu.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/file.h"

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

struct core_type core_type_of(uint32_t midr)
{
	/* Implementer and part number, as in the kernel's asm/cputype.h. */
	static const struct {
		uint32_t id;
		const char *name;
	} cores[] = {
		{ 0x41d03, "Cortex-A53" },   { 0x41d04, "Cortex-A35" },
		{ 0x41d05, "Cortex-A55" },   { 0x41d07, "Cortex-A57" },
		{ 0x41d08, "Cortex-A72" },   { 0x41d09, "Cortex-A73" },
		{ 0x41d0a, "Cortex-A75" },   { 0x41d0b, "Cortex-A76" },
		{ 0x41d0c, "Neoverse-N1" },  { 0x41d0d, "Cortex-A77" },
		{ 0x41d0e, "Cortex-A76AE" }, { 0x41d40, "Neoverse-V1" },
		{ 0x41d41, "Cortex-A78" },   { 0x41d42, "Cortex-A78AE" },
		{ 0x41d44, "Cortex-X1" },    { 0x41d46, "Cortex-A510" },
		{ 0x41d47, "Cortex-A710" },  { 0x41d48, "Cortex-X2" },
		{ 0x41d49, "Neoverse-N2" },  { 0x41d4b, "Cortex-A78C" },
		{ 0x41d4c, "Cortex-X1C" },   { 0x41d4d, "Cortex-A715" },
		{ 0x41d4e, "Cortex-X3" },    { 0x41d4f, "Neoverse-V2" },
		{ 0x41d80, "Cortex-A520" },  { 0x41d81, "Cortex-A720" },
		{ 0x41d82, "Cortex-X4" },    { 0x41d83, "Neoverse-V3AE" },
		{ 0x41d84, "Neoverse-V3" },  { 0x41d85, "Cortex-X925" },
		{ 0x41d87, "Cortex-A725" },  { 0x41d89, "Cortex-A720AE" },
		{ 0x41d8b, "C1-Pro" },	     { 0x41d8c, "C1-Ultra" },
		{ 0x41d90, "C1-Premium" },   { 0x48d02, "HIP09" },
		{ 0x4e010, "Olympus" },	     { 0x50000, "X-Gene or eMAG" },
		{ 0x51c00, "Falkor" },	     { 0x51001, "Oryon" },
		{ 0x41d8e, "Neoverse-N3" },  { 0x430a1, "ThunderX" },
		{ 0x430af, "ThunderX2" },    { 0x46001, "A64FX" },
		{ 0x48d01, "TaiShan-v110" }, { 0x4e003, "Denver" },
		{ 0x4e004, "Carmel" },	     { 0x6dd49, "Cobalt-100" },
		{ 0xc0ac3, "AmpereOne" },    { 0xc0ac4, "AmpereOne-A" },
	};
	const uint32_t implementer = midr >> 24, part = midr >> 4 & 0xfff;
	struct core_type type;

	snprintf(type.name, sizeof(type.name), "implementer 0x%02x part 0x%03x", implementer, part);
	if (!midr)
		return (struct core_type){ "unknown" };
	for (size_t i = 0; i < sizeof(cores) / sizeof(cores[0]); i++) {
		if (cores[i].id == (implementer << 12 | part))
			snprintf(type.name, sizeof(type.name), "%s", cores[i].name);
	}
	return type;
}

/* For a copied tree that lacks the register's file. */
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
	uint32_t midr = 0;
	char line[4096];
	long current = -1;

	while (file && current <= cpu && fgets(line, sizeof(line), file)) {
		const long value = strchr(line, ':') ? strtol(strchr(line, ':') + 1, NULL, 0) : 0;

		if (!strncmp(line, "processor", strlen("processor")))
			current = value;
		for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]) && current == cpu; i++) {
			if (!strncmp(line, fields[i].key, strlen(fields[i].key)))
				midr |= (uint32_t)value << fields[i].shift | MIDR_ARCHITECTURE;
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

double machine_top_hz(int cpu)
{
	return 1e3 * (double)read_number(0, CPU_FOLDER "/cpu%d/cpufreq/scaling_max_freq", cpu);
}

/* schedutil has the first file, and ondemand and conservative the second: for each CPU, or for all. */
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
