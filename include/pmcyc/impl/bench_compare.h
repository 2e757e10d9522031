/* SPDX-License-Identifier: MIT */
/* Whether two pieces of code, or two kinds of input, take different times. */
#ifndef PMCYC_IMPL_BENCH_COMPARE_H
#define PMCYC_IMPL_BENCH_COMPARE_H

#include "bench_run.h"
#include "keep.h"
#include "stats.h"

/* Fewer pairs cannot show a difference at the default significance level. */
#define PMCYC_FEWEST_PAIRS_ 20

/* A pseudo-random generator that mixes the bits of a counter. It is not for cryptography. */
static inline uint64_t pmcyc_random_(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	for (int round = 0; round < 3; round++)
		bits = (bits ^ bits >> 31) * UINT64_C(0xd1342543de82ef95);
	return bits ^ bits >> 32;
}

struct pmcyc_compare_state_ {
	struct pmcyc_bench *sides[2];
	uint64_t random;
	unsigned char *input; /* for fixed against random input; else size is 0 */
	const unsigned char *fixed;
	size_t size;
};

/*
 * Fills in the input. Fixed and random input are written with the same instructions, which touch
 * the same memory.
 */
static inline void pmcyc_compare_fill_input_(struct pmcyc_compare_state_ *state, unsigned int side)
{
	unsigned int mask = 0U - side;

	PMCYC_HIDE_(mask);
	for (size_t i = 0; i < state->size; i++)
		state->input[i] = (unsigned char)((pmcyc_random_(&state->random) & mask) |
						  (state->fixed[i] & ~mask));
}

static inline void pmcyc_compare_sample_(struct pmcyc_compare_state_ *state, unsigned int side)
{
	struct pmcyc_bench *b = state->sides[side];

	pmcyc_compare_fill_input_(state, side);
	if (b->setup)
		b->setup(b->data);
	pmcyc_bench_call_(b);
}

/*
 * Chooses one number of repetitions for both sides, so that the fixed cost of a sample affects both
 * equally.
 */
static inline uint64_t pmcyc_compare_repetitions_(const struct pmcyc_bench *a,
						  const struct pmcyc_bench *b)
{
	const uint64_t x = a->result.repetitions, y = b->result.repetitions;
	const uint64_t fewer = x < y ? x : y, more = x < y ? y : x;

	if (a->setup || b->setup)
		return fewer;
	return more < 16 * fewer ? more : 16 * fewer;
}

static inline void pmcyc_compare_sample_all_(struct pmcyc_compare_state_ *state)
{
	struct pmcyc_bench *a = state->sides[0], *b = state->sides[1];

	for (unsigned int side = 0; side < 2; side++) {
		state->sides[side]->since_ = pmcyc_now_ns(a->clock_);
		while (state->sides[side]->phase_ == PMCYC_WARMING_)
			pmcyc_compare_sample_(state, side);
	}
	a->result.repetitions = b->result.repetitions = pmcyc_compare_repetitions_(a, b);
	a->since_ = b->since_;

	while (!pmcyc_bench_enough_(a, 31) || !pmcyc_bench_enough_(b, 31)) {
		unsigned int side = (unsigned int)(pmcyc_random_(&state->random) & 1), turns = 2;

		/*
		 * Keep the compiler from unrolling the loop, so that both sides run from the same
		 * code.
		 */
		PMCYC_HIDE_(turns);
		for (; turns; turns--, side ^= 1)
			pmcyc_compare_sample_(state, side);
	}
}

static inline int pmcyc_compare_conclude_(struct pmcyc_comparison *result)
{
	const struct pmcyc_bench_result *a = &result->first->result, *b = &result->second->result;
	const unsigned int left_out =
		(pmcyc_bench_left_out_(result->first) & pmcyc_bench_left_out_(result->second)) |
		PMCYC_SPOILED;
	double *differences = (double *)calloc(a->count + 1, sizeof(*differences));

	if (!differences)
		return -ENOMEM;
	for (size_t i = 0; i < a->count; i++) {
		if (!((a->samples[i].flags | b->samples[i].flags) & left_out))
			differences[result->pairs++] =
				((double)b->samples[i].cycles - (double)a->samples[i].cycles) /
				(double)a->repetitions;
	}
	if (result->pairs >= PMCYC_FEWEST_PAIRS_) {
		result->chance = pmcyc_chance_(differences, result->pairs);
		result->differ = result->chance <= result->level;
		result->difference = pmcyc_stats_of_(differences, result->pairs);
	}
	free(differences);
	return result->pairs >= PMCYC_FEWEST_PAIRS_ ? 0 : -EBUSY;
}

static inline struct pmcyc_comparison pmcyc_compare_(struct pmcyc_compare_state_ *state, int err)
{
	struct pmcyc_bench *a = state->sides[0], *b = state->sides[1];
	struct pmcyc_comparison result;

	memset(&result, 0, sizeof(result));
	result.first = a;
	result.second = b;
	result.chance = 1;
	result.level = a->level > 0 ? a->level : 0.01;
	b->samples = a->samples;
	b->events = a->events;
	b->repetitions = a->repetitions;
	if (!err && (a == b || !a->run || !b->run || a->clock_ != b->clock_ ||
		     pmcyc_bench_wanted_(a) < PMCYC_FEWEST_PAIRS_))
		err = -EINVAL;
	for (int side = 0; side < 2 && !err; side++)
		err = pmcyc_bench_prepare_(state->sides[side], side ? a : NULL);
	if (!err) {
		state->random = pmcyc_kernel_now_();
		pmcyc_compare_sample_all_(state);
	}
	for (int side = 0; side < 2 && !err; side++)
		err = pmcyc_bench_conclude_(state->sides[side]);
	result.error = err ? err : pmcyc_compare_conclude_(&result);
	return result;
}

PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare(struct pmcyc_bench *a, struct pmcyc_bench *b)
{
	struct pmcyc_compare_state_ state = { { a, b }, 0, NULL, NULL, 0 };

	return pmcyc_compare_(&state, 0);
}

PMCYC_API_ struct pmcyc_comparison pmcyc_bench_compare_inputs(struct pmcyc_bench *fixed,
							      struct pmcyc_bench *random,
							      void *input, size_t size)
{
	unsigned char *saved = (unsigned char *)malloc(size + !size);
	struct pmcyc_compare_state_ state = {
		{ fixed, random }, 0, (unsigned char *)input, saved, size
	};
	const char *name = random->name;
	struct pmcyc_comparison result;

	memmove(random, fixed, offsetof(struct pmcyc_bench, result));
	random->name = name;
	if (saved && size)
		memcpy(saved, input, size);
	result = pmcyc_compare_(&state, !size ? -EINVAL : saved ? 0 : -ENOMEM);
	if (saved && size)
		memcpy(input, saved, size);
	free(saved);
	return result;
}

#endif
