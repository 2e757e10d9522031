// SPDX-License-Identifier: MIT
#include "distribution.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "pmcyc/show/times.h"

#define MOST_ROWS 24
#define BAR_WIDTH 36

/* At least this many empty bins in a row are printed as one. */
#define LEAST_MERGED_BINS 3

const struct percentile percentiles[] = { { "p50", "p50_ns", 50 },
					  { "p90", "p90_ns", 90 },
					  { "p99", "p99_ns", 99 },
					  { "p99.9", "p999_ns", 99.9 } };

static json_t *whole(uint64_t value)
{
	return json_integer((json_int_t)MIN(value, INT64_MAX));
}

void add_percentiles(json_t *object, const struct spread *times)
{
	for (size_t i = 0; i < PERCENTILES; i++)
		json_object_set_new(
			object, percentiles[i].key,
			times->count ? whole(spread_percentile(times, percentiles[i].percent)) :
				       json_null());
	json_object_set_new(object, "max_ns", times->count ? whole(times->max) : json_null());
}

static uint64_t bin_width(uint64_t value, unsigned int per_power)
{
	return (UINT64_C(1) << (63 - __builtin_clzll(value | 1))) / per_power ?: 1;
}

uint64_t bin_end(uint64_t from, unsigned int per_power)
{
	return from >> 63 ? UINT64_MAX : from + bin_width(from, per_power);
}

uint64_t first_bin(const struct spread *times, unsigned int per_power)
{
	return times->min - times->min % bin_width(times->min, per_power);
}

/* Chooses the most bins for each power of two that still let the histogram fit on a screen. */
static unsigned int bins_per_power(const struct spread *times)
{
	const double powers = log2(((double)times->max + 1) / ((double)times->min + 1)) + 1;

	return 4 * powers <= MOST_ROWS ? 4 : 2 * powers <= MOST_ROWS ? 2 : 1;
}

#define for_each_bin(from, times, per_power)                              \
	for (uint64_t from = first_bin(times, per_power);                 \
	     (times)->count && (from) <= (times)->max && !((from) >> 63); \
	     (from) = bin_end(from, per_power))

json_t *histogram_json(const struct spread *times)
{
	const unsigned int per_power = bins_per_power(times);
	json_t *bins = json_array();

	for_each_bin(from, times, per_power) json_array_append_new(
		bins,
		json_pack("{so so so}", "from_ns", whole(from), "to_ns",
			  whole(bin_end(from, per_power)), "calls",
			  whole(spread_count_between(times, from, bin_end(from, per_power)))));
	return bins;
}

/* Returns the end of the row that begins at this bin. */
static uint64_t row_end(const struct spread *times, uint64_t from, unsigned int per_power)
{
	uint64_t end = from;
	unsigned int empty = 0;

	for (; end < times->max && !spread_count_between(times, end, bin_end(end, per_power));
	     empty++)
		end = bin_end(end, per_power);
	return empty >= LEAST_MERGED_BINS ? end : bin_end(from, per_power);
}

void print_distribution(FILE *out, const struct spread *times, bool uncertain)
{
	const unsigned int per_power = bins_per_power(times);
	const char *mark = uncertain ? "~" : "";
	uint64_t most = 1;

	if (!times->count)
		return;
	for (size_t i = 0; i < PERCENTILES; i++)
		fprintf(out, "  %s %s%s,", percentiles[i].label, mark,
			time_text((double)spread_percentile(times, percentiles[i].percent)).text);
	fprintf(out, "  max %s%s\n", mark, time_text((double)times->max).text);
	for_each_bin(from, times, per_power) most =
		MAX(most, spread_count_between(times, from, bin_end(from, per_power)));
	for (uint64_t from = first_bin(times, per_power); from <= times->max && !(from >> 63);
	     from = row_end(times, from, per_power)) {
		const uint64_t end = row_end(times, from, per_power);
		const uint64_t calls = spread_count_between(times, from, end);
		/* Even one call gets a mark, since the rare ones are what people look for. */
		const int length = (int)ceil(BAR_WIDTH * (double)calls / (double)most);

		fprintf(out, "  %8s to %-8s %11" PRIu64 "%s", time_text((double)from).text,
			time_text((double)end).text, calls, calls ? " " : "");
		for (int i = 0; i < length; i++)
			fputc('#', out);
		fputc('\n', out);
	}
}
