// SPDX-License-Identifier: MIT
/* The ways to leave functions without returning. Each tells the reader where the stack ends up. */
#include "stream.h"

#include <dlfcn.h>
#include <setjmp.h>

EXPORTED void *on_catch(void *exception) __asm__("__cxa_begin_catch");

/* A plug-in's C++ library is not in the global scope, and each may have another. */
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

/* clang calls no hook for the functions that an exception leaves. */
void *on_catch(void *exception)
{
	static void *global;
	void *real = __atomic_load_n(&global, __ATOMIC_RELAXED);

	if (self->id)
		mark(event_head(EVENT_UNWIND, (uintptr_t)__builtin_return_address(0)),
		     CALLERS_STACK());
	if (!real) {
		real = dlsym(RTLD_NEXT, "__cxa_begin_catch");
		__atomic_store_n(&global, real, __ATOMIC_RELAXED);
	}
	real = real ?: symbol_seen_by(__builtin_return_address(0), "__cxa_begin_catch");
	return ((void *(*)(void *))real)(exception);
}

#if defined(__GLIBC__) && (PMCYC_HAVE_COUNTER || defined(__x86_64__))

static const char *const jump_names[] = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" };
static void *jumps[4];
static uintptr_t guard;

/* glibc keeps the stack pointer xored with a secret, and on x86 rotated too. */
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

/* Early, because dlsym() is not safe in a signal handler, and jumping out of one is common. */
__attribute__((constructor)) static void prepare_jumps(void)
{
	jmp_buf known;

	if (!_setjmp(known))
		guard ^= saved_stack(known) ^ stack_here();
	for (size_t i = 0; i < sizeof(jumps) / sizeof(jumps[0]); i++)
		jumps[i] = dlsym(RTLD_NEXT, jump_names[i]);
}

#define WRAP_JUMP(number, symbol)                                                             \
	EXPORTED void jump_##number(struct __jmp_buf_tag *target, int value) __asm__(symbol); \
	void jump_##number(struct __jmp_buf_tag *target, int value)                           \
	{                                                                                     \
		if (!jumps[number])                                                           \
			prepare_jumps();                                                      \
		if (self->id)                                                                 \
			mark(event_head(EVENT_UNWIND, UNWIND_BY_JUMP), saved_stack(target));  \
		((void (*)(struct __jmp_buf_tag *, int))jumps[number])(target, value);        \
	}

WRAP_JUMP(0, "longjmp")
WRAP_JUMP(1, "_longjmp")
WRAP_JUMP(2, "siglongjmp")
WRAP_JUMP(3, "__longjmp_chk")

#endif
