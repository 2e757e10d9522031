/* SPDX-License-Identifier: MIT */
/*
 * Private: the compiler and the system. Strict C99 hides most of POSIX, and a
 * header cannot set feature macros after the user's first #include, so the few
 * functions needed are declared here under names of our own.
 */
#ifndef PMCYC_SYS_H
#define PMCYC_SYS_H

#ifndef __linux__
#error "pmcyc needs Linux"
#endif

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Inlined at any optimisation level, or never: a span's overhead must not vary. */
#define PMCYC_INLINE_ static inline __attribute__((always_inline))
#define PMCYC_OUTLINE_ static __attribute__((noinline, unused))
#define PMCYC_LIKELY_(condition) __builtin_expect(!!(condition), 1)

#if defined(__aarch64__) && defined(__LP64__)
#define PMCYC_HAVE_COUNTER 1
#else
#define PMCYC_HAVE_COUNTER 0
#endif

enum {
	PMCYC_CLOCK_MONOTONIC_ = 1,
	PMCYC_CLOCK_RAW_ = 4,
	PMCYC_AT_FDCWD_ = -100,
	PMCYC_O_CLOEXEC_ = 02000000,
	PMCYC_RUSAGE_THREAD_ = 1
};

/* What the symbol clock_gettime takes, whatever _TIME_BITS says. */
struct pmcyc_timespec_ {
#if defined(__x86_64__) || defined(__riscv)
	int64_t sec, nsec;
#else
	long sec, nsec;
#endif
};

extern long pmcyc_syscall_(long number, ...) __asm__("syscall");
extern int pmcyc_clock_gettime_(int id, struct pmcyc_timespec_ *now) __asm__("clock_gettime");

/* A system call that returns its result or -errno, and leaves errno alone. */
static inline long pmcyc_sys_(long number, long a, long b, long c, long d, long e)
{
	const int saved = errno;
	long result = pmcyc_syscall_(number, a, b, c, d, e, 0L);

	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

static inline int pmcyc_open_file_(int folder, const char *path)
{
	return (int)pmcyc_sys_(SYS_openat, folder, (long)path, PMCYC_O_CLOEXEC_, 0, 0);
}

static inline void pmcyc_close_file_(int fd)
{
	pmcyc_sys_(SYS_close, fd, 0, 0, 0, 0);
}

static inline uint64_t pmcyc_kernel_ns_(int id)
{
	struct pmcyc_timespec_ now = { 0, 0 };

	pmcyc_clock_gettime_(id, &now);
	return (uint64_t)now.sec * 1000000000U + (uint64_t)now.nsec;
}

/* How often this thread has left a CPU, willingly or not. */
static inline uint32_t pmcyc_switches_(void)
{
#ifdef __x86_64__
	int64_t usage[18] = { 0 };
#else
	long usage[18] = { 0 };
#endif

	/* The kernel's struct rusage ends with ru_nvcsw and ru_nivcsw. */
	pmcyc_sys_(SYS_getrusage, PMCYC_RUSAGE_THREAD_, (long)usage, 0, 0, 0);
	return (uint32_t)(usage[16] + usage[17]);
}

#endif
