// SPDX-License-Identifier: MIT
/* The latency of malloc in two threads: a clock and a histogram each, merged at the end. */
#include <inttypes.h>
#include <pmcyc.h>
#include <pmcyc/histogram.h>
#include <pthread.h>
#include <stdio.h>

#define THREADS 2

static void *allocate(void *histogram)
{
	struct pmcyc_clock c;

	if (pmcyc_open(&c, 0))
		exit(1);
	for (size_t i = 0; i < 10000; i++) {
		const struct pmcyc_mark start = pmcyc_begin(&c);
		void *volatile block = malloc(16 + i % 4096);

		pmcyc_hist_record_span(histogram, pmcyc_end(&c, start));
		free(block);
	}
	pmcyc_close(&c);
	return NULL;
}

int main(void)
{
	static struct pmcyc_hist each[THREADS], all;
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&threads[i], NULL, allocate, &each[i]))
			return 1;
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		pmcyc_hist_merge(&all, &each[i]);
	}
	printf("calls: %" PRIu64 " clean, %" PRIu64 " spoiled\n", pmcyc_hist_count(&all),
	       pmcyc_hist_spoiled(&all));
	printf("cycles: median %" PRIu64 ", p99.9 %" PRIu64 ", max %" PRIu64 "\n",
	       pmcyc_hist_percentile(&all, 50), pmcyc_hist_percentile(&all, 99.9),
	       pmcyc_hist_max(&all));
	return 0;
}
