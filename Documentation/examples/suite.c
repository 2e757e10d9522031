// SPDX-License-Identifier: MIT
/* A suite: latency against throughput, cold against warm caches, and a sweep of sizes. */
#include <pmcyc/suite.h>

#define LARGEST (64 << 10)

/* Several times the largest cache, which pmcyc caches gives. */
#ifndef EVICTION_BYTES
#define EVICTION_BYTES (64 << 20)
#endif

static uint8_t data[LARGEST], other[EVICTION_BYTES];

static uint64_t mix(uint64_t x)
{
	return (x ^ x >> 29) * 0xd1342543de82ef95U;
}

static uint32_t checksum(size_t size)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += data[i];
	return sum;
}

/* Each call needs the result of the last, so none can overlap. */
static void mix_latency(struct pmcyc_bench *b)
{
	uint64_t x = 1;

	PMCYC_BENCH_LOOP(b) {
		x = mix(x);
		PMCYC_HIDE(x);
	}
}
PMCYC_BENCHMARK(mix_latency);

/* Four chains that do not depend on each other. Add more until the figure per item stops falling. */
static void mix_throughput(struct pmcyc_bench *b)
{
	uint64_t w = 1, x = 2, y = 3, z = 4;

	b->items = 4;
	PMCYC_BENCH_LOOP(b) {
		w = mix(w), x = mix(x), y = mix(y), z = mix(z);
		PMCYC_HIDE(w);
		PMCYC_HIDE(x);
		PMCYC_HIDE(y);
		PMCYC_HIDE(z);
	}
}
PMCYC_BENCHMARK(mix_throughput);

/* Repeating the work keeps its data in the nearest cache that it fits into. */
static void checksum_warm(struct pmcyc_bench *b, size_t size)
{
	/* Pages that were never written are all one page of zeros. */
	memset(data, 1, size);
	PMCYC_KEEP(data);
	b->bytes = (double)size;
	PMCYC_BENCH_LOOP(b)
		PMCYC_KEEP(checksum(size));
}
PMCYC_BENCHMARK_SWEEP(checksum_warm, 64, LARGEST, 32);

static void evict(void *unused)
{
	(void)unused;
	for (size_t i = 0; i < sizeof(other); i += 64)
		other[i]++;
	PMCYC_KEEP(other);
}

/* With a setup, each sample is one call, just after it. */
static void checksum_cold(struct pmcyc_bench *b)
{
	b->setup = evict;
	checksum_warm(b, LARGEST);
}
PMCYC_BENCHMARK(checksum_cold);

PMCYC_SUITE_MAIN();
