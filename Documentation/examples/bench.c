// SPDX-License-Identifier: MIT
/* Times a checksum, and compares two ways to write it. With any argument, prints JSON. */
#include <pmcyc/bench.h>

#define SIZE 1024

static uint8_t packet[SIZE];

static uint32_t sum_bytes(const uint8_t *data)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < SIZE; i++)
		sum += data[i];
	return sum;
}

static void as_bytes(void *data)
{
	PMCYC_KEEP(sum_bytes(data));
}

static void with_modulo(void *data)
{
	const uint8_t *bytes = data;
	uint32_t sum = 0;

	for (size_t i = 0; i < SIZE; i++)
		sum = (sum + bytes[i]) % 65521;
	PMCYC_KEEP(sum);
}

int main(int argc, char **argv)
{
	struct pmcyc_clock c;
	struct pmcyc_bench one, two;
	struct pmcyc_comparison verdict;

	(void)argv;
	if (pmcyc_open(&c, 0))
		return 1;
	memset(packet, 7, SIZE);
	PMCYC_KEEP(&packet[0]);

	pmcyc_bench_init(&one, &c, "sum");
	one.bytes = SIZE;
	PMCYC_BENCH_LOOP(&one)
		PMCYC_KEEP(sum_bytes(packet));
	(argc > 1 ? pmcyc_bench_print_json : pmcyc_bench_print)(&one, 1, stdout);

	pmcyc_bench_init(&two, &c, "sum with modulo");
	two.bytes = SIZE;
	one.run = as_bytes;
	two.run = with_modulo;
	one.data = two.data = packet;
	verdict = pmcyc_bench_compare(&one, &two);
	(argc > 1 ? pmcyc_comparison_print_json : pmcyc_comparison_print)(&verdict, stdout);

	pmcyc_bench_free(&one);
	pmcyc_bench_free(&two);
	pmcyc_close(&c);
	return verdict.error != 0;
}
