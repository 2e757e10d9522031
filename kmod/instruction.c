// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decodes a user instruction that accesses a PMU register, and completes it on the task's behalf.
 * The instruction may be 64-bit, ARM or Thumb code.
 */
#include "module.h"

#include <linux/bitfield.h>
#include <linux/uaccess.h>
#include <asm/debug-monitors.h>
#include <asm/ptrace.h>

static bool fetch(void *to, u64 address, size_t size)
{
	return !copy_from_user_nofault(to, (void __user *)address, size);
}

/* Accepts an MRS or MSR instruction with op0 = op1 = 3. */
static bool decode_64(const struct pt_regs *user, struct pmcyc_instruction *found)
{
	__le32 word;
	u32 insn;

	if (!fetch(&word, user->pc, sizeof(word)))
		return false;
	insn = le32_to_cpu(word);
	found->reg = FIELD_GET(GENMASK(15, 5), insn);
	found->reads = insn & BIT(21);
	found->rt = insn & 31;
	return (insn & 0xffdf0000) == 0xd51b0000;
}

/* Accepts an MRC or MCR of coprocessor 15 with opc1 = 0, and an MRRC or MCRR of PMCCNTR. */
static bool decode_32(const struct pt_regs *user, struct pmcyc_instruction *found)
{
	__le32 word;
	u32 insn;

	if (!fetch(&word, user->pc, sizeof(word)))
		return false;
	/* The Thumb encoding is the same as ARM's, but with the two halfwords swapped. */
	insn = compat_thumb_mode(user) ? ror32(le32_to_cpu(word), 16) : le32_to_cpu(word);
	found->reg = PMU_REG(insn >> 16 & 15, insn & 15, insn >> 5 & 7);
	found->reads = insn & BIT(20);
	found->rt = insn >> 12 & 15;
	if ((insn & 0x0fe00fff) == 0x0c400f09) {
		found->reg = REG_PMCCNTR;
		found->rt_high = insn >> 16 & 15;
	} else if ((insn & 0x0fe00f10) != 0x0e000f10) {
		return false;
	}
	return (compat_thumb_mode(user) ? insn >> 28 == 14 : insn >> 28 != 15) && found->rt != 15 &&
	       found->rt_high != 15;
}

/* Decodes the instruction at the task's PC, and returns whether it accesses a PMU register. */
bool pmcyc_instruction_decode(const struct pt_regs *user, struct pmcyc_instruction *found)
{
	found->rt_high = -1;
	if (!(compat_user_mode(user) ? decode_32(user, found) : decode_64(user, found)))
		return false;
	found->value = pt_regs_read_reg(user, found->rt);
	return (found->reg >= REG_PMCR && found->reg <= PMU_REG(9, 15, 7)) ||
	       (found->reg >= PMU_REG(14, 8, 0) && found->reg <= REG_PMCCFILTR);
}

/*
 * Advances Thumb's If-Then (IT) state by one instruction. PSTATE has the two low bits of that state
 * in bits 26:25, and the other six in bits 15:10.
 */
static u64 advance_if_then(u64 pstate)
{
	u64 state = FIELD_GET(GENMASK(15, 10), pstate) << 2 | FIELD_GET(GENMASK(26, 25), pstate);

	state = state & 7 ? (state & 0xe0) | (state << 1 & 0x1f) : 0;
	return (pstate & ~(u64)PSR_AA32_IT_MASK) | (state >> 2) << 10 | (state & 3) << 25;
}

/*
 * Advances the task past the instruction. If the instruction is a read, "value" is stored in its
 * destination registers.
 */
void pmcyc_instruction_complete(struct pt_regs *user, const struct pmcyc_instruction *insn,
				u64 value)
{
	if (insn->reads)
		pt_regs_write_reg(user, insn->rt,
				  compat_user_mode(user) ? lower_32_bits(value) : value);
	if (insn->reads && insn->rt_high >= 0)
		pt_regs_write_reg(user, insn->rt_high, upper_32_bits(value));
	user->pc += 4;
	user->pstate = compat_user_mode(user) ? advance_if_then(user->pstate) :
						user->pstate & ~PSR_BTYPE_MASK;
	user->pstate &= ~DBG_SPSR_SS;
}
