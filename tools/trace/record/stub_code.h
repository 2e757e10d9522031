/* SPDX-License-Identifier: MIT */
/*
 * The assembler code that a call of a patched function runs through. Only stubs.c, which allocates
 * the stubs, includes this file.
 *
 * To record the function's return, a stub calls the function, with the stack exactly as the
 * program's caller left it. That leaves no room on the stack for the real return address. So each
 * return address gets a permanent stub of its own: stub N returns to callers[N]. No state is kept
 * for an individual call, so longjmp(), coroutines and fork() need no special handling. Calls and
 * returns stay paired, as the CPU's return predictor expects.
 *
 * A function that is reached by a tail call finds a stub's address in x30, and keeps that address.
 * Its call ends together with the call of the function that jumped to it.
 *
 * Every register and flag is preserved, because the compiler may rely on a callee not changing a
 * register.
 */
#ifndef RECORDER_STUB_CODE_H
#define RECORDER_STUB_CODE_H

#include "quick_mark.h"
#include "trace/patch/arm64.h"

#define STUBS 65536
#define STUB_BYTES 24

/*
 * A hash table finds the stub of a return address. An entry is that address shifted left by 16,
 * with the stub's offset divided by 8 in its low bits. Entries are never removed.
 */
#define TABLE_BITS 17
#define STUB_OFFSET_BITS 18
#define TABLE_STEP 67 /* the probe step; not 1, as one function's call sites are neighbours */

struct caller {
	uintptr_t return_address;
	/*
	 * The "origin" of the trampoline that first used this stub. It becomes 0 once that function
	 * has been reported to end early.
	 */
	uint64_t first_callee;
};

extern const char stubs[] HIDDEN;

/*
 * Allocates a stub for a return address that has none yet. Returns 0 on failure, and the call is
 * then not recorded.
 */
uintptr_t stub_for(uintptr_t return_address, const struct trampoline *callee);

#define TEXT(macro) QUOTED(macro)
#define QUOTED(text) #text

_Static_assert(offsetof(struct trampoline, head) - 4 * TRAMPOLINE_BODY == 36, "the offset below");
_Static_assert(EVENT_ENTER == 1, "the heads below");
_Static_assert(EVENT_EXIT == 2, "the heads below");
_Static_assert(MARK_PATCHED >> 55 == 1 && MARK_TAIL_CALL >> 54 == 1, "the heads below");
_Static_assert(sizeof(struct caller) == 16 && STUB_BYTES == 24, "the stubs below");

/* clang-format off */
__asm__(".pushsection .text\n"
	QUICK_MARK_MACRO

	/*
	 * These save and restore the registers that a quick_mark changes. "save" leaves the flags
	 * in x1, and does not fill the last 32 bytes of the frame. The code that uses it stores
	 * there the flags, x30, x16 and x17, in that order, for "restore" to load.
	 */
	".macro save\n"
	"	stp x0, x1, [sp, -96]!\n"
	"	stp x10, x11, [sp, 16]\n"
	"	stp x12, x13, [sp, 32]\n"
	"	stp x14, x15, [sp, 48]\n"
	"	mrs x1, nzcv\n"
	".endm\n"
	".macro restore\n"
	"	ldp x16, x17, [sp, 80]\n"
	"	ldp x1, x30, [sp, 64]\n"
	"	msr nzcv, x1\n"
	"	ldp x14, x15, [sp, 48]\n"
	"	ldp x12, x13, [sp, 32]\n"
	"	ldp x10, x11, [sp, 16]\n"
	"	ldp x0, x1, [sp], 96\n"
	".endm\n"

	/* Calls a C function, and preserves the general registers that "save" does not cover. */
	".macro call_c how, function\n"
	"	stp x2, x3, [sp, -80]!\n"
	"	stp x4, x5, [sp, 16]\n"
	"	stp x6, x7, [sp, 32]\n"
	"	stp x8, x9, [sp, 48]\n"
	"	stp x16, x18, [sp, 64]\n"
	"	\\how \\function\n"
	"	ldp x16, x18, [sp, 64]\n"
	"	ldp x8, x9, [sp, 48]\n"
	"	ldp x6, x7, [sp, 32]\n"
	"	ldp x4, x5, [sp, 16]\n"
	"	ldp x2, x3, [sp], 80\n"
	".endm\n"

	/*
	 * The trampoline of a function whose only instruction is "only", for measuring the
	 * overhead. It runs two instructions fewer than a real trampoline, so that the program's
	 * own call and return are not subtracted as overhead.
	 */
	".macro patched_function only\n"
	"	stp x16, x17, [sp, -16]!\n"
	"	adr x16, 2f\n"
	"	b patched_enter\n"
	"	hint #34\n"
	"	ldp x16, x17, [sp], 16\n"
	"2:	hint #34\n" /* it takes the place of the jump back */
	"	\\only\n"
	"	.skip 28\n"
	"	.quad 0x0180000000000000, 0, 0, 0, 0\n"
	".endm\n"

	".irp name, empty_patched_calls, patched_enter, call_watcher, stubs\n"
	"	.globl \\name\n"
	"	.hidden \\name\n"
	"	.type \\name, %function\n"
	".endr\n"

	".balign 16\n"
	"empty_patched_calls:\n"
	"	str x30, [sp, -16]!\n"
	"	bl .Lleaf\n"
	"	bl .Lpatched_caller\n"
	"	bl .Lmixed_caller\n"
	"	mov x0, 0\n"
	"	bl __cyg_profile_func_enter\n"
	"	bl .Lleaf\n"
	"	mov x0, 0\n"
	"	bl __cyg_profile_func_exit\n"
	"	ldr x30, [sp], 16\n"
	"	ret\n"
	".Lcalls_leaf:\n"
	"	str x30, [sp, -16]!\n"
	"	bl .Lleaf\n"
	"	ldr x30, [sp], 16\n"
	"	ret\n"
	".Lleaf: patched_function ret\n"
	".Lpatched_caller: patched_function \"b .Lcalls_leaf\"\n"
	".Lmixed_caller: patched_function \"b empty_function\"\n"
	".size empty_patched_calls, . - empty_patched_calls\n"

	/*
	 * A trampoline jumps to call_watcher or patched_enter with x16 and x17 pushed, and with x16
	 * pointing to the trampoline's body. call_watcher does not save the vector registers,
	 * because no watched function takes arguments in them.
	 */
	"call_watcher:\n"
	"	.cfi_startproc\n"
	"	.cfi_undefined x30\n"
	"	hint #34\n"
	"	save\n"
	"	sub x17, x16, 8\n"
	"	stp x16, x17, [sp, 80]\n"
	"	mov x0, x30\n"
	"	add x1, sp, 96 + 16\n"
	"	ldur x16, [x16, 36]\n"
	"	call_c blr, x16\n"
	"	stp xzr, x0, [sp, 64]\n"
	"	restore\n"
	"	br x17\n"
	".size call_watcher, . - call_watcher\n"

	"patched_enter:\n"
	"	hint #34\n"
	"	isb\n"
	"	save\n"
	"	stp x1, x16, [sp, 64]\n" /* the stub calls the body, through x30 */
	"	ldur x0, [x16, 36]\n"
	"	adrp x12, stub_table\n"
	"	ubfx x13, x30, 2, " TEXT(TABLE_BITS) "\n"
	"1:	ldr x10, [x12, x13, lsl 3]\n"
	"	eor x17, x10, x30, lsl 16\n"
	"	lsr x11, x17, " TEXT(STUB_OFFSET_BITS) "\n"
	"	cbnz x11, .Lsearch\n"
	"	adr x10, stubs\n"
	"	add x17, x10, x17, lsl 3\n"
	/*
	 * The mark records a stack pointer that is 16 bytes below the caller's. That is inside the
	 * called function's frame, if it has one.
	 */
	".Lmark:\n"
	"	str x17, [sp, 88]\n"
	"	quick_mark sp, 96\n"
	".Lgo_on:\n"
	"	restore\n"
	"	isb\n"
	"	br x17\n"
	"	quick_marks_slow_path\n"

	".Lsearch:\n"
	"	add x13, x13, " TEXT(TABLE_STEP) "\n"
	"	and x13, x13, (1 << " TEXT(TABLE_BITS) ") - 1\n"
	"	cbnz x10, 1b\n"
	"	str x30, [sp, 72]\n" /* without a stub, the body gets the caller's x30 */
	"	sub x17, x16, 8\n"
	"	str x17, [sp, 88]\n"
	"	adr x10, stubs\n"
	"	sub x10, x30, x10\n"
	"	cmp x10, 24 * " TEXT(STUBS) " >> 12, lsl 12\n"
	"	b.hs 2f\n"
	"	orr x0, x0, 1 << 54\n" /* a tail call */
	"	b .Lmark\n"
	"2:	adrp x10, after_recorders_call\n"
	"	add x10, x10, :lo12:after_recorders_call\n"
	"	cmp x10, x30\n"
	"	b.eq .Lgo_on\n"
	"	mov x0, x30\n"
	"	sub x1, x16, 4 * " TEXT(TRAMPOLINE_BODY) "\n"
	"	call_c bl, stub_for\n"
	"	cbz x0, .Lgo_on\n"
	"	mov x17, x0\n"
	"	str x16, [sp, 72]\n"
	"	ldur x0, [x16, 36]\n"
	"	b .Lmark\n"
	".size patched_enter, . - patched_enter\n"

	".type patched_leave, %function\n"
	"patched_leave:\n"
	"	isb\n"
	"	save\n"
	"	ldrsw x0, [x30, 8]\n"
	"	ldr x0, [x30, x0]\n"
	"	stp x1, x0, [sp, 64]\n"
	"	stp x16, x17, [sp, 80]\n"
	"	mov x0, 0x0280000000000000\n"
	"	quick_mark sp, 80\n"
	"	restore\n"
	"	ret\n"
	"	quick_marks_slow_path\n"
	"	.cfi_endproc\n"
	".size patched_leave, . - patched_leave\n"

	/*
	 * Each stub has its own entry in the unwind tables. The rule for the return address that is
	 * written here is for debuggers, which read it from the file. The rule assumes that x30
	 * holds the return point inside the stub, which is not so in LLVM's unwinder. So stubs.c
	 * replaces the rule in memory with a constant.
	 *
	 * libgcc identifies a frame by its stack pointer, and a stub has the same stack pointer as
	 * its caller. Marking the stub as a signal frame lets libgcc distinguish the two frames.
	 * LLVM's unwinder does not make that distinction, and would abort if a stub had a
	 * personality routine.
	 */
	".balign 16\n"
	"stubs:\n"
	".set stub, 0\n"
	".rept " TEXT(STUBS) "\n"
	"	.cfi_startproc\n"
	"	.cfi_signal_frame\n"
	"	.cfi_escape 0x16, 30, 13\n" /* val_expression for x30, of 13 bytes */
	"	.cfi_escape 0x8e, 0, 0x40, 0x24, 0x40, 0x25\n" /* x30, without a signature */
	/* Add the word at x30 + 8 to x30, and load from the resulting address. */
	"	.cfi_escape 0x12, 0x23, 8, 0x94, 4, 0x22, 0x06\n"
	"	.cfi_def_cfa_offset 16\n"
	"	hint #34\n" /* bti c */
	"	ldp x16, x17, [sp], 16\n"
	"	.cfi_def_cfa_offset 0\n"
	"	blr x30\n"
	"	adr x30, .\n" /* a return by retaa leaves x30 signed */
	"	b patched_leave\n"
	"	.word callers + 16 * stub - (. - 8)\n"
	"	.cfi_endproc\n"
	"	.set stub, stub + 1\n"
	".endr\n"
	".size stubs, . - stubs\n"
	".popsection");
/* clang-format on */

#endif
