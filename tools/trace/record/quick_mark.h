/* SPDX-License-Identifier: MIT */
/*
 * The usual path of a mark, with the module. It is an rseq critical section that
 * ends with the store which takes the slot. So after a signal or a switch within
 * it nothing has happened, and the kernel sends the thread to mark_otherwise().
 * It changes only x2 to x6, and no flag, as a patched function must save what it changes.
 * It leaves rseq_cs set, which is safe because the recorder is never unloaded.
 * Only marks.c includes this.
 */
#ifndef RECORDER_QUICK_MARK_H
#define RECORDER_QUICK_MARK_H

#include "stream.h"

#if PMCYC_HAVE_COUNTER

_Static_assert(offsetof(struct stream, end) == 0 && offsetof(struct stream, next) == 8 &&
		       offsetof(struct stream, last_ticks) == 16 &&
		       offsetof(struct stream, rseq_cs) == 24 &&
		       offsetof(struct stream, events) == 32 &&
		       offsetof(struct stream, expected) == 40,
	       "the offsets below");
_Static_assert(PMCYC_ONE_SWITCH >> 32 == 1, "the shift below");
_Static_assert(CYCLE_BITS == 24, "the bit fields below");
_Static_assert(TICK_BITS == 20, "the bit fields below");
_Static_assert(STACK_BITS == 20, "the bit fields below");

/* clang-format off */
__asm__(".pushsection .data.rel.ro, \"aw\"\n"
	".balign 32\n"
	"quick_mark_section:\n"
	"	.xword 0, quick_mark_start, quick_mark_end - quick_mark_start, quick_mark_abort\n"
	".popsection\n"
	".pushsection .text\n"
	".globl mark_after_barrier\n"
	".hidden mark_after_barrier\n"
	".type mark_after_barrier, %function\n"
	".balign 16\n"
	"mark_after_barrier:\n"
	"	.cfi_startproc\n"
	/* It is 0 too while the loader has not set up this thread's variables. */
	"	adrp x5, gap_bits\n"
	"	ldr x5, [x5, :lo12:gap_bits]\n"
	"	cbz x5, quick_mark_abort\n"
	"	adrp x2, :gottprel:quick_stream\n"
	"	ldr x2, [x2, :gottprel_lo12:quick_stream]\n"
	"	mrs x3, tpidr_el0\n"
	"	ldr x2, [x3, x2]\n"
	"	ldr x4, [x2, 24]\n" /* rseq_cs */
	"	cbz x4, quick_mark_abort\n"
	"	adrp x3, quick_mark_section\n"
	"	add x3, x3, :lo12:quick_mark_section\n"
	"	str x3, [x4]\n"
	"quick_mark_start:\n"
	"	ldp x3, x4, [x2]\n" /* end, next */
	"	sub x3, x4, x3\n"
	"	tbz x3, 63, quick_mark_abort\n"
	"	ldp x3, x4, [x2, 32]\n" /* events, expected */
	"	ldr x3, [x3]\n"
	"	eor x3, x3, x4\n"
	"	lsr x3, x3, 32\n" /* interrupts do not matter here */
	"	cbnz x3, quick_mark_abort\n"
	"	mrs x3, pmccntr_el0\n"
	"	mrs x6, cntvct_el0\n"
	"	ldr x4, [x2, 16]\n" /* last_ticks */
	"	sub x4, x6, x4\n"
	"	lsr x4, x4, x5\n"
	"	cbnz x4, quick_mark_abort\n"
	/* The ticks cover the stack pointer's low bits. */
	"	bfi x3, x1, 40, 24\n"
	"	bfi x3, x6, 24, 20\n"
	"	ldr x4, [x2, 8]\n"
	"	stp x0, x3, [x4], 16\n"
	"	stp x4, x6, [x2, 8]\n"
	"quick_mark_end:\n"
	"	ret\n"
	"	.inst 0xd428bc00\n"
	"quick_mark_abort:\n"
	"	tbz x1, 0, 1f\n"
	"	adrp x6, mark_otherwise\n"
	"	add x6, x6, :lo12:mark_otherwise\n"
	"	b mark_saving_registers\n"
	"1:	b mark_otherwise\n"
	"	.cfi_endproc\n"
	".size mark_after_barrier, . - mark_after_barrier\n"
	".popsection");
/* clang-format on */

#endif

#endif
