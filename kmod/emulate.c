// SPDX-License-Identifier: GPL-2.0-only
/* For access=emulate: emulates a PMU whose only counter is a cycle counter that always runs. */
#include "module.h"

#include <asm/sysreg.h>

#define PMCR_RESET_CYCLES BIT(2)
#define PMCR_IDENTITY GENMASK(31, 16)

/*
 * Emulates one access to a PMU register, and stores in *value what a read should return. If the
 * access asks for something that is not emulated, returns a description of that request for the
 * log. Otherwise returns NULL.
 */
const char *pmcyc_emulate(const struct pmcyc_instruction *insn, u64 *value)
{
	const u64 written = insn->reads ? 0 : insn->value;

	*value = 0;
	switch (insn->reg) {
	case REG_PMCR:
		*value = (read_sysreg(pmcr_el0) & PMCR_IDENTITY) | PMCR_ENABLE | PMCR_LONG_CYCLES;
		if (written & PMCR_DIVIDE && !(written & PMCR_LONG_CYCLES))
			return "divide the cycle counter by 64";
		return written & PMCR_RESET_CYCLES ? "reset the cycle counter" : NULL;
	case PMU_REG(9, 12, 1): /* PMCNTENSET */
		*value = CYCLE_COUNTER_BIT;
		return written & (CYCLE_COUNTER_BIT - 1) ? "use an event counter" : NULL;
	case PMU_REG(9, 12, 2): /* PMCNTENCLR */
		*value = CYCLE_COUNTER_BIT;
		return NULL;
	case PMU_REG(9, 12, 3): /* PMOVSCLR */
	case PMU_REG(9, 12, 5): /* PMSELR */
	case PMU_REG(9, 12, 6): /* PMCEID0 */
	case PMU_REG(9, 12, 7): /* PMCEID1 */
		return NULL;
	case PMU_REG(9, 14, 3): /* PMOVSSET */
		return written ? "set an overflow flag" : NULL;
	case REG_PMCCNTR:
		return "set the cycle counter";
	case REG_PMCCFILTR:
		return written & FILTER_EXCLUSIONS ? "filter the cycle counter" : NULL;
	default:
		return "use an event counter";
	}
}
