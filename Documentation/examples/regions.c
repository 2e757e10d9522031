// SPDX-License-Identifier: MIT
/*
 * Functions and named regions, for the profiler.
 *
 *   cc -O2 -g -finstrument-functions -Iinclude regions.c
 *   pmcyc record ./a.out && pmcyc report --tree
 */
#include <pmcyc/trace.h>
#include <stdlib.h>

#define COUNT 1000

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void shuffle(int *numbers)
{
	PMCYC_TRACE_SCOPE("prepare");

	for (int i = 0; i < COUNT; i++)
		numbers[i] = i * 7919 % COUNT;
}

int main(void)
{
	int numbers[COUNT];

	shuffle(numbers);
	pmcyc_trace_begin("sort");
	qsort(numbers, COUNT, sizeof(numbers[0]), compare);
	pmcyc_trace_end();
	return numbers[0];
}
