/* SPDX-License-Identifier: MIT */
/* The way into and out of a patched function. ARM64 only. */
#ifndef RECORDER_STUBS_H
#define RECORDER_STUBS_H

#include "bare.h"

/*
 * A watcher runs before a patched function, and gets that function's return address and stack
 * pointer. It returns the return address that the function is to use.
 */
typedef uintptr_t watcher(uintptr_t address, uintptr_t stack);

#if PMCYC_HAVE_COUNTER

/*
 * The two targets of a trampoline. patched_enter records the call. call_watcher calls the watcher
 * whose address is in the trampoline's "head", and then runs the function.
 */
extern const char patched_enter[] HIDDEN, call_watcher[] HIDDEN;

/*
 * The watcher for functions that must see their real caller. If the return address is in a stub, it
 * records the end of the open call. It returns the real return address.
 */
uintptr_t real_return_address(uintptr_t address, uintptr_t stack);

/*
 * The watcher for a __cxa_begin_catch() that the recorder cannot wrap, as when it is linked
 * statically.
 */
uintptr_t on_static_catch(uintptr_t address, uintptr_t stack);

/* False if stubs_init() has failed, so that nothing may be patched. */
extern bool stubs_are_ready HIDDEN;

/* Call it once, before patching. */
void stubs_init(void);

/*
 * Makes empty patched calls for measuring the overhead, arranged so that each kind of mark follows
 * each other kind. It calls empty_function() too.
 */
void empty_patched_calls(void);

#else

static inline void stubs_init(void)
{
}

#endif

#endif
