// SPDX-License-Identifier: MIT
// The C++ interface: a scoped span, benchmarks of lambdas, and std::chrono.
#include <algorithm>
#include <numeric>
#include <pmcyc/pmcyc.hpp>
#include <vector>

int main()
{
	const auto start = pmcyc::steady_clock::now();
	pmcyc::clock clock;
	std::vector<int> data(1000);
	pmcyc_span filling;

	{
		const pmcyc::scoped_span span(clock, filling);

		std::iota(data.begin(), data.end(), 0);
	}
	printf("filling: %.0f ns, flags %u\n", filling.ns, filling.flags);

	pmcyc::bench sort(clock, "sort");
	sort.run([&] { std::reverse(data.begin(), data.end()); },
		 [&] { std::sort(data.begin(), data.end()); });
	sort.print();

	pmcyc::bench scan(clock, "scan"), search(clock, "binary search");
	const pmcyc_comparison verdict = pmcyc::compare(
		&scan, [&] { return std::find(data.begin(), data.end(), 900); }, &search,
		[&] { return std::lower_bound(data.begin(), data.end(), 900); });
	pmcyc_comparison_print(&verdict, stdout);

	const std::chrono::duration<double> taken = pmcyc::steady_clock::now() - start;
	printf("in all: %.3f s\n", taken.count());
	return verdict.error != 0;
}
