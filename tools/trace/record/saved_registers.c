// SPDX-License-Identifier: MIT
/* Calling the recorder's C code from a patched function, whose registers must all survive. */
#include <errno.h>
#include <sys/auxv.h>

#include "patched_calls.h"
#include "stream.h"

#if PMCYC_HAVE_COUNTER

/* From Linux 5.19. */
#ifndef HWCAP2_SME
#define HWCAP2_SME (1 << 23)
#endif

__attribute__((used)) bool must_save_sve, has_sme;

/* A thread that touches SVE makes its system calls dearer, so that is done only where it may matter. */
void choose_saved_registers(bool sve)
{
	must_save_sve |= sve && getauxval(AT_HWCAP) & HWCAP_SVE;
	has_sme = getauxval(AT_HWCAP2) & HWCAP2_SME;
}

_Static_assert(EDOM == 33, "the number below");

/*
 * mark_saving_registers calls the function in x6. Its callers have saved x0 to x6.
 * A system call clears the upper part of SVE's registers.
 */
/* clang-format off */
__asm__(".pushsection .text\n"
	".arch_extension sve\n"
	".macro open_frame\n"
	"	stp x29, x30, [sp, -144]!\n"
	"	mov x29, sp\n"
	"	stp x10, x11, [sp, 16]\n"
	"	stp x12, x13, [sp, 32]\n"
	"	stp x14, x15, [sp, 48]\n"
	"	stp x16, x17, [sp, 64]\n"
	"	stp x18, x7, [sp, 80]\n"
	"	stp x8, x9, [sp, 112]\n"
	"	mrs x9, nzcv\n"
	"	str x9, [sp, 128]\n"
	".endm\n"
	".macro each_vector do\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	\\do z\\n, [sp, \\n, mul vl]\n"
	"	.endr\n"
	".endm\n"
	".macro each_predicate do\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"	\\do p\\n, [x9, \\n, mul vl]\n"
	"	.endr\n"
	".endm\n"
	".macro each_four do\n"
	"	mov x9, sp\n"
	"	.irp four, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d\n"
	"	\\do {\\four}, [x9], 64\n"
	"	.endr\n"
	".endm\n"
	/* The program may have chosen a rounding mode, and may read the flags of exceptions. */
	".macro call_mark\n"
	"	mrs x9, fpsr\n"
	"	mrs x10, fpcr\n"
	"	stp x9, x10, [x29, 96]\n"
	"	cbz x10, 8f\n"
	"	msr fpcr, xzr\n"
	"8:	and x1, x1, -2\n"
	"	blr x6\n"
	"	ldp x9, x10, [x29, 96]\n"
	"	msr fpsr, x9\n"
	"	cbz x10, 9f\n"
	"	msr fpcr, x10\n"
	"9:\n"
	".endm\n"

	".globl mark_saving_registers, count_lost_saving_registers\n"
	".hidden mark_saving_registers, count_lost_saving_registers\n"
	".type mark_saving_registers, %function\n"
	".balign 16\n"
	"mark_saving_registers:\n"
	"	.cfi_startproc\n"
	"	.cfi_undefined x30\n"
	"	adrp x2, has_sme\n"
	"	ldrb w2, [x2, :lo12:has_sme]\n"
	"	cbz w2, 1f\n"
	"	mrs x2, s3_3_c4_c2_2\n" /* SVCR: a system call would end streaming mode */
	"	tbnz x2, 0, .Lstreaming\n"
	"1:	open_frame\n"
	"	adrp x9, must_save_sve\n"
	"	ldrb w9, [x9, :lo12:must_save_sve]\n"
	"	cbnz w9, .Lwith_sve\n"
	"	sub sp, sp, 512\n"
	"	each_four st1\n"
	"	call_mark\n"
	"	each_four ld1\n"
	".Lclose_frame:\n"
	"	mov sp, x29\n"
	"	ldr x9, [sp, 128]\n"
	"	msr nzcv, x9\n"
	"	ldp x8, x9, [sp, 112]\n"
	"	ldp x18, x7, [sp, 80]\n"
	"	ldp x16, x17, [sp, 64]\n"
	"	ldp x14, x15, [sp, 48]\n"
	"	ldp x12, x13, [sp, 32]\n"
	"	ldp x10, x11, [sp, 16]\n"
	"	ldp x29, x30, [sp], 144\n"
	"	ret\n"

	".Lwith_sve:\n"
	"	addvl sp, sp, -3\n"
	"	mov x9, sp\n"
	"	each_predicate str\n"
	"	rdffr p0.b\n"
	"	str p0, [x9, 16, mul vl]\n"
	"	addvl sp, sp, -32\n"
	"	each_vector str\n"
	"	call_mark\n"
	"	each_vector ldr\n"
	"	addvl x9, x29, -3\n"
	"	ldr p0, [x9, 16, mul vl]\n"
	"	wrffr p0.b\n"
	"	each_predicate ldr\n"
	"	b .Lclose_frame\n"

	".Lstreaming:\n"
	"	mov x0, 33\n"
	/* That function is a few integer instructions. */
	"count_lost_saving_registers:\n"
	"	open_frame\n"
	"	bl process_count_lost\n"
	"	b .Lclose_frame\n"
	"	.cfi_endproc\n"
	".size mark_saving_registers, . - mark_saving_registers\n"
	".popsection");
/* clang-format on */

#endif
