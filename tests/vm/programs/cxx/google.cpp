// SPDX-License-Identifier: MIT
// A Google Benchmark suite with work of a known size.
#include <cstdlib>
#include <pmcyc/google_benchmark.hpp>
#include <unistd.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

static void plain(benchmark::State &state)
{
	for (auto _ : state)
		NOPS(100);
}
BENCHMARK(plain)->Iterations(100000);

static void nops(benchmark::State &state)
{
	for (auto _ : pmcyc::counted(state))
		NOPS(100);
}
BENCHMARK(nops)->Iterations(100000);
BENCHMARK(nops)->MinTime(0.01)->Threads(2);

static void sleeps(benchmark::State &state)
{
	int rounds = 0;

	for (auto _ : pmcyc::counted(state)) {
		for (int i = 0; i < 200; i++)
			NOPS(1000);
		if (++rounds % 4 == 0)
			usleep(2000);
	}
	state.counters["rounds"] = rounds;
}
BENCHMARK(sleeps)->Iterations(40);

static void pauses(benchmark::State &state)
{
	pmcyc::counted loop(state);

	for (auto _ : loop) {
		loop.pause();
		usleep(100);
		loop.resume();
		NOPS(1000);
	}
}
BENCHMARK(pauses)->Iterations(50);

static void gives_up(benchmark::State &state)
{
	for (auto _ : pmcyc::counted(state)) {
		state.SkipWithError("it gave up");
		break;
	}
}
BENCHMARK(gives_up);

// Turns the module off for the last iterations; the argument says how many.
// One iteration is long enough to get a span of its own.
static void loses_counter(benchmark::State &state)
{
	int64_t left = state.max_iterations;

	for (auto _ : pmcyc::counted(state)) {
		for (int i = 0; i < 200; i++)
			NOPS(1000);
		// NOLINTNEXTLINE(cert-env33-c)
		if (--left == state.range(0) && system("pmcyc disable --force") != 0)
			abort();
	}
}
BENCHMARK(loses_counter)->Arg(2)->Arg(40)->Iterations(400);

BENCHMARK_MAIN();
