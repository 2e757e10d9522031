/* SPDX-License-Identifier: MIT */
/* How each benchmark changed from one side to the other. */
#ifndef BENCHMARKS_CHANGES_H
#define BENCHMARKS_CHANGES_H

#include "lib/base/warning.h"
#include "saved.h"

/* That any interval of a comparison misses its true change. */
#define CHANCE_OF_ERROR 0.01

enum {
	OLD,
	NEW,
	SIDES
};

/* The first three have a percentage. */
enum verdict {
	VERDICT_NO_EVIDENCE,
	VERDICT_FASTER,
	VERDICT_SLOWER,
	VERDICT_SPOILED,
	VERDICT_ONLY_OLD,
	VERDICT_ONLY_NEW
};

struct change_side {
	const struct saved_benchmark *saved; /* null if it is not on this side */
	size_t runs; /* that could be used */
	double median; /* the geometric mean of theirs */
};

struct change {
	const char *name;
	enum unit unit;
	enum verdict verdict;
	struct change_side sides[SIDES];
	double percent, low, high;
	char note[400]; /* what else is known of it, or empty */
};

/* Zero it first, and free it whatever happens. It points into the saved results. */
struct changes {
	ARRAY(struct change) all;
	struct warnings warnings;
};

/* With the unit UNITS, it takes cycles where they were counted, and else ns. False without memory. */
bool changes_find(struct changes *changes, const struct saved_side sides[SIDES], enum unit unit);
void changes_free(struct changes *changes);

/* Why a run cannot be used, or null. */
const char *run_fault(const struct saved_run *run, enum unit unit);

static inline bool has_percent(const struct change *change)
{
	return change->verdict <= VERDICT_SLOWER;
}

/* Whether its whole interval is above the limit, in percent. */
static inline bool is_regression(const struct change *change, double limit)
{
	return change->verdict == VERDICT_SLOWER && change->low > limit;
}

#endif
