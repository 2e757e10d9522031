// SPDX-License-Identifier: MIT
// pmcyc.hpp against the C calls, on work of a known size, under -icount.
#include <pmcyc/pmcyc.hpp>

#define NOPS __asm__ volatile(".rept 100\nnop\n.endr")

static const auto before_main = pmcyc::steady_clock::now();

int refused;

template <class Work> static double cycles_of(pmcyc_clock *c, Work work)
{
	pmcyc::bench b(c, "");

	b.samples = 20;
	b.warm_up_seconds = 1e-4;
	return b.run(work).cycles.median;
}

static int open_descriptors()
{
	int count = 0;

	for (int fd = 0; fd < 2048; fd++)
		count += pmcyc_sys_(SYS_fcntl, fd, 1, 0, 0, 0) >= 0;
	return count;
}

int main()
{
	static pmcyc_hist hist;
	const int descriptors = open_descriptors();
	pmcyc_span span = {}, thrown = {};
	int setups = 0;

	try {
		const pmcyc::clock bad(~0U);
	} catch (const std::system_error &error) {
		refused = error.code().value();
	}
	{
		pmcyc::clock clock;
		pmcyc::bench with_setup(clock, std::string(40, 'n'));
		pmcyc_clock *const c = clock;

		printf("{\"nops\": %f", cycles_of(c, [] { NOPS; }));
		printf(", \"returned\": %f", cycles_of(c, [&] { return refused * 0.5; }));
		printf(", \"c_span\": %f",
		       cycles_of(c, [&span, c] { span = pmcyc_end(c, pmcyc_begin(c)); }));
		printf(", \"scoped_span\": %f",
		       cycles_of(c, [&span, c] { const pmcyc::scoped_span s(c, span); }));
		printf(", \"c_now\": %f", cycles_of(c, [c] { return pmcyc_now_ns(c); }));
		printf(", \"chrono_now\": %f", cycles_of(c, [] {
			       return pmcyc::steady_clock::now().time_since_epoch().count();
		       }));
		for (int i = 0; i < 21; i++) {
			const pmcyc::scoped_span s(clock, hist);

			NOPS;
		}
		try {
			const pmcyc::scoped_span s(clock, thrown);

			throw std::exception();
		} catch (const std::exception &) {
		}
		with_setup.samples = 20;
		with_setup.warm_up_seconds = 1e-4;
		with_setup.run([&] { setups++; }, [] { NOPS; });
		printf(", \"with_setup\": %f, \"setups\": %d", with_setup.result.cycles.median,
		       setups);

		const auto chrono = pmcyc::steady_clock::now();
		const uint64_t now = pmcyc_now_ns(clock);

		printf(", \"behind_c\": %.0f, \"since_start\": %.0f",
		       (double)now - (double)chrono.time_since_epoch().count(),
		       (double)(chrono - before_main).count());
	}
	printf(", \"in_hist\": %lu, \"thrown\": %lu, \"refused\": %d, \"left_open\": %d}\n",
	       pmcyc_hist_percentile(&hist, 50), thrown.cycles, refused,
	       open_descriptors() - descriptors);
}
