/* SPDX-License-Identifier: MIT */
/*
 * The quick path of a mark on ARM64, as the assembler macro "quick_mark STACK". If a quick read of
 * the counters succeeds, and its ticks are below the stream's quick_until, the macro does the same
 * as stream_write() with the event from stamped(). Otherwise it calls mark_slowly(), and starts
 * again if that returns true.
 *
 * A barrier must come just before the macro. x0 holds the event's head, and STACK gives the source
 * operands of an "add" that computes the program's stack pointer. The macro changes only x1, x10 to
 * x17, x30 and the flags, because the code around a patched function has to save every register
 * that a mark changes.
 */
#ifndef RECORDER_QUICK_MARK_H
#define RECORDER_QUICK_MARK_H

#include "stream.h"

_Static_assert(offsetof(struct stream, cursor) == 0 && offsetof(struct stream, blocks) == 8 &&
		       offsetof(struct stream, quick_until) == 16 &&
		       offsetof(struct stream, tap) == 24,
	       "the offsets below");
_Static_assert(CYCLE_BITS == 24, "the bit fields below");
_Static_assert(TICK_BITS == 20, "the bit fields below");

PMCYC_TAP_DEFINE_READ_

/* clang-format off */
#define QUICK_MARK_MACRO                                                                         \
	".macro quick_mark stack:vararg\n"                                                       \
	"71:	adrp x14, :gottprel:self\n"                                                      \
	"	ldr x14, [x14, :gottprel_lo12:self]\n"                                           \
	"	mrs x10, tpidr_el0\n"                                                            \
	"	add x14, x14, x10\n"                                                             \
	"	ldr x1, [x14], 24\n" /* load the cursor before the counters; x14 becomes &tap */ \
	PMCYC_TAP_READ_                                                                          \
	"	add x15, \\stack\n"                                                              \
	"	ldp x10, x11, [x14, -16]\n" /* blocks, quick_until */                            \
	"	cmp x16, 0\n"                                                                    \
	"	ccmp x17, x11, 2, ne\n"                                                          \
	"	b.hs 73f\n"                                                                      \
	"	bfi x13, x15, 40, 24\n" /* the ticks will cover the stack pointer's low bits */  \
	"	bfi x13, x17, 24, 20\n"                                                          \
	"	bfxil x13, x16, 0, 24\n"                                                         \
	"	add x10, x10, w1, uxtw\n"                                                        \
	"72:	ldxp x11, x12, [x10]\n"                                                          \
	"	cmp x11, x1\n"                                                                   \
	"	b.ne 73f\n"                                                                      \
	"	stxp w11, x0, x13, [x10]\n"                                                      \
	"	cbnz w11, 72b\n"                                                                 \
	"	add x1, x1, 16\n"                                                                \
	"	stur x1, [x14, -24]\n"                                                           \
	"74:\n"                                                                                  \
	".endm\n"                                                                                \
	/* This goes out of the way, between one quick_mark and the next. */                     \
	".macro quick_marks_slow_path\n"                                                         \
	"73:	bl mark_keeping_registers\n"                                                     \
	"	tbz w10, 0, 74b\n"                                                               \
	"	isb\n"                                                                           \
	"	b 71b\n"                                                                         \
	".endm\n"
/* clang-format on */

#endif
