// SPDX-License-Identifier: MIT
/*
 * Wrappers for the ways to leave functions without returning: C++ exceptions and longjmp(). Each
 * records the stack pointer at which the program continues, so that the reader can end the calls
 * below it.
 */
#include "marks.h"

#include <dlfcn.h>
#include <setjmp.h>

#include "next.h"

EXPORTED void *on_catch(void *exception) __asm__("__cxa_begin_catch");

/*
 * Looks a symbol up in the caller's own object and its dependencies. A plug-in's C++ runtime is not
 * in the global scope, and different plug-ins may use different runtimes.
 */
static void *symbol_seen_by(const void *caller, const char *name)
{
	void *object = NULL, *symbol;
	Dl_info info;

	if (!dladdr(caller, &info) || !(object = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
		abort();
	symbol = dlsym(object, name);
	dlclose(object);
	return symbol;
}

/* clang calls no exit hook for the functions that an exception leaves, so record the catch. */
void *on_catch(void *exception)
{
	static void *global;
	void *real = __atomic_load_n(&global, __ATOMIC_RELAXED);

	mark_if_open(event_head(EVENT_UNWIND, (uintptr_t)__builtin_return_address(0)),
		     CALLERS_STACK());
	if (!real) {
		stream_mute();
		real = dlsym(RTLD_NEXT, "__cxa_begin_catch");
		__atomic_store_n(&global, real, __ATOMIC_RELAXED);
		real = real ?: symbol_seen_by(__builtin_return_address(0), "__cxa_begin_catch");
		stream_unmute();
	}
	return ((void *(*)(void *))real)(exception);
}

#if defined(__GLIBC__) && (PMCYC_HAVE_COUNTER || defined(__x86_64__))

static uintptr_t guard;

/* In a jmp_buf, glibc stores the stack pointer XORed with a secret, and on x86 also rotated. */
static uintptr_t saved_stack(const struct __jmp_buf_tag *target)
{
	const uintptr_t word = (uintptr_t)target->__jmpbuf[PMCYC_HAVE_COUNTER ? 13 : 6];

	return (PMCYC_HAVE_COUNTER ? word : word >> 17 | word << 47) ^ guard;
}

__attribute__((noinline)) static uintptr_t stack_here(void)
{
	__asm__ volatile("");
	return CALLERS_STACK();
}

__attribute__((constructor)) static void find_secret(void)
{
	jmp_buf known;

	stream_mute();
	if (!_setjmp(known))
		guard ^= saved_stack(known) ^ stack_here();
	stream_unmute();
}

#define WRAP_JUMP(which, symbol)                                                             \
	EXPORTED void jump_##which(struct __jmp_buf_tag *target, int value) __asm__(symbol); \
	void jump_##which(struct __jmp_buf_tag *target, int value)                           \
	{                                                                                    \
		if (!guard)                                                                  \
			find_secret();                                                       \
		mark_if_open(event_head(EVENT_UNWIND, UNWIND_BY_JUMP), saved_stack(target)); \
		NEXT(which, jump_##which)(target, value);                                    \
	}

WRAP_JUMP(NEXT_LONGJMP, "longjmp")
WRAP_JUMP(NEXT_BSD_LONGJMP, "_longjmp")
WRAP_JUMP(NEXT_SIGLONGJMP, "siglongjmp")
WRAP_JUMP(NEXT_CHECKED_LONGJMP, "__longjmp_chk")

#endif
