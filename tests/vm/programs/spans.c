// SPDX-License-Identifier: MIT
/* What spans say, under -icount. PMCYC_SOURCE chooses the source. */
#include <linux/perf_event.h>
#include <math.h>
#include <pmcyc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/wait.h>

#include "support.h"

#define SAMPLES 31

static struct pmcyc_clock c;
static unsigned int always; /* the flags that this source sets on every span */

static void print_median(long nops, double *cycles, double *ns, double *untimed)
{
	sort(cycles, SAMPLES);
	sort(ns, SAMPLES);
	sort(untimed, SAMPLES);
	printf("{\"n\": %ld, \"cycles\": %.0f, \"ns\": %.2f, \"untimed\": %.0f}\n", nops,
	       cycles[SAMPLES / 2], ns[SAMPLES / 2], untimed[SAMPLES / 2]);
}

/* A million nops in a row would be out of a branch's reach, so they come as loops of a thousand. */
#define NOPS(n) ".rept " #n "\nnop\n.endr"
#define LOOP(thousands) \
	"mov x9, #" #thousands " - 1\n1:\n" NOPS(998) "\nsubs x9, x9, #1\nb.ne 1b\n" NOPS(999)

#define TIME(name, n, code)                                                     \
	static void name(void)                                                  \
	{                                                                       \
		double cycles[SAMPLES], ns[SAMPLES], untimed[SAMPLES];          \
		for (int i = 0; i < SAMPLES; i++) {                             \
			struct pmcyc_mark mark = pmcyc_begin(&c);               \
			__asm__ volatile(code : : : "x9", "cc");                \
			const struct pmcyc_span span = pmcyc_end(&c, mark);     \
			cycles[i] = (double)span.cycles;                        \
			ns[i] = span.ns;                                        \
		}                                                               \
		for (int i = 0; i < SAMPLES; i++) {                             \
			struct pmcyc_mark mark = pmcyc_begin_cycles(&c);        \
			__asm__ volatile(code : : : "x9", "cc");                \
			untimed[i] = (double)pmcyc_end_cycles(&c, mark).cycles; \
		}                                                               \
		print_median(n, cycles, ns, untimed);                           \
	}

TIME(time_0, 0, "")
TIME(time_1, 1, NOPS(1))
TIME(time_10, 10, NOPS(10))
TIME(time_37, 37, NOPS(37))
TIME(time_1000, 1000, NOPS(1000))
TIME(time_100k, 100000, LOOP(100))
TIME(time_1m, 1000000, LOOP(1000))

static void nops(char **args)
{
	(void)args;
	time_0();
	time_1();
	time_10();
	time_37();
	time_1000();
	time_100k();
	time_1m();
}

static void wait_ns(uint64_t ns)
{
	const uint64_t start = pmcyc_now_ns(&c);

	while (pmcyc_now_ns(&c) - start < ns)
		;
}

static void require_sane(struct pmcyc_span span, uint64_t at_least_ns)
{
	/*
	 * perf-syscall reads the timer inside its two system calls. A context switch during one of
	 * them is therefore in the cycles but not in the time, and the span must say both things.
	 */
	const int switched_while_reading = pmcyc_source_of(&c) == PMCYC_SOURCE_PERF_SYSCALL &&
					   span.flags & PMCYC_PREEMPTED &&
					   span.flags & PMCYC_RATE_CHANGED;

	/* A cycle takes 1 ns here. No span lasts 50 ms longer than its work, even beside a busy process. */
	if (!span.cycles ||
	    ((double)span.cycles > 1.01 * span.ns + 100 && !switched_while_reading) ||
	    span.ns < 0.99 * (double)at_least_ns || span.ns > (double)at_least_ns + 50e6)
		die("%lu cycles, %.0f ns, flags %#x", span.cycles, span.ns, span.flags);
}

static void migration(char **args)
{
	(void)args;
	for (int i = 0; i < 20; i++) {
		const struct pmcyc_mark outer = pmcyc_begin(&c),
					cycles_only = pmcyc_begin_cycles(&c);
		struct pmcyc_span span;

		pin(1);
		wait_ns(10000);
		span = pmcyc_end(&c, outer);
		require(span.flags & PMCYC_MIGRATED);
		require_sane(span, 10000);
		/* One CPU's counter says nothing of another's. */
		require(!!(span.flags & PMCYC_ESTIMATED) ==
			!(pmcyc_counts(&c) & PMCYC_COUNTS_THREAD));
		require(pmcyc_end_cycles(&c, cycles_only).flags & PMCYC_MIGRATED);

		pin(0);
		span = pmcyc_end(&c, outer);
		require(span.flags & PMCYC_SPOILED);
		require_sane(span, 10000);
	}
}

/* Beside a busy process: a span is flagged if and only if the kernel counted a switch. */
static void preemption(char **args)
{
	const pid_t hog = fork();
	struct pmcyc_clock second;
	int hit = 0, clean = 0;

	(void)args;
	if (hog == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		spin(UINT64_MAX);
	}
	require(pmcyc_open(&second, 0) == 0);
	while (hit < 20 || clean < 20) {
		const long outside = context_switches();
		const struct pmcyc_mark mark = pmcyc_begin(&c);
		long inside = context_switches();
		struct pmcyc_span span;

		wait_ns(300000);
		inside = context_switches() - inside;
		/* Inner spans watch again, and must not hide what came before them. */
		if ((hit + clean) % 3 == 1)
			pmcyc_end(&c, pmcyc_begin(&c));
		if ((hit + clean) % 3 == 2)
			pmcyc_end(&second, pmcyc_begin(&second));
		span = pmcyc_end(&c, mark);
		require_sane(span, 300000);
		if (inside)
			require(span.flags & PMCYC_PREEMPTED);
		else if (context_switches() == outside)
			require(!(span.flags & PMCYC_SPOILED));
		hit += inside != 0;
		clean += !(span.flags & PMCYC_SPOILED);
	}
	kill(hog, SIGKILL);
	wait(NULL);
}

static void sleeping(char **args)
{
	const struct pmcyc_mark mark = pmcyc_begin(&c);
	struct pmcyc_span span;

	(void)args;
	usleep(20000);
	span = pmcyc_end(&c, mark);
	require_sane(span, 20000000);
	require(span.flags & PMCYC_PREEMPTED);
	/* The emulated CPU's counter runs on in idle, but a thread's does not. */
	if (pmcyc_counts(&c) & PMCYC_COUNTS_THREAD)
		require(span.flags & PMCYC_RATE_CHANGED && span.cycles < 1000000);
}

/* Another user of rseq clears the word that we watch: no flag, and no error. */
static void other_rseq_user(char **args)
{
	volatile struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
	double cycles[SAMPLES];
	int clean = 0;

	(void)args;
	for (int i = 0; i < SAMPLES; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);

		area->rseq_cs = 0;
		__asm__ volatile(NOPS(99));
		const struct pmcyc_span span = pmcyc_end(&c, mark);

		cycles[i] = (double)span.cycles;
		clean += (span.flags & ~PMCYC_BELOW_NOISE) == always;
	}
	sort(cycles, SAMPLES);
	require(clean > SAMPLES / 2);
	printf("%.0f\n", cycles[SAMPLES / 2]);
}

static void use_sve(void)
{
	__asm__ volatile(".arch_extension sve\nrdvl x9, #1" : : : "x9");
}

static void *do_nothing(void *argument)
{
	return argument;
}

/* The kernel forgets that a thread used SVE when it reloads its registers after another's. */
static void forget_sve(void)
{
	pthread_t other;

	require(pthread_create(&other, NULL, do_nothing, NULL) == 0);
	require(pthread_join(other, NULL) == 0);
}

static double cost_of_system_call(void)
{
	double ns[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		const uint64_t start = pmcyc_now_ns(&c);

		for (int calls = 0; calls < 16; calls++)
			getppid();
		ns[i] = (double)(pmcyc_now_ns(&c) - start) / 16;
	}
	sort(ns, SAMPLES);
	return ns[SAMPLES / 2];
}

/* Functions of their own, so that the compiler spills nothing within the span. */
static __attribute__((noinline)) struct pmcyc_span timed_nops(void)
{
	const struct pmcyc_mark mark = pmcyc_begin(&c);

	__asm__ volatile(NOPS(100));
	return pmcyc_end(&c, mark);
}

static __attribute__((noinline)) struct pmcyc_span untimed_nops(void)
{
	const struct pmcyc_mark mark = pmcyc_begin_cycles(&c);

	__asm__ volatile(NOPS(100));
	const struct pmcyc_count count = pmcyc_end_cycles(&c, mark);

	return (struct pmcyc_span){ .cycles = count.cycles, .flags = count.flags };
}

/* System calls get dearer after one calibration, and cheaper after another. */
static void sve(char **args)
{
	void (*const states[])(void) = { forget_sve, use_sve };

	(void)args;
	for (int turn = 0; turn < 20; turn++) {
		const int used = turn % 2, timed = turn / 2 % 2;
		struct pmcyc_span span;
		double change;

		states[!used]();
		require(pmcyc_recalibrate(&c) == 0);
		change = -cost_of_system_call();
		states[used]();
		change += cost_of_system_call();
		span = timed ? timed_nops() : untimed_nops();
		printf("{\"used\": %d, \"timed\": %d, \"change\": %.0f, \"cycles\": %lu, "
		       "\"ns\": %.2f, \"flags\": %u, \"preempted\": %d}\n",
		       used, timed, change, span.cycles, span.ns, span.flags,
		       !!(span.flags & PMCYC_PREEMPTED));
	}
}

/*
 * Prints the share of spans that are flagged, and of those that are further off than they may be.
 * PMCYC_BELOW_NOISE does not count: with perf-syscall, every span this short has it.
 */
static void judge_each(struct pmcyc_span (*time_nops)(void), int timed)
{
	const int count = 3000;
	const double tick_ns = 1e9 / (double)pmcyc_timer_hz(&c);
	int flagged = 0, wrong = 0;

	for (int i = 0; i < count; i++) {
		const struct pmcyc_span span = time_nops();
		const unsigned int flags = span.flags & ~PMCYC_BELOW_NOISE;
		const double allowed = flags & PMCYC_INTERRUPTED ? INFINITY :
				       flags			 ? 5 * tick_ns :
								   10;

		flagged += flags != 0;
		wrong += fabs((double)span.cycles - 100) > allowed ||
			 (timed && fabs(span.ns - 100) > allowed);
	}
	printf("{\"flagged\": %f, \"wrong\": %f}\n", (double)flagged / count,
	       (double)wrong / count);
}

static void each_span(char **args)
{
	(void)args;
	judge_each(timed_nops, 1);
	judge_each(untimed_nops, 0);
}

/* In real time, a system call's cost varies by more than 100 nops take. */
static void noise(char **args)
{
	int zeros = 0, empty = 0, long_ones = 0;

	(void)args;
	for (int i = 0; i < 2000; i++) {
		const struct pmcyc_span span = timed_nops(), untimed = untimed_nops();

		zeros += (!span.cycles && !span.flags) + (!untimed.cycles && !untimed.flags);
		empty += (pmcyc_end(&c, pmcyc_begin(&c)).flags & PMCYC_BELOW_NOISE) != 0;
	}
	for (int i = 0; i < 20; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);

		wait_ns(2000000);
		long_ones += (pmcyc_end(&c, mark).flags & PMCYC_BELOW_NOISE) != 0;
	}
	printf("{\"unflagged_zeros\": %d, \"empty_flagged\": %f, \"long_flagged\": %d}\n", zeros,
	       empty / 2000.0, long_ones);
}

/* The system calls and the context switches during many short spans, by the kernel's tracepoint. */
static void system_calls(char **args)
{
	FILE *id = fopen("/sys/kernel/debug/tracing/events/raw_syscalls/sys_enter/id", "r");
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr) };
	const int spans = 20000;
	uint64_t before, after;
	long switches;
	char text[16];
	int fd;

	(void)args;
	require(id && fgets(text, sizeof(text), id) && !fclose(id));
	attr.config = number(text);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	keep_the_cpu();
	switches = context_switches();
	timed_nops();
	require(read(fd, &before, sizeof(before)) == sizeof(before));
	for (int i = 0; i < spans / 2; i++) {
		timed_nops();
		untimed_nops();
	}
	require(read(fd, &after, sizeof(after)) == sizeof(after));
	/* The second read() has counted itself. */
	printf("{\"spans\": %d, \"calls\": %lu, \"switches\": %ld}\n", spans, after - before - 1,
	       context_switches() - switches);
}

/* With access=full: the counter is stopped, and then zeroed, within a span. */
static void tampering(char **args)
{
	struct pmcyc_mark mark;
	struct pmcyc_span span;
	uint64_t pmcr;

	(void)args;
	/* After a context switch, the clock asks the module, which would start the counter again. */
	keep_the_cpu();
	mark = pmcyc_begin(&c);
	__asm__ volatile("mrs %0, pmcr_el0" : "=r"(pmcr));
	wait_ns(100000);
	__asm__ volatile("msr pmcr_el0, %0" : : "r"(pmcr & ~1UL));
	wait_ns(100000);
	span = pmcyc_end(&c, mark);
	require(span.flags & PMCYC_RATE_CHANGED && span.cycles < 0.9 * span.ns);
	require_sane(span, 200000);

	mark = pmcyc_begin(&c);
	wait_ns(100000);
	span = pmcyc_end(&c, mark);
	require(span.flags & PMCYC_ESTIMATED);
	require_sane(span, 100000);
	require(pmcyc_recalibrate(&c) == -EIO);

	mark = pmcyc_begin(&c);
	__asm__ volatile("msr pmcr_el0, %0" : : "r"(pmcr | 4));
	wait_ns(100000);
	span = pmcyc_end(&c, mark);
	require(span.flags & PMCYC_ESTIMATED);
	require_sane(span, 100000);
	require(pmcyc_recalibrate(&c) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "nops", nops },
		{ "migration", migration },
		{ "preemption", preemption },
		{ "sleep", sleeping },
		{ "other-rseq-user", other_rseq_user },
		{ "sve", sve },
		{ "each", each_span },
		{ "noise", noise },
		{ "system-calls", system_calls },
		{ "tampering", tampering },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	require(pmcyc_open(&c, 0) == 0);
	always = pmcyc_counts(&c) ? 0 : PMCYC_ESTIMATED;
	return run_scenario(list, argv);
}
