// SPDX-License-Identifier: MIT
/* How often bench.h finds a difference between a function and itself, on this real machine. */
#include <pmcyc/bench.h>

#define RUNS 1000

static void work(void *input)
{
	uint64_t sum = 0;

	for (int i = 0; i < 64; i++)
		sum = sum * 31 + ((const volatile uint8_t *)input)[i];
	PMCYC_KEEP(sum);
}

int main(void)
{
	static uint8_t input[64];
	struct pmcyc_bench a, b;
	struct pmcyc_clock c;
	int alarms[2] = { 0, 0 };

	if (pmcyc_open(&c, 0))
		return 1;
	pmcyc_bench_init(&a, &c, "a");
	pmcyc_bench_init(&b, &c, "b");
	a.run = b.run = work;
	a.data = b.data = input;
	a.warm_up_seconds = b.warm_up_seconds = 1e-4;
	a.samples = 300;
	for (int i = 0; i < 2 * RUNS; i++) {
		const struct pmcyc_comparison verdict =
			i % 2 ? pmcyc_bench_compare_inputs(&a, &b, input, sizeof(input)) :
				pmcyc_bench_compare(&a, &b);

		if (verdict.error)
			return 1;
		alarms[i % 2] += verdict.differ;
	}
	printf("with the source %s, at level 0.01, in %d runs each: %d against itself, %d for fixed against random input\n",
	       pmcyc_source_name(&c), RUNS, alarms[0], alarms[1]);
	pmcyc_bench_free(&a);
	pmcyc_bench_free(&b);
	return alarms[0] > RUNS / 100 || alarms[1] > RUNS / 100;
}
