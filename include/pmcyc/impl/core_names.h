/* SPDX-License-Identifier: MIT */
/* The names of cores. */
#ifndef PMCYC_IMPL_CORE_NAMES_H
#define PMCYC_IMPL_CORE_NAMES_H

PMCYC_API_ const char *pmcyc_core_name(uint32_t midr)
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

	for (size_t i = 0; i < sizeof(cores) / sizeof(cores[0]); i++) {
		if (cores[i].id == (midr >> 24 << 12 | (midr >> 4 & 0xfff)))
			return cores[i].name;
	}
	return NULL;
}

#endif
