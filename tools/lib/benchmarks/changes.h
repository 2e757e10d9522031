/* SPDX-License-Identifier: MIT */
/* How each benchmark changed between the two sides: the old results and the new results. */
#ifndef BENCHMARKS_CHANGES_H
#define BENCHMARKS_CHANGES_H

#include "lib/base/warning.h"
#include "saved.h"

/* The chance that any of the intervals in a comparison misses the true change. */
#define CHANCE_OF_ERROR 0.01

enum {
	OLD,
	NEW,
	SIDES
};

/* Only the first three verdicts come with a change in percent. */
enum verdict {
	VERDICT_NO_EVIDENCE,
	VERDICT_FASTER,
	VERDICT_SLOWER,
	VERDICT_SPOILED,
	VERDICT_SKIPPED,
	VERDICT_ONLY_OLD,
	VERDICT_ONLY_NEW
};

/* A benchmark's outcome against the limit of --fail-above, from the best to the worst. */
enum outcome {
	OUTCOME_PASS,
	OUTCOME_UNDECIDED, /* the slowdown may well be far above the limit */
	OUTCOME_REGRESSION /* the whole interval is above the limit */
};

/* The statistic that summarises the samples of one run. */
enum statistic {
	STATISTIC_MEDIAN,
	STATISTIC_MEAN,
	STATISTICS
};

struct odd_run {
	size_t index; /* the run's index among its benchmark's runs */
	double percent; /* how far the run is from the mean of the runs that were used */
};

/* The change in one statistic. */
struct estimate {
	bool known;
	struct {
		size_t runs; /* how many runs were used */
		size_t left_out;
		double value; /* the geometric mean of the runs that were used */
		ARRAY(struct odd_run) odd;
	} sides[SIDES];
	double percent, low, high;
	enum outcome outcome;
	bool has_two_groups; /* one side's runs form two groups that are far apart */
	double smallest; /* the smallest slowdown, in percent, that these runs could detect */
	/*
	 * How many runs each side needs to detect a slowdown as small as the limit; 0 if there are
	 * enough runs already.
	 */
	double runs_needed;
};

struct change {
	char *name; /* includes the program if several programs have this benchmark name */
	const char *unit;
	const struct saved_benchmark *saved[SIDES]; /* null if that side lacks the benchmark */
	enum verdict verdict;
	enum statistic statistic; /* the median, unless the mean gives a worse result */
	struct estimate estimates[STATISTICS];
	char note[1000]; /* remarks for the user, or empty */
};

/*
 * Set "unit" and "limit", and zero the rest. Call changes_free() even after a failure. The changes
 * point into the saved results, which must outlive them.
 */
struct changes {
	const char *unit; /* if null: cycles where they were counted, and otherwise ns */
	double limit; /* the slowdown allowed by --fail-above, in percent; or infinity */
	ARRAY(struct change) all;
	struct warnings warnings;
};

/* Returns false if out of memory. */
bool changes_find(struct changes *changes, const struct saved_side sides[SIDES]);
void changes_free(struct changes *changes);

static inline bool has_percent(const struct change *change)
{
	return change->verdict <= VERDICT_SLOWER;
}

/* The estimate on which the verdict is based. */
static inline const struct estimate *estimate_of(const struct change *change)
{
	return &change->estimates[change->statistic];
}

static inline enum outcome outcome_of(const struct change *change)
{
	return has_percent(change) ? estimate_of(change)->outcome : OUTCOME_PASS;
}

#endif
