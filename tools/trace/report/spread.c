// SPDX-License-Identifier: MIT
#include "spread.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "table.h"

#define ROW_BITS 6
#define ROW_LENGTH (1U << ROW_BITS)
#define LARGEST (UINT64_C(1) << 62)

/* In the first two rows, each bucket is one value. Each later row doubles the buckets' width. */
static size_t bucket_of(uint64_t value)
{
	const int shift = 63 - ROW_BITS - __builtin_clzll(value | ROW_LENGTH);

	return (size_t)shift * ROW_LENGTH + (size_t)(value >> shift);
}

static uint64_t middle_of(size_t bucket)
{
	const size_t shift = bucket < ROW_LENGTH ? 0 : bucket / ROW_LENGTH - 1;

	return ((uint64_t)(bucket - shift * ROW_LENGTH) << shift) + (UINT64_C(1) << shift) / 2;
}

uint64_t spread_in_bucket(const struct spread *spread, size_t bucket)
{
	const uint64_t *row = spread->rows[bucket / ROW_LENGTH];

	return row ? row[bucket % ROW_LENGTH] : 0;
}

void spread_add_to_bucket(struct spread *spread, size_t bucket, uint64_t count)
{
	uint64_t **row = &spread->rows[bucket / ROW_LENGTH];

	*row = *row ?: zeroed(ROW_LENGTH, sizeof(**row));
	(*row)[bucket % ROW_LENGTH] += count;
	spread->count += count;
}

void spread_add(struct spread *spread, double value)
{
	const uint64_t whole = !(value > 0)	       ? 0 :
			       value < (double)LARGEST ? (uint64_t)(value + 0.5) :
							 LARGEST;

	spread->min = spread->count ? MIN(spread->min, whole) : whole;
	spread->max = MAX(spread->max, whole);
	spread->sum += (double)whole;
	spread_add_to_bucket(spread, bucket_of(whole), 1);
}

void spread_clear(struct spread *spread)
{
	for (size_t row = 0; row < SPREAD_ROWS; row++)
		free(spread->rows[row]);
	*spread = (struct spread){ 0 };
}

uint64_t spread_percentile(const struct spread *spread, double percent)
{
	/* The constant keeps a product such as 999.0000000000001 from being rounded up. */
	const double rank = fmax(ceil(percent / 100 * (double)spread->count - 1e-6), 1);
	double seen = 0;

	if (rank >= (double)spread->count)
		return spread->max;
	for (size_t bucket = 0; bucket < SPREAD_BUCKETS;
	     bucket += spread->rows[bucket / ROW_LENGTH] ? 1 : ROW_LENGTH) {
		seen += (double)spread_in_bucket(spread, bucket);
		if (seen >= rank)
			return MIN(MAX(middle_of(bucket), spread->min), spread->max);
	}
	return spread->max;
}

uint64_t spread_count_between(const struct spread *spread, uint64_t from, uint64_t to)
{
	const size_t end = to > LARGEST ? SPREAD_BUCKETS : bucket_of(to);
	uint64_t count = 0;

	for (size_t bucket = bucket_of(MIN(from, LARGEST)); bucket < end; bucket++)
		count += spread_in_bucket(spread, bucket);
	return count;
}

struct spread spread_take_gain(const struct spread *now, struct spread *before)
{
	struct spread gain = { .sum = now->sum - before->sum };

	for (size_t bucket = 0; bucket < SPREAD_BUCKETS; bucket++) {
		const uint64_t more =
			spread_in_bucket(now, bucket) - spread_in_bucket(before, bucket);

		if (!more)
			continue;
		gain.max = MIN(MAX(middle_of(bucket), now->min), now->max);
		gain.min = gain.count ? gain.min : gain.max;
		spread_add_to_bucket(&gain, bucket, more);
		spread_add_to_bucket(before, bucket, more);
	}
	gain.max = now->max > before->max ? now->max : gain.max;
	before->max = now->max;
	before->sum = now->sum;
	return gain;
}
