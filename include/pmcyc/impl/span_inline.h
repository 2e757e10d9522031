/* SPDX-License-Identifier: MIT */
/* The usual path of a span: no context switch, and an unchanged rate. */
#ifndef PMCYC_IMPL_SPAN_INLINE_H
#define PMCYC_IMPL_SPAN_INLINE_H

/* The inline tests work in cycles with this many bits after the point. */
#define PMCYC_AGREE_SHIFT_ 24

/* Keeps the compiler from rearranging the arithmetic around a value, into more instructions. */
#define PMCYC_AS_WRITTEN_(value) __asm__("" : "+r"(value))

/* How far the cycles are above what the ticks stand for, plus a bias. It may wrap. */
PMCYC_INLINE_ uint64_t pmcyc_excess_(const struct pmcyc_clock *c, uint64_t cycles, uint64_t ticks,
				     uint64_t bias)
{
	uint64_t sum = ticks * c->agree_scale + bias;

	PMCYC_AS_WRITTEN_(sum);
	return sum + (cycles << PMCYC_AGREE_SHIFT_);
}

/* Whether a span's cycles are within c->slack of its ticks, as pmcyc_make_span_() would find. */
PMCYC_INLINE_ int pmcyc_agrees_(const struct pmcyc_clock *c, uint64_t cycles, uint64_t ticks,
				uint64_t window)
{
	return pmcyc_excess_(c, cycles, ticks, c->agree_bias) < window;
}

/* Whether the rate has held from the kept reading to this one. */
PMCYC_INLINE_ int pmcyc_rate_held_(const struct pmcyc_clock *c, struct pmcyc_reading_ now)
{
	return pmcyc_excess_(c, now.cycles, now.ticks, c->kept_bias) < c->kept_window;
}

PMCYC_INLINE_ int64_t pmcyc_at_least_0_(int64_t value)
{
#if PMCYC_HAVE_COUNTER
	__asm__("bic %0, %1, %1, asr #63" : "=r"(value) : "r"(value));
	return value;
#else
	return value < 0 ? 0 : value;
#endif
}

/* Cycles-only spans and polls let this many cycles pass between reads of the timer. */
#define PMCYC_UNTIMED_CYCLES_ 65536U

/* Whether code that reads only cycles, and has just read these, may leave the timer alone. */
PMCYC_INLINE_ int pmcyc_timer_read_lately_(const struct pmcyc_clock *c, uint64_t cycles)
{
	return c->untimed_until - cycles <= PMCYC_UNTIMED_CYCLES_;
}

/*
 * Optimised code adds the same few instructions to every span. Other code copies
 * the mark about, or checks each access, in ways that differ by compiler and
 * language. So a clock keeps an overhead for each of these builds.
 */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__SANITIZE_HWADDRESS__)
#define PMCYC_SANITIZED_ 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) || \
	__has_feature(memory_sanitizer) || __has_feature(hwaddress_sanitizer)
#define PMCYC_SANITIZED_ 1
#endif
#endif

PMCYC_INLINE_ uint32_t pmcyc_this_build_(void)
{
#if defined(PMCYC_SANITIZED_) && defined(__OPTIMIZE__)
	return 7;
#elif defined(PMCYC_SANITIZED_)
	return 6;
#elif defined(__OPTIMIZE__) && defined(__clang__)
	return 8;
#elif defined(__OPTIMIZE__)
	/* No macro tells of gcc's -Og. But it does not work out single bits, as -O1 does. */
	uint32_t any;

	__asm__("" : "=r"(any));
	any |= 1;
	any += 2;
	any *= 5;
	return !__builtin_constant_p(any & 1);
#elif defined(__clang__) && defined(__cplusplus)
	return 5;
#elif defined(__clang__)
	return 4;
#elif defined(__cplusplus)
	return 3;
#else
	return 2;
#endif
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin(struct pmcyc_clock *c)
{
	struct pmcyc_mark mark;

	PMCYC_READ_START_(c, PMCYC_READ_FIRST_, mark);
	mark.reserved_ = 0;
	return mark;
}

PMCYC_HOT_ struct pmcyc_mark pmcyc_begin_cycles(struct pmcyc_clock *c)
{
	struct pmcyc_mark mark;

	PMCYC_READ_START_(c, PMCYC_READ_ORDERED_, mark);
	mark.reserved_ = 0;
	return mark;
}

/* The cycles and ticks of a span, with its overhead. Up to the read, it is pmcyc_end(). */
PMCYC_INLINE_ struct pmcyc_reading_ pmcyc_end_raw_(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_mark now;
	struct pmcyc_reading_ last;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_LAST_, "", now);
	if (PMCYC_LIKELY_(now.cycles_)) {
		last.cycles = now.cycles_;
		last.ticks = now.ticks_;
	} else {
#if defined(__clang__) && defined(__OPTIMIZE__)
		/* For the jump back from a slow start, which clang saves in so short a function. */
		__asm__ __volatile__("nop");
#endif
		last = pmcyc_read_slowly_(c, now.reserved_, 1);
	}
	last.cycles -= mark.cycles_;
	last.ticks -= mark.ticks_;
	return last;
}

PMCYC_OUTLINE_ struct pmcyc_reading_ pmcyc_empty_span_(struct pmcyc_clock *c)
{
	struct pmcyc_mark mark = pmcyc_begin(c);

	return pmcyc_end_raw_(c, mark);
}

PMCYC_INLINE_ struct pmcyc_site_ pmcyc_this_site_(int ended_inline)
{
	const struct pmcyc_site_ site = { pmcyc_empty_span_, pmcyc_this_build_(),
					  (uint32_t)ended_inline };

	return site;
}

/* In one instruction, where gcc would take two. */
PMCYC_INLINE_ void pmcyc_load_build_(const struct pmcyc_build_ *build, uint64_t *window,
				     uint64_t *subtracted)
{
#if PMCYC_HAVE_COUNTER && defined(__AARCH64EL__) && !defined(__clang__)
	__extension__ unsigned __int128 both;

	__builtin_memcpy(&both, build, sizeof(both));
	PMCYC_AS_WRITTEN_(both);
	*window = (uint64_t)both;
	*subtracted = (uint64_t)(both >> 64);
#else
	*window = build->window;
	*subtracted = build->subtracted;
#endif
}

PMCYC_HOT_ struct pmcyc_span pmcyc_end(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_mark now;
	struct pmcyc_reading_ last;
	int ended_inline;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_LAST_, "", now);
	if (PMCYC_LIKELY_(now.cycles_)) {
		const uint64_t cycles = now.cycles_ - mark.cycles_;
		uint64_t window, subtracted;

		pmcyc_load_build_(&pmcyc_page_of_(now.reserved_)->builds[pmcyc_this_build_()],
				  &window, &subtracted);
		last.cycles = now.cycles_;
		last.ticks = now.ticks_;
		if (PMCYC_LIKELY_((now.epoch_ == mark.epoch_) & pmcyc_rate_held_(c, last) &
				  pmcyc_agrees_(c, cycles, last.ticks - mark.ticks_, window))) {
			const int64_t net = pmcyc_at_least_0_((int64_t)(cycles - subtracted));
			const struct pmcyc_span span = { (uint64_t)net,
							 (double)net * c->ns_per_cycle,
							 c->inline_flags, 0 };

			return span;
		}
		ended_inline = 1;
	} else {
		last = pmcyc_read_slowly_(c, now.reserved_, 1);
		ended_inline = 0;
	}
	return pmcyc_finish_(c, mark.epoch_, last, last.cycles - mark.cycles_,
			     last.ticks - mark.ticks_, pmcyc_this_site_(ended_inline));
}

PMCYC_HOT_ struct pmcyc_count pmcyc_end_cycles(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	struct pmcyc_mark now;
	struct pmcyc_reading_ last;
	int ended_inline;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_ORDERED_, "", now);
	if (PMCYC_LIKELY_(now.cycles_)) {
		const struct pmcyc_build_ *build =
			&pmcyc_page_of_(now.reserved_)->builds[pmcyc_this_build_()];
		const struct pmcyc_count count = { now.cycles_ - mark.cycles_ - build->subtracted,
						   0, 0 };

		if (PMCYC_LIKELY_(now.epoch_ == mark.epoch_ && (int64_t)count.cycles >= 0 &&
				  pmcyc_timer_read_lately_(c, now.cycles_)))
			return count;
		last.cycles = now.cycles_;
		last.ticks = now.ticks_;
		ended_inline = 1;
	} else {
		last = pmcyc_read_slowly_(c, now.reserved_, 0);
		ended_inline = 0;
	}
	return pmcyc_finish_cycles_(c, mark.epoch_, last, last.cycles - mark.cycles_,
				    last.ticks - mark.ticks_, pmcyc_this_site_(ended_inline));
}

PMCYC_HOT_ struct pmcyc_count pmcyc_cycles(struct pmcyc_clock *c)
{
	struct pmcyc_mark now;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_PLAIN_, "", now);
	if (PMCYC_LIKELY_(now.cycles_)) {
		const struct pmcyc_count count = { now.cycles_, 0, 0 };

		return count;
	}
	return pmcyc_cycles_slowly_(c);
}

#endif
