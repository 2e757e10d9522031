/* SPDX-License-Identifier: MIT */
/* Shared by the programs that the guest's tests run. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

__attribute__((format(printf, 1, 2), noreturn)) static inline void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "%s: ", program_invocation_short_name);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(1);
}

#define require(condition) \
	((condition) ? (void)0 : die("%s:%d: %s (errno %d)", __FILE__, __LINE__, #condition, errno))

static inline long number(const char *text)
{
	return strtol(text, NULL, 0);
}

static inline int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static inline void sort(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
}

static inline long context_switches(void)
{
	struct rusage usage;

	require(getrusage(RUSAGE_THREAD, &usage) == 0);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Ordinary tasks can then no longer preempt this one. A few of the kernel's still can. */
static inline void keep_the_cpu(void)
{
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
}

/* Returns just after a tick of the kernel, so that the next few milliseconds have none. */
static inline void wait_for_a_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &start);
	do {
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == start.tv_nsec);
}

/* Twice this many instructions. */
static inline void spin(unsigned long rounds)
{
	__asm__ volatile("1: subs %0, %0, #1; bne 1b" : "+r"(rounds) : : "cc");
}

/* On the model of real cores: longer than two of any governor's periods. */
static inline void let_the_core_slow_down(void)
{
	usleep(500000);
}

/* Likewise, busy for RAMP_MS, which is what this board's governor needs to reach the top. */
static inline void let_the_core_speed_up(void)
{
	const char *ms = getenv("RAMP_MS");
	struct timespec start, now;

	require(ms);
	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		spin(100000);
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 <
		 number(ms));
}

/* Fails while the CPU is offline. */
static inline int try_pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

static inline void pin(long cpu)
{
	require(try_pin(cpu) == 0);
}

/* Tells the harness's "start" that this program is under way. */
static inline void ready(void)
{
	puts("ready");
	fflush(stdout);
}

/* The harness's "finish" sets this byte: no signal handler, and no system call. */
static inline const volatile char *stop_flag(void)
{
	const char *path = getenv("STOP_FILE");
	void *page;

	require(path);
	page = mmap(NULL, 1, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);
	require(page != MAP_FAILED);
	return page;
}

/* Runs the function that argv[1] names. */
struct scenario {
	const char *name;
	void (*run)(char **args);
};

static inline int run_scenario(const struct scenario *list, char **argv)
{
	for (; argv[1] && list->name; list++) {
		if (!strcmp(argv[1], list->name)) {
			list->run(argv + 2);
			return 0;
		}
	}
	die("unknown scenario");
}

#endif
