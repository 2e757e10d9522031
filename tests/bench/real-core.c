// SPDX-License-Identifier: MIT
/*
 * The source "clock" on a real x86-64 core, which runs instructions out of order. It fails if
 * 300 cycles read over 8% off, or if the rate ever falls to half of its highest value.
 */
#include <math.h>
#include <pmcyc.h>
#include <stdio.h>
#include <time.h>

#define SPANS 20001
#define WORK_CYCLES 300

static struct pmcyc_clock c;

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* The mean of the middle 80%, because the kernel's clock may move in steps of 10 ns. */
static double cycles_of_known_work(void)
{
	static double cycles[SPANS];
	const int from = SPANS / 10, to = SPANS - from;
	double sum = 0;

	for (int i = 0; i < SPANS; i++) {
		const struct pmcyc_mark mark = pmcyc_begin(&c);

#ifdef __x86_64__
		/* Each multiplication takes 3 cycles, and waits for the one before it. */
		__asm__ volatile(".rept 100\nimul %%rax, %%rax\n.endr" : : : "rax", "cc");
#endif
		cycles[i] = (double)pmcyc_end(&c, mark).cycles;
	}
	qsort(cycles, SPANS, sizeof(*cycles), ascending);
	for (int i = from; i < to; i++)
		sum += cycles[i];
	return sum / (to - from);
}

int main(void)
{
	double lowest = INFINITY, highest = 0, span_ns = INFINITY, pair_ns = INFINITY, cycles;

	if (pmcyc_open_source(&c, PMCYC_SOURCE_CLOCK))
		return 1;
	for (const double end = now_ns() + 2e9; now_ns() < end;) {
		const double start = now_ns();
		double middle;

		for (int i = 0; i < 100; i++)
			pmcyc_end(&c, pmcyc_begin(&c));
		middle = now_ns();
		for (int i = 0; i < 200; i++)
			now_ns();
		pair_ns = fmin(pair_ns, (now_ns() - middle) / 100);
		span_ns = fmin(span_ns, (middle - start) / 100);
		lowest = fmin(lowest, (double)pmcyc_hz(&c));
		highest = fmax(highest, (double)pmcyc_hz(&c));
	}
	cycles = cycles_of_known_work();
	printf("%d cycles read as %.0f; the rate was %.0f to %.0f MHz\n", WORK_CYCLES, cycles,
	       lowest / 1e6, highest / 1e6);
	printf("a span takes %.0f ns, and two clock_gettime %.0f ns\n", span_ns, pair_ns);
	return fabs(cycles / WORK_CYCLES - 1) > 0.08 || lowest < highest / 2;
}
