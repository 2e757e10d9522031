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
#include <unistd.h>

#include "stream.h"
#include "trace/patch/arm64.h"

#if PMCYC_HAVE_COUNTER

#define TEXT(macro) QUOTED(macro)
#define QUOTED(text) #text

#define CALLER_BITS 16
#define STUB_BYTES 24
#define ADDRESS_BITS 48

/* A hash table of return addresses. Entries are never removed. */
__attribute__((used)) uint64_t callers[1 << CALLER_BITS];

extern const char stubs[] __attribute__((visibility("hidden")));

_Static_assert(offsetof(struct trampoline, head) - 4 * TRAMPOLINE_BODY == 36, "the offset below");
_Static_assert(EVENT_ENTER == 1 && EVENT_EXIT == 2 && MARK_PATCHED == UINT64_C(1) << 55 &&
		       MARK_TAIL_CALL == UINT64_C(1) << 54,
	       "the heads below");

/* clang-format off */
__asm__(".pushsection .text\n"
	".set caller_count, 1 << " TEXT(CALLER_BITS) "\n"
	".hidden __ehdr_start, _etext\n"
	".set stub_size, " TEXT(STUB_BYTES) "\n"

	/* What mark() may change. */
	".macro save\n"
	"	stp x0, x1, [sp, -96]!\n"
	"	stp x2, x3, [sp, 16]\n"
	"	stp x4, x5, [sp, 32]\n"
	"	stp x6, x7, [sp, 48]\n"
	"	stp x8, x9, [sp, 64]\n"
	"	mrs x0, nzcv\n"
	".endm\n"
	".macro restore\n"
	"	ldp x0, x30, [sp, 80]\n"
	"	msr nzcv, x0\n"
	"	ldp x8, x9, [sp, 64]\n"
	"	ldp x6, x7, [sp, 48]\n"
	"	ldp x4, x5, [sp, 32]\n"
	"	ldp x2, x3, [sp, 16]\n"
	"	ldp x0, x1, [sp], 96\n"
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
	".balign 4096\n"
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
	"	.word callers + 8 * stub - (. - 8)\n"
	"	.set stub, stub + 1\n"
	".endr\n"
	"	.cfi_endproc\n"
	".size stubs, . - stubs\n"

	/* A function whose trampoline follows it, and whose one instruction is "only". */
	".macro patched_function only\n"
	"	b 1f\n"
	"1:	stp x16, x17, [sp, -16]!\n"
	"	adr x16, 2f\n"
	"	adr x17, patched_enter\n"
	"	br x17\n"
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

	/* mark() leaves x16 and x17 alone, and bit 0 of its x1 makes it save the rest if it needs them. */
	".type patched_enter, %function\n"
	"patched_enter:\n"
	"	.cfi_startproc\n"
	"	.cfi_undefined x30\n"
	"	hint #34\n"
	"	save\n"
	"	stp x0, x16, [sp, 80]\n"
	"	adrp x2, :gottprel:inside_guard\n"
	"	ldr x2, [x2, :gottprel_lo12:inside_guard]\n"
	"	mrs x3, tpidr_el0\n"
	"	ldrb w2, [x3, x2]\n"
	"	cbnz w2, .Lunrecorded\n"
	"	ldur x0, [x16, 36]\n"
	"	adrp x6, stubs\n"
	"	adrp x3, callers\n"
	"	add x3, x3, :lo12:callers\n"
	"	ubfx x2, x30, 2, " TEXT(CALLER_BITS) "\n"
	"	ldr x4, [x3, x2, lsl 3]\n"
	"	cmp x4, x30\n"
	"	b.ne .Lsearch\n"
	".Lfound:\n"
	"	mov x4, stub_size\n"
	"	madd x17, x2, x4, x6\n"
	/* 16 below the caller's stack pointer: within the function's frame, if it has one. */
	".Lmark:\n"
	"	add x1, sp, 96 + 1\n"
	"	bl mark\n"
	"	restore\n"
	"	br x17\n"

	".Lsearch:\n"
	"	sub x5, x30, x6\n"
	"	cmp x5, caller_count * stub_size\n"
	"	b.lo .Ltail_call\n"
	"	adr x5, patched_enter\n"
	"	cmp x30, x6\n"
	"	ccmp x30, x5, 2, hs\n"
	"	b.lo 1f\n" /* one of the empty calls */
	"	adrp x5, __ehdr_start\n"
	"	adrp x7, _etext\n"
	"	add x7, x7, :lo12:_etext\n"
	"	cmp x30, x5\n"
	"	ccmp x30, x7, 2, hs\n"
	"	b.lo .Lunrecorded\n" /* the recorder's own call */
	"1:	mov x7, 4096\n" /* places to try */
	"2:	add x5, x3, x2, lsl 3\n"
	"	ldr x4, [x5]\n"
	"	cbnz x4, 4f\n"
	"3:	ldxr x4, [x5]\n"
	"	cbnz x4, 4f\n"
	"	stxr w4, x30, [x5]\n"
	"	cbnz w4, 3b\n"
	"	b .Lfound\n"
	"4:	cmp x4, x30\n"
	"	b.eq .Lfound\n"
	"	add x2, x2, 67\n" /* not 1, as the calls of one function are neighbours */
	"	and x2, x2, caller_count - 1\n"
	"	subs x7, x7, 1\n"
	"	b.ne 2b\n"
	"	mov x0, " TEXT(EMLINK) "\n"
	"	str x30, [sp, 88]\n"
	"	bl count_lost_saving_registers\n"
	"	ldr x30, [sp, 88]\n"
	".Lunrecorded:\n"
	"	sub x17, x16, 8\n"
	"	str x30, [sp, 88]\n"
	"	restore\n"
	"	br x17\n"
	".Ltail_call:\n"
	"	sub x17, x16, 8\n"
	"	str x30, [sp, 88]\n"
	"	orr x0, x0, 1 << 54\n"
	"	b .Lmark\n"
	".size patched_enter, . - patched_enter\n"

	".type patched_leave, %function\n"
	"patched_leave:\n"
	"	save\n"
	"	ldr w1, [x30, 8]\n"
	"	ldr x1, [x30, x1]\n"
	"	stp x0, x1, [sp, 80]\n"
	"	mov x0, 0x0280000000000000\n"
	"	add x1, sp, 80 + 1\n"
	"	bl mark\n"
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

/* A page fault later would be charged to the program. */
void patched_calls_prepare(void)
{
	static bool done;
	const size_t page = (size_t)getpagesize();

	for (size_t i = 0; !done && i < sizeof(callers) / sizeof(*callers); i += page / 32) {
		__atomic_fetch_or(&callers[i], 0, __ATOMIC_RELAXED);
		(void)((const volatile char *)stubs)[i * STUB_BYTES];
	}
	done = true;
}

#endif
