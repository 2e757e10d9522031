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

#include <sys/syscall.h>

enum {
	PMCYC_CLOCK_REALTIME_ = 0,
	PMCYC_CLOCK_MONOTONIC_ = 1,
	PMCYC_CLOCK_RAW_ = 4,
	PMCYC_CLOCK_BOOTTIME_ = 7,
	PMCYC_AT_FDCWD_ = -100,
	PMCYC_O_CLOEXEC_ = 02000000,
	PMCYC_RUSAGE_THREAD_ = 1,
	PMCYC_MADV_WIPEONFORK_ = 18,
	PMCYC_PROT_READ_ = 1,
	PMCYC_PROT_WRITE_ = 2,
	PMCYC_MAP_SHARED_ = 1,
	PMCYC_MAP_PRIVATE_ANONYMOUS_ = 0x22,
	PMCYC_MAP_SIZE_ = 4096, /* the kernel rounds it up to a page */
	PMCYC_RUSAGE_WORDS_ = 18 /* struct rusage, which ends with ru_nvcsw and ru_nivcsw */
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

/* Whether a file of sysfs or procfs holds 1. */
static inline int pmcyc_file_says_1_(const char *path)
{
	const int fd = pmcyc_open_file_(PMCYC_AT_FDCWD_, path);
	char value = 0;

	if (fd < 0)
		return 0;
	pmcyc_sys_(SYS_read, fd, (long)&value, 1, 0, 0);
	pmcyc_close_file_(fd);
	return value == '1';
}

static inline uint64_t pmcyc_kernel_ns_(int id)
{
	struct pmcyc_timespec_ now = { 0, 0 };

	pmcyc_clock_gettime_(id, &now);
	return (uint64_t)now.sec * 1000000000U + (uint64_t)now.nsec;
}

/* How often this thread has left a CPU, willingly or not; or -1 if the kernel does not say. */
static inline int64_t pmcyc_switches_(void)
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

#ifdef SYS_mmap2
#define PMCYC_SYS_MMAP_ SYS_mmap2
#else
#define PMCYC_SYS_MMAP_ SYS_mmap
#endif

/* Maps one page: of fd for reading, or a fresh one if fd is -1. Null if it cannot. */
static inline void *pmcyc_map_(int fd)
{
	const long address =
		pmcyc_sys_(PMCYC_SYS_MMAP_, 0, PMCYC_MAP_SIZE_,
			   fd < 0 ? PMCYC_PROT_READ_ | PMCYC_PROT_WRITE_ : PMCYC_PROT_READ_,
			   fd < 0 ? PMCYC_MAP_PRIVATE_ANONYMOUS_ : PMCYC_MAP_SHARED_, fd);

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return address < 0 && address > -PMCYC_MAP_SIZE_ ? NULL : (void *)address;
}

static inline void pmcyc_unmap_(const void *page)
{
	if (page)
		pmcyc_sys_(SYS_munmap, (long)page, PMCYC_MAP_SIZE_, 0, 0, 0);
}

/* Where the thread pointer can be read, and so glibc's rseq area be found. */
#if PMCYC_HAVE_COUNTER || (defined(__x86_64__) && defined(__LP64__))
#define PMCYC_HAVE_THREAD_POINTER_ 1
#else
#define PMCYC_HAVE_THREAD_POINTER_ 0
#endif

#if PMCYC_HAVE_THREAD_POINTER_

PMCYC_INLINE_ char *pmcyc_thread_(void)
{
#if PMCYC_HAVE_COUNTER
	return (char *)__builtin_thread_pointer();
#else
	char *self;

	__asm__("mov %%fs:0, %0" : "=r"(self));
	return self;
#endif
}

/* Fails if the kernel cannot tell a forked child apart. */
static inline int pmcyc_wipe_on_fork_(void *page)
{
	return (int)pmcyc_sys_(SYS_madvise, (long)page, PMCYC_MAP_SIZE_, PMCYC_MADV_WIPEONFORK_, 0,
			       0);
}

#endif

#endif
