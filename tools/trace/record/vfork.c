// SPDX-License-Identifier: MIT
/*
 * A child of vfork() has its parent's memory, and so its stream, but neither its
 * counters nor its rseq. Its marks are left out. It returns through its parent's
 * stack, so the wrapper keeps nothing there.
 */
#include "stream.h"

#include <dlfcn.h>

#if PMCYC_HAVE_COUNTER || (defined(__x86_64__) && defined(__LP64__))

static PER_THREAD struct stream *parents_stream;
static PER_THREAD void *return_address;

void *before_vfork(void *caller);
void *after_vfork(int result);

/* Returns the real vfork(). */
__attribute__((used)) void *before_vfork(void *caller)
{
	static void *real;

	if (self->id)
		mark(event_head(EVENT_SKIP, 0), 0);
	real = real ?: dlsym(RTLD_NEXT, "vfork");
	if (self->id)
		mark(event_head(EVENT_READY, 0), 0);
	return_address = caller;
	parents_stream = self;
	self = quick_stream = &ignored_stream;
	return real;
}

/* Returns where to go on. */
__attribute__((used)) void *after_vfork(int result)
{
	if (result)
		self = quick_stream = parents_stream;
	return return_address;
}

/* clang-format off */
__asm__(".pushsection .text\n"
	".globl vfork\n"
	".type vfork, %function\n"
	".balign 16\n"
	"vfork:\n"
#if PMCYC_HAVE_COUNTER
	"	hint #34\n" /* bti c */
	"	mov x0, x30\n"
	"	bl before_vfork\n"
	"	blr x0\n"
	"	hint #36\n" /* bti j: the child of glibc 2.41 comes back with "br" */
	"	str x0, [sp, -16]!\n"
	"	bl after_vfork\n"
	"	mov x30, x0\n"
	"	ldr x0, [sp], 16\n"
#else
	"	endbr64\n"
	"	pop %rdi\n"
	"	call before_vfork\n"
	"	call *%rax\n"
	"	push %rax\n"
	"	push %rax\n"
	"	mov %eax, %edi\n"
	"	call after_vfork\n"
	"	mov %rax, 8(%rsp)\n"
	"	pop %rax\n"
#endif
	"	ret\n"
	".size vfork, . - vfork\n"
	".popsection");
/* clang-format on */

#endif
