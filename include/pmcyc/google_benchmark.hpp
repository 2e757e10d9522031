// SPDX-License-Identifier: MIT
// Cycles in a Google Benchmark suite. In place of "for (auto _ : state)", write
//
//	for (auto _ : pmcyc::counted(state))
//
// That adds these counters to the benchmark's output:
//
//   cycles     The mean cycles of one iteration.
//   spoiled    The fraction of iterations that were left out of the mean because the thread was
//              preempted or migrated. If it is 1, none was clean, and the mean uses them all.
//   estimated  Present if over 1% of the iterations had their cycles computed from the time.
//              With perf-syscall the limit is a fifth, as slow system calls cause a few estimates.
#ifndef PMCYC_GOOGLE_BENCHMARK_HPP
#define PMCYC_GOOGLE_BENCHMARK_HPP

#include <algorithm>
#include <benchmark/benchmark.h>

#include "pmcyc.hpp"

namespace pmcyc
{

// Times each batch of iterations with one span. A batch is long compared with the cost of a span,
// and short compared with the scheduler's time slice.
class counted
{
      public:
	explicit counted(benchmark::State &state)
	    : state_(state), clock_(threads_clock()),
	      left_(static_cast<uint64_t>(state.max_iterations))
	{
		if (!clock_)
			state.SkipWithError("pmcyc_open failed; see PMCYC_SOURCE and pmcyc status");
	}

	// Use pause() and resume() instead of the state's PauseTiming() and ResumeTiming(), which
	// do not stop the counting of cycles.
	void pause()
	{
		end_span();
		state_.PauseTiming();
	}

	PMCYC_METHOD_ void resume()
	{
		state_.ResumeTiming();
		mark_ = pmcyc_begin(clock_);
	}

	struct __attribute__((unused)) value {
	};

	struct iterator {
		counted *loop;
		uint64_t left;

		PMCYC_METHOD_ value operator*() const
		{
			return value();
		}
		PMCYC_METHOD_ void operator++()
		{
			left--;
		}
		PMCYC_METHOD_ bool operator!=(const iterator &)
		{
			return PMCYC_LIKELY_(left) || (left = loop->next_batch()) != 0;
		}
	};

	PMCYC_METHOD_ iterator begin()
	{
		return iterator{ this, 0 };
	}
	PMCYC_METHOD_ iterator end()
	{
		return iterator{ this, 0 };
	}

      private:
	static constexpr uint64_t batch_cycles = 100000;

	struct sum {
		double cycles, iterations;
	};

	static pmcyc_clock *threads_clock()
	{
		static thread_local std::error_code error;
		static thread_local clock own(error);

		return error ? nullptr : static_cast<pmcyc_clock *>(own);
	}

	PMCYC_METHOD_ void end_span()
	{
		const pmcyc_span span = pmcyc_end(clock_, mark_);

		cycles_ += span.cycles;
		flags_ |= span.flags;
	}

	// Ends the current batch. Returns the number of iterations in the next batch, or 0 at the
	// end.
	__attribute__((noinline)) uint64_t next_batch()
	{
		if (batch_) {
			end_span();
			sum &kind = flags_ & PMCYC_SPOILED ? spoiled_ : clean_;

			kind.cycles += static_cast<double>(cycles_);
			kind.iterations += static_cast<double>(batch_);
			if ((flags_ & (PMCYC_SPOILED | PMCYC_ESTIMATED)) == PMCYC_ESTIMATED)
				estimated_iterations_ += static_cast<double>(batch_);
		}
		batch_ = std::min(left_, !batch_		? 1 :
					 cycles_ < batch_cycles ? 2 * batch_ :
								  batch_);
		left_ -= batch_;
		if (!state_.KeepRunningBatch(
			    static_cast<benchmark::IterationCount>(batch_ ? batch_ : 1))) {
			report();
			return 0;
		}
		cycles_ = flags_ = 0;
		mark_ = pmcyc_begin(clock_);
		return batch_;
	}

	void report()
	{
		const sum &used = clean_.iterations > 0 ? clean_ : spoiled_;
		const auto mean = benchmark::Counter::kAvgThreads;

		if (!(used.iterations > 0))
			return;
		state_.counters["cycles"] = { used.cycles / used.iterations, mean };
		state_.counters["spoiled"] = {
			spoiled_.iterations / (spoiled_.iterations + clean_.iterations), mean
		};
		if (estimated_iterations_ >
			    used.iterations * (clock_->source.by_call ? 0.2 : 0.01) ||
		    !pmcyc_counts(clock_))
			state_.counters["estimated"] = { 1, mean };
	}

	benchmark::State &state_;
	pmcyc_clock *clock_;
	uint64_t left_, batch_ = 0, cycles_ = 0;
	unsigned int flags_ = 0;
	double estimated_iterations_ = 0;
	pmcyc_mark mark_ = {};
	sum clean_ = {}, spoiled_ = {};
};

} // namespace pmcyc

#endif
