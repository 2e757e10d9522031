// SPDX-License-Identifier: MIT
/*
 * Records calls of an empty function, to measure the overhead. This file is separate from hooks.c
 * so that the compiler cannot inline the hooks.
 */
#include "marks.h"
#include "stubs.h"

/* These calls of the hooks go through the procedure linkage table, as a program's calls do. */
EXPORTED void entry_from_afar(void *function, void *site) __asm__("__cyg_profile_func_enter");
EXPORTED void return_from_afar(void *function, void *site) __asm__("__cyg_profile_func_exit");

/* This is not static, because empty_patched_calls() calls it too. */
void empty_function(void);

__attribute__((noinline)) void empty_function(void)
{
	entry_from_afar((void *)empty_function, __builtin_return_address(0));
	return_from_afar((void *)empty_function, __builtin_return_address(0));
}

void record_empty_calls(void)
{
	for (int i = 0; i < EMPTY_CALLS; i++)
		empty_function();
#if PMCYC_HAVE_COUNTER
	for (int i = 0; stubs_are_ready && i < EMPTY_CALLS / 2; i++)
		empty_patched_calls();
#endif
}
