// SPDX-License-Identifier: MIT
/* Interrupts in spans, and the module's page for each thread, on one CPU under -icount. */
#include <pmcyc.h>
#include <pthread.h>
#include <sys/wait.h>

#include "support.h"

static struct pmcyc_clock c;

static __attribute__((noinline)) struct pmcyc_count time_rounds(uint64_t rounds, bool timed)
{
	struct pmcyc_mark mark;
	struct pmcyc_span span;

	if (!timed) {
		mark = pmcyc_begin_cycles(&c);
		spin(rounds);
		return pmcyc_end_cycles(&c, mark);
	}
	mark = pmcyc_begin(&c);
	spin(rounds);
	span = pmcyc_end(&c, mark);
	return (struct pmcyc_count){ .cycles = span.cycles, .flags = span.flags };
}

/*
 * flags CYCLES SPANS: only an interrupt makes one of these spans longer than its work. With short
 * spans, many interrupts fall between two spans, or between the instructions of a reading.
 */
static void flags(char **args)
{
	const uint64_t length = number(args[0]);
	long longer = 0, missed = 0, false_alarms = 0, other_flags = 0;

	for (long i = 0; i < number(args[1]); i++) {
		const struct pmcyc_count span = time_rounds(length / 2, i % 2);
		const bool is_longer = span.cycles > length + 200;

		if (span.flags & PMCYC_SPOILED)
			continue;
		longer += is_longer;
		missed += is_longer && !(span.flags & PMCYC_INTERRUPTED);
		false_alarms += !is_longer && span.flags & PMCYC_INTERRUPTED;
		other_flags += (span.flags & ~PMCYC_INTERRUPTED) != 0;
	}
	printf("{\"reports\": %d, \"longer\": %ld, \"missed\": %ld, \"false_alarms\": %ld, \"other_flags\": %ld}\n",
	       pmcyc_reports_interrupts(&c), longer, missed, false_alarms, other_flags);
}

/* The totals over a span of 100 million cycles in which the thread kept its CPU. */
static void totals(char **args)
{
	struct pmcyc_interrupts before, after;
	struct pmcyc_count span;

	(void)args;
	do {
		before = pmcyc_interrupts_so_far(&c);
		span = time_rounds(50000000, true);
		after = pmcyc_interrupts_so_far(&c);
	} while (span.flags & PMCYC_SPOILED);
	printf("{\"count\": %lu, \"handler_cycles\": %lu, \"last_irq\": %d, \"extra_cycles\": %ld}\n",
	       after.count - before.count, after.handler_cycles - before.handler_cycles,
	       after.last_irq, (long)span.cycles - 100000000);
}

static volatile struct pmcyc_thread_page *map_page(int fd, int protection, size_t pages)
{
	return mmap(NULL, pages * getpagesize(), protection, MAP_SHARED, fd,
		    PMCYC_THREAD_PAGE_OFFSET);
}

static void *stay_busy(void *unused)
{
	spin(50000000);
	return unused;
}

static volatile struct pmcyc_thread_page *childs_page;

/* Shares its parent's memory until it runs another program, which might be another user's. */
static int map_and_exec(void *fd)
{
	childs_page = map_page(*(int *)fd, PROT_READ, 1);
	return execl("/proc/self/exe", "interrupts", "totals", NULL);
}

/* A page shows its own thread and no other, and nobody can write it or hand it to a child. */
static void privacy(char **args)
{
	static char stack[65536] __attribute__((aligned(16)));
	int fd = open(PMCYC_DEVICE, O_RDWR), status = 0;
	volatile struct pmcyc_thread_page *page = map_page(fd, PROT_READ, 1);
	const size_t size = getpagesize();
	unsigned long long before;
	pthread_t other;

	(void)args;
	require(page != MAP_FAILED);
	require(map_page(fd, PROT_READ | PROT_WRITE, 1) == MAP_FAILED && errno == EPERM);
	require(map_page(fd, PROT_READ, 2) == MAP_FAILED && errno == EINVAL);
	require(mprotect((void *)page, size, PROT_READ | PROT_WRITE) && errno == EACCES);
	require(madvise((void *)page, size, MADV_DOFORK) && errno == EINVAL);
	if (fork() == 0)
		_exit(msync((void *)page, size, MS_ASYNC) && errno == ENOMEM ? 0 : 1);
	require(wait(&status) > 0 && status == 0);

	/* The other thread takes 25 of the timer's interrupts while this one sleeps. */
	before = page->interrupts;
	require(!pthread_create(&other, NULL, stay_busy, NULL) && !pthread_join(other, NULL));
	require(page->interrupts - before <= 3);
	stay_busy(NULL);
	require(page->interrupts - before >= 20);

	require(clone(map_and_exec, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, &fd) >
		0);
	require(wait(&status) > 0 && status == 0);
	require(childs_page != MAP_FAILED && childs_page->interrupts <= 3);

	/* A page that has moved goes on counting. */
	page = mremap((void *)page, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, childs_page);
	require(page == childs_page);
	before = page->interrupts;
	stay_busy(NULL);
	require(page->interrupts - before >= 20);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "flags", flags },
		{ "totals", totals },
		{ "privacy", privacy },
		{ NULL, NULL },
	};

	(void)argc;
	keep_the_cpu();
	require(pmcyc_open(&c, 0) == 0);
	return run_scenario(list, argv);
}
