/* SPDX-License-Identifier: MIT */
/* A spread is a histogram of the times or cycles of calls. Each percentile is within 0.8%. */
#ifndef REPORT_SPREAD_H
#define REPORT_SPREAD_H

#include <stddef.h>
#include <stdint.h>

/* There is a row of 64 buckets for each power of two. A row is null until it is needed. */
#define SPREAD_ROWS 58
#define SPREAD_BUCKETS ((size_t)SPREAD_ROWS * 64)

/* Zero it first. */
struct spread {
	uint64_t count, min, max;
	double sum;
	uint64_t *rows[SPREAD_ROWS];
};

void spread_add(struct spread *spread, double value);

/* Frees the spread's memory, and leaves the spread empty. */
void spread_clear(struct spread *spread);

/*
 * Returns the smallest value that "percent" of the values do not exceed, or 0 for an empty spread.
 */
uint64_t spread_percentile(const struct spread *spread, double percent);

/*
 * Counts the values that are at least "from" and below "to". The count is exact if each limit is a
 * power of two, or a half or quarter step from one power of two to the next.
 */
uint64_t spread_count_between(const struct spread *spread, uint64_t from, uint64_t to);

/*
 * These two are for saving and loading a spread. spread_add_to_bucket() updates "count", but the
 * caller must set "min", "max" and "sum".
 */
uint64_t spread_in_bucket(const struct spread *spread, size_t bucket);
void spread_add_to_bucket(struct spread *spread, size_t bucket, uint64_t count);

/*
 * Returns a spread of the values that "now" has gained since "before", and brings "before" up to
 * date. The caller frees the result with spread_clear().
 */
struct spread spread_take_gain(const struct spread *now, struct spread *before);

#endif
