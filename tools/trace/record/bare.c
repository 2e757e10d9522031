// SPDX-License-Identifier: MIT
#include "bare.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

/* From Linux 5.19. */
#ifndef HWCAP2_SME
#define HWCAP2_SME (1 << 23)
#endif

static void *libc_clock_gettime;

#if PMCYC_HAVE_COUNTER

__attribute__((used)) bool must_keep_sve;
static bool has_sve, has_sme;

long bare_system_call(long a, long b, long c, long d, long e, long f, long number);
long call_keeping_vectors(long a, long b, long c, long d, long e, long f, long g, void *function);

/* clang-format off */
__asm__(".pushsection .text\n"
	".arch_extension simd\n"
	".arch_extension sve\n"
	".macro each_vector do\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	\\do z\\n, [sp, \\n, mul vl]\n"
	"	.endr\n"
	".endm\n"
	".macro each_predicate do\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"	\\do p\\n, [x9, \\n, mul vl]\n"
	"	.endr\n"
	".endm\n"
	".macro each_four do\n"
	"	mov x9, sp\n"
	"	.irp four, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d\n"
	"	\\do {\\four}, [x9], 64\n"
	"	.endr\n"
	".endm\n"

	".globl bare_system_call, call_keeping_vectors, after_recorders_call\n"
	".hidden bare_system_call, call_keeping_vectors, after_recorders_call\n"
	".type bare_system_call, %function\n"
	".balign 16\n"
	"bare_system_call:\n"
	"	.cfi_startproc\n"
	"	hint #34\n" /* bti c */
	"	mov x8, x6\n"
	"	svc 0\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size bare_system_call, . - bare_system_call\n"

	".type call_keeping_vectors, %function\n"
	"call_keeping_vectors:\n"
	"	.cfi_startproc\n"
	"	stp x29, x30, [sp, -32]!\n"
	"	mov x29, sp\n"
	"	.cfi_def_cfa x29, 32\n"
	"	.cfi_offset x29, -32\n"
	"	.cfi_offset x30, -24\n"
	"	adrp x9, must_keep_sve\n"
	"	ldrb w9, [x9, :lo12:must_keep_sve]\n"
	"	str x9, [x29, 16]\n"
	"	cbnz w9, 1f\n"
	"	sub sp, sp, 512\n"
	"	each_four st1\n"
	"	b 2f\n"
	"1:	addvl sp, sp, -3\n"
	"	mov x9, sp\n"
	"	each_predicate str\n"
	"	rdffr p0.b\n"
	"	str p0, [x9, 16, mul vl]\n"
	"	addvl sp, sp, -32\n"
	"	each_vector str\n"
	"2:	blr x7\n"
	"after_recorders_call:\n" /* a patched function that returns here makes no marks */
	"	ldr x9, [x29, 16]\n"
	"	cbnz w9, 3f\n"
	"	each_four ld1\n"
	"	b 4f\n"
	"3:	each_vector ldr\n"
	"	addvl x9, x29, -3\n"
	"	ldr p0, [x9, 16, mul vl]\n"
	"	wrffr p0.b\n"
	"	each_predicate ldr\n"
	"4:	mov sp, x29\n"
	"	.cfi_undefined x30\n"
	"	ldp x29, x30, [sp], 32\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size call_keeping_vectors, . - call_keeping_vectors\n"
	".popsection");
/* clang-format on */

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
	if (must_keep_sve)
		return call_keeping_vectors(a, b, c, d, e, f, number, (void *)bare_system_call);
	return bare_system_call(a, b, c, d, e, f, number);
}

long call_libc(void *function, long a, long b, long c)
{
	return call_keeping_vectors(a, b, c, 0, 0, 0, 0, function);
}

/*
 * Once a thread has used the SVE registers, its system calls cost more. So the recorder saves those
 * registers only if a patched file has SVE instructions.
 */
void bare_keep_sve(void)
{
	must_keep_sve = has_sve;
}

bool in_streaming_mode(void)
{
	uint64_t svcr = 0;

	if (has_sme)
		__asm__ volatile("mrs %0, s3_3_c4_c2_2" : "=r"(svcr));
	return svcr & 1;
}

#else

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
	long result;

#if defined(__x86_64__) && defined(__LP64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
#else
	const int saved = errno;

	result = syscall(number, a, b, c, d, e, f);
	result = result == -1 ? -errno : result;
	errno = saved;
#endif
	return result;
}

long call_libc(void *function, long a, long b, long c)
{
	return ((long (*)(long, long, long))function)(a, b, c);
}

bool in_streaming_mode(void)
{
	return false;
}

#endif

void bare_init(void)
{
	/*
	 * Skip any clock_gettime() that the program defines: it might have marks, or fake the time.
	 */
	libc_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
#if PMCYC_HAVE_COUNTER
	has_sve = getauxval(AT_HWCAP) & HWCAP_SVE;
	has_sme = getauxval(AT_HWCAP2) & HWCAP2_SME;
#endif
}

uint64_t block_signals(void)
{
	const uint64_t faults = 1U << (SIGSEGV - 1) | 1U << (SIGBUS - 1) | 1U << (SIGSYS - 1);
	uint64_t mask = ~faults, before = 0;

	system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&mask, (long)&before, sizeof(mask), 0, 0);
	return before;
}

void restore_signals(uint64_t mask)
{
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof(mask), 0, 0);
}

static void *map(uintptr_t wish, size_t size, int protection, int flags, int fd, long offset)
{
#ifdef SYS_mmap2
	const long got =
		system_call(SYS_mmap2, (long)wish, (long)size, protection, flags, fd, offset >> 12);
#else
	const long got =
		system_call(SYS_mmap, (long)wish, (long)size, protection, flags, fd, offset);
#endif

	return got < 0 && got > -4096 ? NULL : pointer_to((uintptr_t)got);
}

void *map_memory(uintptr_t wish, size_t size)
{
	return map(wish, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void *map_file(uintptr_t address, size_t size, int fd)
{
	return map(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0),
		   fd, 0);
}

void replace_by_zeros(uintptr_t page)
{
	map(page, PMCYC_MAP_SIZE_, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

/* pmcyc's headers need the following functions from code that defines PMCYC_WITHOUT_LIBC_. */
long pmcyc_sys_(long number, long a, long b, long c, long d, long e)
{
	return system_call(number, a, b, c, d, e, 0);
}

uint64_t pmcyc_kernel_ns_(int id)
{
	struct pmcyc_timespec_ now = { 0, 0 };

	/*
	 * The C library is faster only for CLOCK_MONOTONIC. For the other clocks that the recorder
	 * reads, the vDSO would make a system call too.
	 */
	if (id == CLOCK_MONOTONIC && libc_clock_gettime)
		call_libc(libc_clock_gettime, id, (long)&now, 0);
	else
		system_call(SYS_clock_gettime, id, (long)&now, 0, 0, 0, 0);
	return (uint64_t)now.sec * 1000000000U + (uint64_t)now.nsec;
}

void *pmcyc_map_(int fd, long offset)
{
	return map(0, PMCYC_MAP_SIZE_, PROT_READ, MAP_SHARED, fd, offset);
}

void pmcyc_unmap_(const void *page)
{
	if (page)
		system_call(SYS_munmap, (long)page, PMCYC_MAP_SIZE_, 0, 0, 0, 0);
}
