/* SPDX-License-Identifier: MIT */
/*
 * Calls into the C library and the kernel. Strict C99 hides most of POSIX, and a
 * header cannot set feature macros after the user's first #include, so the few
 * functions needed are declared here under names of our own.
 */
#ifndef PMCYC_IMPL_SYSTEM_H
#define PMCYC_IMPL_SYSTEM_H

#ifndef __linux__
#error "pmcyc needs Linux"
#endif

#include <sys/mman.h>
#include <sys/syscall.h>

#include "base.h"

enum {
	PMCYC_CLOCK_REALTIME_ = 0,
	PMCYC_CLOCK_MONOTONIC_ = 1,
	PMCYC_CLOCK_RAW_ = 4,
	PMCYC_CLOCK_BOOTTIME_ = 7,
	PMCYC_AT_FDCWD_ = -100,
	PMCYC_O_CLOEXEC_ = 02000000,
	PMCYC_RUSAGE_THREAD_ = 1,
	PMCYC_MADV_WIPEONFORK_ = 18,
	PMCYC_MAP_ANONYMOUS_ = 0x20,
	PMCYC_MAP_SIZE_ = 4096, /* the kernel rounds it up to a page */
	PMCYC_RUSAGE_WORDS_ = 18 /* struct rusage, which ends with ru_nvcsw and ru_nivcsw */
};

/* The struct timespec that the symbol clock_gettime takes, regardless of _TIME_BITS. */
struct pmcyc_timespec_ {
#if defined(__x86_64__) || defined(__riscv)
	int64_t sec, nsec;
#else
	long sec, nsec;
#endif
};

extern long pmcyc_syscall_(long number, ...) __asm__("syscall");
extern int pmcyc_clock_gettime_(int id, struct pmcyc_timespec_ *now) __asm__("clock_gettime");

#ifdef PMCYC_WITHOUT_LIBC_
/* The file that includes this header defines these four functions, as described below. */
long pmcyc_sys_(long number, long a, long b, long c, long d, long e);
uint64_t pmcyc_kernel_ns_(int id);
void *pmcyc_map_(int fd, long offset);
void pmcyc_unmap_(const void *page);
#else
/* A system call that returns its result or -errno, and leaves errno alone. */
PMCYC_OUTLINE_ long pmcyc_sys_(long number, long a, long b, long c, long d, long e)
{
	const int saved = errno;
	long result = pmcyc_syscall_(number, a, b, c, d, e, 0L);

	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

static inline uint64_t pmcyc_kernel_ns_(int id)
{
	struct pmcyc_timespec_ now = { 0, 0 };

	pmcyc_clock_gettime_(id, &now);
	return (uint64_t)now.sec * 1000000000U + (uint64_t)now.nsec;
}

/*
 * Maps one page of fd for reading, or an anonymous page if fd is -1. Returns null on failure. This
 * function and pmcyc_unmap_() go through the C library, so that a sanitizer knows when an address
 * is reused.
 */
PMCYC_OUTLINE_ void *pmcyc_map_(int fd, long offset)
{
	const int saved = errno;
	void *page = mmap(NULL, PMCYC_MAP_SIZE_, fd < 0 ? PROT_READ | PROT_WRITE : PROT_READ,
			  fd < 0 ? MAP_PRIVATE | PMCYC_MAP_ANONYMOUS_ : MAP_SHARED, fd, offset);

	errno = saved;
	return page == MAP_FAILED ? NULL : page;
}

PMCYC_OUTLINE_ void pmcyc_unmap_(const void *page)
{
	const int saved = errno;

	if (page) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		munmap((void *)(uintptr_t)page, PMCYC_MAP_SIZE_);
	errno = saved;
}
#endif

static inline int pmcyc_open_file_(int folder, const char *path)
{
	return (int)pmcyc_sys_(SYS_openat, folder, (long)path, PMCYC_O_CLOEXEC_, 0, 0);
}

static inline void pmcyc_close_file_(int fd)
{
	pmcyc_sys_(SYS_close, fd, 0, 0, 0, 0);
}

/* The thread's count of context switches, voluntary or not; or -1 if getrusage() fails. */
PMCYC_OUTLINE_ int64_t pmcyc_count_switches_(void)
{
#ifdef __x86_64__
	int64_t usage[PMCYC_RUSAGE_WORDS_] = { 0 };
#else
	long usage[PMCYC_RUSAGE_WORDS_] = { 0 };
#endif

	if (pmcyc_sys_(SYS_getrusage, PMCYC_RUSAGE_THREAD_, (long)usage, 0, 0, 0))
		return -1;
	return (uint32_t)(usage[PMCYC_RUSAGE_WORDS_ - 2] + usage[PMCYC_RUSAGE_WORDS_ - 1]);
}

PMCYC_OUTLINE_ uint64_t pmcyc_kernel_now_(void)
{
	return pmcyc_kernel_ns_(PMCYC_CLOCK_MONOTONIC_);
}

PMCYC_OUTLINE_ uint64_t pmcyc_ns_since_boot_(void)
{
	return pmcyc_kernel_ns_(PMCYC_CLOCK_BOOTTIME_);
}

#endif
