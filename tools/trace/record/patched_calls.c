// SPDX-License-Identifier: MIT
/*
 * The way into and out of a patched function.
 *
 * To see the function return, a stub calls it, with the stack as the program's caller
 * left it. The stub cannot keep the real return address there, so each return address
 * gets a stub of its own, for good: stub N returns to callers[N]. Nothing is kept for a
 * single call, so longjmp(), coroutines and fork() need no care. Calls and returns stay
 * paired, as the CPU's return predictor and a guarded control stack want them.
 *
 * A function that is reached by a tail call finds a stub's address in x30, and keeps it.
 * Its end is that of the function which jumped to it.
 *
 * Every register and flag survives, as a caller may know that its callee leaves one alone.
 */
#include "patched_calls.h"

#include <errno.h>

#include "stream.h"
#include "trace/patch/arm64.h"

#if PMCYC_HAVE_COUNTER

#define TEXT(macro) QUOTED(macro)
#define QUOTED(text) #text

#define CALLER_BITS 16
#define STUB_BYTES 24
#define ADDRESS_BITS 48

/* A hash table of return addresses. Entries are never removed. */
__attribute__((used, aligned(4096))) struct caller {
	uint64_t address;
	const char *stub;
} callers[1 << CALLER_BITS];

extern const char stubs[] __attribute__((visibility("hidden")));

_Static_assert(offsetof(struct trampoline, head) - 4 * TRAMPOLINE_BODY == 36, "the offset below");
_Static_assert(EVENT_ENTER == 1, "the heads below");
_Static_assert(EVENT_EXIT == 2, "the heads below");
_Static_assert(MARK_PATCHED >> 55 == 1 && MARK_TAIL_CALL >> 54 == 1, "the heads below");

/* clang-format off */
__asm__(".pushsection .text\n"
	".set caller_count, 1 << " TEXT(CALLER_BITS) "\n"
	".hidden __ehdr_start, _etext\n"

	/* What mark_after_barrier() may change. The caller adds x6, and what is to be in x30. */
	".macro save\n"
	"	stp x0, x1, [sp, -64]!\n"
	"	stp x2, x3, [sp, 16]\n"
	"	stp x4, x5, [sp, 32]\n"
	".endm\n"
	".macro restore\n"
	"	ldp x6, x30, [sp, 48]\n"
	"	ldp x4, x5, [sp, 32]\n"
	"	ldp x2, x3, [sp, 16]\n"
	"	ldp x0, x1, [sp], 64\n"
	".endm\n"

	/*
	 * A stub is entered with x30 at a trampoline's body. To an unwinder, x30 is that or the
	 * stub's own return point, perhaps signed. 8 bytes after either is the distance to the
	 * return address: the real one, or a zero that ends the backtrace.
	 */
	".macro cfi_push_place_of_return_address\n"
	"	.cfi_escape 0x8e, 0\n" /* breg30 */
	"	.cfi_escape 0x0e, 255, 255, 255, 255, 255, 255, 0, 0, 0x1a\n" /* const8u, and */
	"	.cfi_escape 0x12, 0x23, 8, 0x94, 4, 0x22\n" /* dup, plus_uconst, deref_size, plus */
	".endm\n"
	".globl stubs\n"
	".hidden stubs\n"
	".type stubs, %function\n"
	".balign 16\n"
	"stubs:\n"
	"	.cfi_startproc\n"
	"	.cfi_escape 0x10, 30, 18\n" /* expression for x30 */
	"	cfi_push_place_of_return_address\n"
	"	.cfi_escape 0x16, 31, 2, 0x8f, 0\n" /* val_expression for sp: breg31 */
	/*
	 * libgcc tells frames apart by their CFA, so this one's is sp + 1. But it takes the CFA
	 * for the signal frame if the return address is at sigreturn's "mov x8, 139": then sp.
	 */
	"	.cfi_escape 0x0f, 36\n" /* def_cfa_expression */
	"	cfi_push_place_of_return_address\n"
	"	.cfi_escape 0x06, 0x12, 0x30, 0x29, 0x28, 8, 0\n" /* deref, dup, lit0, eq, bra */
	"	.cfi_escape 0x94, 4, 0x0c, 0x68, 0x11, 0x80, 0xd2, 0x2e\n" /* deref_size, const4u, ne */
	"	.cfi_escape 0x8f, 0, 0x22\n" /* breg31, plus */
	".set stub, 0\n"
	".rept caller_count\n"
	"	hint #34\n" /* bti c */
	"	ldp x16, x17, [sp], 16\n"
	"	blr x30\n"
	"	adr x30, .\n" /* retaa leaves it signed */
	"	b patched_leave\n"
	"	.word callers + 16 * stub - (. - 8)\n"
	"	.set stub, stub + 1\n"
	".endr\n"
	"	.cfi_endproc\n"
	".size stubs, . - stubs\n"

	/*
	 * The trampoline of a function whose one instruction is "only". It has two instructions
	 * fewer than a real one, so that the program's own call and return are not subtracted.
	 */
	".macro patched_function only\n"
	"	stp x16, x17, [sp, -16]!\n"
	"	adr x16, 2f\n"
	"	b patched_enter\n"
	"	hint #34\n"
	"	ldp x16, x17, [sp], 16\n"
	"2:	hint #34\n" /* it takes the place of the jump back */
	"	\\only\n"
	"	.word 52\n"
	"	.skip 24\n"
	"	.quad 0x0180000000000000, 0, 0\n"
	".endm\n"

	/* Calls of nothing, with each kind of mark after each other kind. They stand for the program. */
	".globl empty_patched_calls, patched_enter\n"
	".hidden empty_patched_calls, patched_enter\n"
	".type empty_patched_calls, %function\n"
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

	/* The mark leaves x16 and x17 alone, and bit 0 of its x1 makes it save the rest if it needs them. */
	".type patched_enter, %function\n"
	"patched_enter:\n"
	"	.cfi_startproc\n"
	"	.cfi_undefined x30\n"
	"	hint #34\n"
	"	isb\n"
	"	save\n"
	"	stp x6, x16, [sp, 48]\n"
	"	ldur x0, [x16, 36]\n"
	"	adrp x3, callers\n"
	"	ubfx x2, x30, 2, " TEXT(CALLER_BITS) "\n"
	"	add x5, x3, x2, lsl 4\n"
	"	ldp x4, x17, [x5]\n"
	"	eor x4, x4, x30\n"
	"	cbnz x4, .Lsearch\n"
	/* 16 below the caller's stack pointer: within the function's frame, if it has one. */
	".Lmark:\n"
	"	add x1, sp, 64 + 1\n"
	"	bl mark_after_barrier\n"
	".Lgo_on:\n"
	"	restore\n"
	"	isb\n"
	"	br x17\n"

	".macro if_return_is_in from, to, label\n"
	"	adrp x5, \\from\n"
	"	add x5, x5, :lo12:\\from\n"
	"	adrp x4, \\to\n"
	"	add x4, x4, :lo12:\\to\n"
	"	sub x5, x30, x5\n"
	"	sub x4, x30, x4\n"
	"	bic x4, x4, x5\n"
	"	tbnz x4, 63, \\label\n"
	".endm\n"
	".Lsearch:\n"
	"	mov x6, 4096\n" /* places to try */
	"1:	add x5, x3, x2, lsl 4\n"
	"	ldp x4, x17, [x5]\n"
	"	cbz x4, .Lnew_caller\n"
	".Lcompare:\n"
	"	eor x4, x4, x30\n"
	"	cbz x4, .Lmark\n"
	"	add x2, x2, 67\n" /* not 1, as the calls of one function are neighbours */
	"	and x2, x2, caller_count - 1\n"
	"	sub x6, x6, 1\n"
	"	cbnz x6, 1b\n"
	".Lnew_caller:\n"
	"	if_return_is_in stubs, empty_patched_calls, .Ltail_call\n"
	"	if_return_is_in empty_patched_calls, patched_enter, 2f\n"
	"	if_return_is_in __ehdr_start, _etext, .Lunrecorded\n" /* the recorder's own call */
	"2:	cbz x6, .Lfull\n"
	"	add x5, x3, x2, lsl 4\n"
	"3:	ldxr x4, [x5]\n"
	"	cbnz x4, .Lcompare\n"
	"	stxr w4, x30, [x5]\n"
	"	cbnz w4, 3b\n"
	"	b .Lmark\n"
	".Lfull:\n"
	"	mov x0, " TEXT(EMLINK) "\n"
	"	str x30, [sp, 56]\n"
	"	bl count_lost_saving_registers\n"
	"	ldr x30, [sp, 56]\n"
	".Lunrecorded:\n"
	"	sub x17, x16, 8\n"
	"	str x30, [sp, 56]\n"
	"	b .Lgo_on\n"
	".Ltail_call:\n"
	"	sub x17, x16, 8\n"
	"	str x30, [sp, 56]\n"
	"	orr x0, x0, 1 << 54\n"
	"	b .Lmark\n"
	".size patched_enter, . - patched_enter\n"

	".type patched_leave, %function\n"
	"patched_leave:\n"
	"	isb\n"
	"	save\n"
	"	ldr w1, [x30, 8]\n"
	"	ldr x1, [x30, x1]\n"
	"	stp x6, x1, [sp, 48]\n"
	"	mov x0, 0x0280000000000000\n"
	"	add x1, sp, 48 + 1\n"
	"	bl mark_after_barrier\n"
	"	restore\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size patched_leave, . - patched_leave\n"
	".popsection");
/* clang-format on */

/* Signatures take the bits above an address. The unwinder's rule for the stubs knows 48 or more. */
bool patched_calls_can_unwind(void)
{
	register uint64_t x30 __asm__("x30") = UINT64_C(1) << (ADDRESS_BITS - 1);

	__asm__("hint #7" : "+r"(x30)); /* xpaclri */
	return x30;
}

/* It touches the stubs too, as a page fault later would be charged to the program. */
void patched_calls_prepare(void)
{
	if (__atomic_load_n(&callers[(1 << CALLER_BITS) - 1].stub, __ATOMIC_ACQUIRE))
		return;
	for (size_t i = 0; i < sizeof(callers) / sizeof(*callers); i++) {
		__atomic_store_n(&callers[i].stub, stubs + i * STUB_BYTES, __ATOMIC_RELEASE);
		(void)*(const volatile char *)callers[i].stub;
	}
}

#endif
