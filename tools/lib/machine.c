// SPDX-License-Identifier: MIT
#include "machine.h"

#include <pmcyc.h>
#include <sched.h>

#include "file.h"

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
#if PMCYC_HAVE_COUNTER
	uint32_t types[PMCYC_MAX_PMUS_];

	return pmcyc_find_pmus_(types) != -ENODEV;
#else
	return false;
#endif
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
		{ 0x41d87, "Cortex-A725" },  { 0x41d8e, "Neoverse-N3" },
		{ 0x430a1, "ThunderX" },     { 0x430af, "ThunderX2" },
		{ 0x46001, "A64FX" },	     { 0x48d01, "TaiShan-v110" },
		{ 0x4e003, "Denver" },	     { 0x4e004, "Carmel" },
		{ 0x51001, "Oryon" },	     { 0x6dd49, "Cobalt-100" },
		{ 0xc0ac3, "AmpereOne" },    { 0xc0ac4, "AmpereOne-A" },
	};
	const uint32_t implementer = midr >> 24, part = midr >> 4 & 0xfff;
	struct core_type type;

	snprintf(type.name, sizeof(type.name), "implementer 0x%02x part 0x%03x", implementer, part);
	for (size_t i = 0; i < sizeof(cores) / sizeof(cores[0]); i++) {
		if (cores[i].id == (implementer << 12 | part))
			snprintf(type.name, sizeof(type.name), "%s", cores[i].name);
	}
	return type;
}

struct core_type machine_core_type(int cpu)
{
	const long long midr =
		read_number(-1, CPU_FOLDER "/cpu%d/regs/identification/midr_el1", cpu);

	return midr < 0 ? (struct core_type){ "unknown" } : core_type_of((uint32_t)midr);
}
