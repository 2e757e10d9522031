/* SPDX-License-Identifier: MIT */
/*
 * Helpers that let the recorder work without the C library. A mark can run inside any C library
 * function, and any of those functions may have been patched or replaced. A mark must also preserve
 * errno and the vector registers.
 *
 * Every file of the recorder includes this header first.
 */
#ifndef RECORDER_BARE_H
#define RECORDER_BARE_H

#define PMCYC_WITHOUT_LIBC_
#include <pmcyc/impl/tap.h>
#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

/* The stack pointer of whoever called this function. */
#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())

/* Returns the result, or -errno. */
long system_call(long number, long a, long b, long c, long d, long e, long f);

/*
 * Blocks all signals except those that faults raise, such as SIGSEGV for a stack overflow. Returns
 * the previous mask, for restore_signals().
 */
uint64_t block_signals(void);
void restore_signals(uint64_t mask);

/* Maps private anonymous memory, at "wish" if that address is free. Returns null on failure. */
void *map_memory(uintptr_t wish, size_t size);

/*
 * Maps a file with MAP_SHARED. If "address" is not 0, the new mapping replaces whatever is there.
 * Returns null on failure.
 */
void *map_file(uintptr_t address, size_t size, int fd);

/* Replaces a page that a tap has mapped (see pmcyc/impl/tap.h) with a read-only page of zeros. */
void replace_by_zeros(uintptr_t page);

/*
 * Calls a C library function. This call is not recorded, but the calls that the function makes in
 * turn are.
 */
long call_libc(void *function, long a, long b, long c);

/* Reads one of clock_gettime()'s clocks, in ns. */
static inline uint64_t kernel_ns(int clock)
{
	return pmcyc_kernel_ns_(clock);
}

/* Call it once, before anything is patched. */
void bare_init(void);

/*
 * Makes the recorder save the SVE registers around its system calls, which would clear them. Call
 * it before patching code that uses SVE.
 */
void bare_keep_sve(void);

/* Whether the thread is in SME's streaming mode, which a system call would end. */
bool in_streaming_mode(void);

/*
 * Copies a string, truncated so that it fits before "end". Returns the address of the copy's null
 * byte.
 */
char *text_copy(char *to, const char *end, const char *from);
size_t text_length(const char *text, size_t most);

/* Returns what follows the prefix, or null if the text does not begin with it. */
const char *text_after(const char *text, const char *prefix);
bool text_equals(const char *text, const char *other);

static inline void *pointer_to(uintptr_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#endif
