/* SPDX-License-Identifier: MIT */
/* Part of bench.h: whether two pieces of code, or two kinds of input, take different times. */
#ifndef PMCYC_BENCH_COMPARE_H
#define PMCYC_BENCH_COMPARE_H

#include "bench_run.h"

/* Fewer cannot show a difference at the usual level. */
#define PMCYC_FEWEST_PAIRS_ 20

struct pmcyc_comparison {
	int error; /* as in a result, or -EBUSY if too few pairs were clean to tell */
	int differ; /* whether chance is within level */
	double chance; /* at most, of so clear a difference if there were none */
	double level;
	struct pmcyc_stats difference; /* the second's cycles less the first's, over the pairs */
	size_t pairs;
	const struct pmcyc_bench *first, *second;
	uint64_t reserved_[8];
};

/* Not for keys: a counter's bits, well mixed. */
static inline uint64_t pmcyc_random_(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	for (int round = 0; round < 3; round++)
		bits = (bits ^ bits >> 31) * UINT64_C(0xd1342543de82ef95);
	return bits ^ bits >> 32;
}

struct pmcyc_duel_ {
	struct pmcyc_bench *sides[2];
	uint64_t random;
	unsigned char *input; /* for fixed against random input; else size is 0 */
	const unsigned char *fixed;
	size_t size;
};

/* Both kinds of input take the same instructions and touch the same memory. */
static inline void pmcyc_duel_fill_(struct pmcyc_duel_ *duel, unsigned int side)
{
	unsigned int mask = 0U - side;

	PMCYC_HIDE(mask);
	for (size_t i = 0; i < duel->size; i++)
		duel->input[i] = (unsigned char)((pmcyc_random_(&duel->random) & mask) |
						 (duel->fixed[i] & ~mask));
}

static inline void pmcyc_duel_sample_(struct pmcyc_duel_ *duel, unsigned int side)
{
	struct pmcyc_bench *b = duel->sides[side];

	pmcyc_duel_fill_(duel, side);
	if (b->setup)
		b->setup(b->data);
	pmcyc_bench_call_(b);
}

/* One number for both, so that a sample's fixed costs weigh the same on each. */
static inline uint64_t pmcyc_duel_repetitions_(const struct pmcyc_bench *a,
					       const struct pmcyc_bench *b)
{
	const uint64_t x = a->result.repetitions, y = b->result.repetitions;
	const uint64_t fewer = x < y ? x : y, more = x < y ? y : x;

	if (a->setup || b->setup)
		return fewer;
	return more < 16 * fewer ? more : 16 * fewer;
}

static inline void pmcyc_duel_run_(struct pmcyc_duel_ *duel)
{
	struct pmcyc_bench *a = duel->sides[0], *b = duel->sides[1];

	for (unsigned int side = 0; side < 2; side++) {
		duel->sides[side]->since_ = pmcyc_now_ns(a->clock_);
		while (duel->sides[side]->phase_ == PMCYC_WARMING_)
			pmcyc_duel_sample_(duel, side);
	}
	a->result.repetitions = b->result.repetitions = pmcyc_duel_repetitions_(a, b);
	a->since_ = b->since_;

	while (!pmcyc_bench_enough_(a, 31) || !pmcyc_bench_enough_(b, 31)) {
		unsigned int side = (unsigned int)(pmcyc_random_(&duel->random) & 1), turns = 2;

		/* Not unrolled, so that each side runs from the same code. */
		PMCYC_HIDE(turns);
		for (; turns; turns--, side ^= 1)
			pmcyc_duel_sample_(duel, side);
	}
}

static inline int pmcyc_duel_judge_(struct pmcyc_comparison *result)
{
	const struct pmcyc_bench_result *a = &result->first->result, *b = &result->second->result;
	double *differences = (double *)calloc(a->count + 1, sizeof(*differences));

	if (!differences)
		return -ENOMEM;
	for (size_t i = 0; i < a->count; i++) {
		if (!((a->samples[i].flags | b->samples[i].flags) & PMCYC_SPOILED))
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

static inline struct pmcyc_comparison pmcyc_duel_hold_(struct pmcyc_duel_ *duel, int err)
{
	struct pmcyc_bench *a = duel->sides[0], *b = duel->sides[1];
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
		err = pmcyc_bench_prepare_(duel->sides[side], side ? a->events_ : NULL);
	if (!err) {
		duel->random = pmcyc_kernel_now_();
		pmcyc_duel_run_(duel);
	}
	for (int side = 0; side < 2 && !err; side++)
		err = pmcyc_bench_conclude_(duel->sides[side]);
	result.error = err ? err : pmcyc_duel_judge_(&result);
	return result;
}

/*
 * Times a->run and b->run in pairs, each pair in random order, and leaves a
 * result in both. They must share a clock. The first's samples, repetitions,
 * events and level hold for both; samples, if set, must be 20 or more.
 */
static inline struct pmcyc_comparison pmcyc_bench_compare(struct pmcyc_bench *a,
							  struct pmcyc_bench *b)
{
	struct pmcyc_duel_ duel = { { a, b }, 0, NULL, NULL, 0 };

	return pmcyc_duel_hold_(&duel, 0);
}

/*
 * Whether the time of fixed->run depends on its input. Before each sample and
 * its setup, "input" gets what it holds now, or random bytes; it is put back at
 * the end. "random" takes every setting but its name from "fixed".
 */
static inline struct pmcyc_comparison pmcyc_bench_compare_inputs(struct pmcyc_bench *fixed,
								 struct pmcyc_bench *random,
								 void *input, size_t size)
{
	unsigned char *saved = (unsigned char *)malloc(size + !size);
	struct pmcyc_duel_ duel = { { fixed, random }, 0, (unsigned char *)input, saved, size };
	const char *name = random->name;
	struct pmcyc_comparison result;

	memmove(random, fixed, offsetof(struct pmcyc_bench, result));
	random->name = name;
	if (saved && size)
		memcpy(saved, input, size);
	result = pmcyc_duel_hold_(&duel, !size ? -EINVAL : saved ? 0 : -ENOMEM);
	if (saved && size)
		memcpy(input, saved, size);
	free(saved);
	return result;
}

#endif
