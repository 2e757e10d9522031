// SPDX-License-Identifier: MIT
/* Looks for a timing leak in two ways to check a tag, with fixed against random input. */
#include <pmcyc/bench.h>

#define SIZE 32

static uint8_t secret[SIZE], guess[SIZE];

static void stops_early(void *unused)
{
	size_t i = 0;

	(void)unused;
	while (i < SIZE && guess[i] == secret[i])
		i++;
	PMCYC_KEEP(i);
}

static void looks_at_all(void *unused)
{
	uint32_t differs = 0;

	(void)unused;
	for (size_t i = 0; i < SIZE; i++)
		differs |= guess[i] ^ secret[i];
	PMCYC_KEEP(differs);
}

static int examine(struct pmcyc_clock *c, const char *name, void (*check)(void *))
{
	struct pmcyc_bench fixed, random;
	struct pmcyc_comparison verdict;

	pmcyc_bench_init(&fixed, c, name);
	pmcyc_bench_init(&random, c, "random input");
	fixed.run = check;
	fixed.samples = 2000;
	fixed.repetitions = 1;
	verdict = pmcyc_bench_compare_inputs(&fixed, &random, guess, SIZE);
	pmcyc_comparison_print(&verdict, stdout);

	/* The raw samples are there for a test of your own. */
	if (!verdict.error)
		printf("first raw sample: %.0f cycles\n\n", (double)fixed.result.samples[0].cycles);
	pmcyc_bench_free(&fixed);
	pmcyc_bench_free(&random);
	return verdict.error != 0;
}

int main(void)
{
	struct pmcyc_clock c;
	int failed;

	if (pmcyc_open(&c, 0))
		return 1;
	/* The fixed input is the right tag. */
	memset(secret, 0xa5, SIZE);
	memcpy(guess, secret, SIZE);
	PMCYC_KEEP(&secret[0]);
	failed =
		examine(&c, "early exit", stops_early) | examine(&c, "constant time", looks_at_all);
	pmcyc_close(&c);
	return failed;
}
