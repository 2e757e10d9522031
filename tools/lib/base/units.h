/* SPDX-License-Identifier: MIT */
/*
 * Parsers for numbers with units, as people type them. Each returns null on success, or a message
 * that says what is wrong.
 */
#ifndef UNITS_H
#define UNITS_H

#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/*
 * Parses a time such as "10ms" or "0.5 s". The first function also requires it to be above 0. A
 * number without a unit is multiplied by "bare_ns", or is refused if "bare_ns" is 0.
 */
const char *parse_time(const char *text, uint64_t bare_ns, uint64_t *ns);
const char *parse_time_or_zero(const char *text, uint64_t bare_ns, uint64_t *ns);

/* Parses a size in bytes, such as "4096", "64K" or "1.5 GiB". A K is 1,024. */
const char *parse_size(const char *text, uint64_t *bytes);

/*
 * Parses a percentage such as "2%" or "0.5 %". Any number but 0 needs the percent sign, because
 * 0.02 could mean either 2% or 0.02%.
 */
const char *parse_percent(const char *text, double *percent);

/* Parses a whole number above 0. */
const char *parse_count(const char *text, uint64_t *count);

#endif
