// SPDX-License-Identifier: MIT
/*
 * A child of vfork() shares its parent's memory, and therefore the parent's stream, but has neither
 * the parent's counters nor its rseq area. The wrapper forces the next mark onto the slow path,
 * which drops the mark if it comes from the child.
 *
 * The child returns on its parent's stack, and would overwrite anything that the wrapper kept
 * there. So the wrapper jumps to the real vfork() instead of calling it.
 */
#include "next.h"

#include "stream.h"

#if PMCYC_HAVE_COUNTER || (defined(__x86_64__) && defined(__LP64__))

void *before_vfork(void);

/* Returns the real vfork(). */
__attribute__((used)) void *before_vfork(void)
{
	void *real = next_function(NEXT_VFORK);

	stream_lend();
	return real;
}

/* clang-format off */
__asm__(".pushsection .text\n"
	".globl vfork\n"
	".type vfork, %function\n"
	".balign 16\n"
	"vfork:\n"
#if PMCYC_HAVE_COUNTER
	"	hint #34\n" /* bti c */
	"	str x30, [sp, -16]!\n"
	"	bl before_vfork\n"
	"	ldr x30, [sp], 16\n"
	"	mov x16, x0\n"
	"	br x16\n"
#else
	"	endbr64\n"
	"	push %rax\n"
	"	call before_vfork\n"
	"	pop %rdi\n"
	"	jmp *%rax\n"
#endif
	".size vfork, . - vfork\n"
	".popsection");
/* clang-format on */

#endif
