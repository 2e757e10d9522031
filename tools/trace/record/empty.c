// SPDX-License-Identifier: MIT
/* Calls of a function that does nothing. Apart from the hooks, so that they are not inlined. */
#include "patched_calls.h"
#include "stream.h"

#define EMPTY_CALLS 24

/* They go through the procedure linkage table, as a program's calls do. */
EXPORTED void entry_from_afar(void *function, void *site) __asm__("__cyg_profile_func_enter");
EXPORTED void return_from_afar(void *function, void *site) __asm__("__cyg_profile_func_exit");

/* patched_calls.c has the second, which calls the first. */
void empty_function(void);
void empty_patched_calls(void);

__attribute__((noinline)) void empty_function(void)
{
	entry_from_afar((void *)empty_function, __builtin_return_address(0));
	return_from_afar((void *)empty_function, __builtin_return_address(0));
}

void record_empty_calls(void)
{
#if PMCYC_HAVE_COUNTER
	const bool patched = trace->patching;

	if (patched)
		patched_calls_prepare();
#endif
	for (int i = 0; i < EMPTY_CALLS; i++)
		empty_function();
#if PMCYC_HAVE_COUNTER
	for (int i = 0; patched && i < EMPTY_CALLS / 2; i++)
		empty_patched_calls();
#endif
}
