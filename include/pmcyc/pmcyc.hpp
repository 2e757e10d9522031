// SPDX-License-Identifier: MIT
// The interface for C++11 and later. Each class is a thin wrapper around the C functions, and
// converts to the structure that they take.
//
//	pmcyc::clock clock;
//	pmcyc::bench sum(clock, "sum");
//
//	sum.run([&] { return std::accumulate(data.begin(), data.end(), 0); });
//	sum.print();
#ifndef PMCYC_PMCYC_HPP
#define PMCYC_PMCYC_HPP

#include <chrono>
#include <string>
#include <system_error>
#include <type_traits>

#include "bench.h"
#include "histogram.h"

namespace pmcyc
{

// One thread's clock. The constructor opens it, and the destructor closes it.
class clock
{
      public:
	// Calls pmcyc_open(). On failure it throws std::system_error, or aborts if the program is
	// built without exceptions.
	explicit clock(unsigned int flags = 0)
	{
		const int err = pmcyc_open(&clock_, flags);

		if (!err)
			return;
#ifdef __cpp_exceptions
		throw std::system_error(-err, std::generic_category(), "pmcyc_open");
#else
		fprintf(stderr, "pmcyc_open: %s\n", strerror(-err));
		abort();
#endif
	}

	// After a failure, "error" is set, and the clock must not be used.
	explicit clock(std::error_code &error, unsigned int flags = 0) noexcept
	{
		error.assign(-pmcyc_open(&clock_, flags), std::generic_category());
	}

	clock(const clock &) = delete;
	clock &operator=(const clock &) = delete;
	~clock()
	{
		pmcyc_close(&clock_);
	}

	PMCYC_METHOD_ operator pmcyc_clock *() noexcept
	{
		return &clock_;
	}
	PMCYC_METHOD_ pmcyc_mark begin() noexcept
	{
		return pmcyc_begin(&clock_);
	}
	PMCYC_METHOD_ pmcyc_span end(pmcyc_mark mark) noexcept
	{
		return pmcyc_end(&clock_, mark);
	}

      private:
	pmcyc_clock clock_;
};

// Times the rest of the enclosing scope, however the scope is left. The result is stored in a span,
// or recorded as one value in a histogram.
class scoped_span
{
      public:
	PMCYC_METHOD_ scoped_span(pmcyc_clock *c, pmcyc_span &result) noexcept
	    : clock_(c), span_(&result), hist_(nullptr), mark_(pmcyc_begin(c))
	{
	}

	PMCYC_METHOD_ scoped_span(pmcyc_clock *c, pmcyc_hist &hist) noexcept
	    : clock_(c), span_(nullptr), hist_(&hist), mark_(pmcyc_begin(c))
	{
	}

	scoped_span(const scoped_span &) = delete;
	scoped_span &operator=(const scoped_span &) = delete;

	PMCYC_METHOD_ ~scoped_span()
	{
		const pmcyc_span span = pmcyc_end(clock_, mark_);

		if (span_)
			*span_ = span;
		else
			pmcyc_hist_record_span(hist_, span);
	}

      private:
	pmcyc_clock *clock_;
	pmcyc_span *span_;
	pmcyc_hist *hist_;
	// Unless the class has a mutable member, gcc 12 keeps a const scoped_span in memory, and
	// the span would include those memory accesses.
	mutable pmcyc_mark mark_;
};

template <class Work> PMCYC_INLINE_ void call_(Work &work, std::true_type /* returns void */)
{
	work();
}

template <class Work> PMCYC_INLINE_ void call_(Work &work, std::false_type)
{
	PMCYC_KEEP(work());
}

template <class Work> PMCYC_INLINE_ void call_(Work &work)
{
	call_(work, std::is_void<decltype(work())>());
}

// Times a lambda, which is inlined into the loop. Its return value is passed to PMCYC_KEEP(). This
// also works on the benchmark that a suite passes to its functions.
template <class Work> const pmcyc_bench_result &run(pmcyc_bench *b, Work &&work)
{
	PMCYC_BENCH_LOOP(b)
		call_(work);
	return b->result;
}

// Like run() above, but calls the lambda "setup" before each sample, without timing it.
template <class Setup, class Work>
const pmcyc_bench_result &run(pmcyc_bench *b, Setup setup, Work &&work)
{
	b->data = &setup;
	b->setup = [](void *data) { (*static_cast<Setup *>(data))(); };
	run(b, work);
	b->setup = nullptr;
	b->data = nullptr;
	return b->result;
}

// Compares two lambdas with pmcyc_bench_compare(). It overwrites the fields "run" and "data" of
// both benchmarks.
template <class First, class Second>
pmcyc_comparison compare(pmcyc_bench *a, First first, pmcyc_bench *b, Second second)
{
	a->data = &first;
	a->run = [](void *data) { call_(*static_cast<First *>(data)); };
	b->data = &second;
	b->run = [](void *data) { call_(*static_cast<Second *>(data)); };
	const pmcyc_comparison result = pmcyc_bench_compare(a, b);

	a->run = b->run = nullptr;
	a->data = b->data = nullptr;
	return result;
}

// A benchmark that owns its name and its samples. It inherits the settings and the result from
// struct pmcyc_bench.
class bench : public pmcyc_bench
{
      public:
	bench(pmcyc_clock *c, std::string its_name) : name_(std::move(its_name))
	{
		pmcyc_bench_init(this, c, name_.c_str());
	}

	bench(const bench &) = delete;
	bench &operator=(const bench &) = delete;
	~bench()
	{
		pmcyc_bench_free(this);
	}

	// run(work), or run(setup, work).
	template <class... Lambdas> const pmcyc_bench_result &run(Lambdas &&...lambdas)
	{
		return pmcyc::run(this, std::forward<Lambdas>(lambdas)...);
	}

	int print(FILE *out = stdout) const
	{
		return pmcyc_bench_print(this, 1, out);
	}
	int print_json(FILE *out = stdout) const
	{
		return pmcyc_bench_print_json(this, 1, out);
	}

      private:
	std::string name_;
};

// The nanoseconds per tick. Because "early" is a static member of a template, it is initialised
// before main(), but only in programs that use it.
template <class Unused = void> struct tick_ {
	uint64_t whole, fraction;
	static tick_ early;

	__attribute__((noinline)) static const tick_ &measured() noexcept
	{
		static const tick_ once = [] {
			pmcyc_clock c;
			const int err = pmcyc_open_source(&c, PMCYC_SOURCE_TIMER);
			const tick_ tick = { err ? 0 : c.timer.ns_whole,
					     err ? 0 : c.timer.ns_fraction };

			pmcyc_close(&c);
			return tick;
		}();

		return once;
	}
};

template <class Unused> tick_<Unused> tick_<Unused>::early = tick_<Unused>::measured();

template <class Tick> PMCYC_INLINE_ uint64_t now_ns_()
{
	if (PMCYC_LIKELY_(Tick::early.whole | Tick::early.fraction))
		return pmcyc_scaled_now_(Tick::early.whole, Tick::early.fraction);
	return pmcyc_scaled_now_(Tick::measured().whole, Tick::measured().fraction);
}

// pmcyc_now_ns() as a clock of std::chrono, for any thread.
struct steady_clock {
	using duration = std::chrono::nanoseconds;
	using rep = duration::rep;
	using period = duration::period;
	using time_point = std::chrono::time_point<steady_clock>;
	static constexpr bool is_steady = true;

	template <class Tick = tick_<>> PMCYC_METHOD_ static time_point now() noexcept
	{
		return time_point(duration(static_cast<rep>(now_ns_<Tick>())));
	}
};

} // namespace pmcyc

#endif
