/* SPDX-License-Identifier: MIT */
/* Numbers as people type and read them. The parsers return null, or what is wrong. */
#ifndef UNITS_H
#define UNITS_H

#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* A time above 0 such as "10ms" or "0.5 s". A bare number is in units of bare_ns; with 0, it is refused. */
const char *parse_time(const char *text, uint64_t bare_ns, uint64_t *ns);
const char *parse_time_or_zero(const char *text, uint64_t bare_ns, uint64_t *ns);

/* Bytes, such as "4096", "64K" or "1.5 GiB". A K is 1,024. */
const char *parse_size(const char *text, uint64_t *bytes);

/* Such as "2%" or "0.5 %". A bare number is refused, as 0.02 may mean 2%. */
const char *parse_percent(const char *text, double *percent);

/* A whole number above 0. */
const char *parse_count(const char *text, uint64_t *count);

#endif
