// SPDX-License-Identifier: MIT
#include "units.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

static double unit_ns(const char *text, uint64_t bare_ns)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = {
		{ "ns", 1 },  { "us", 1e3 },  { "\xc2\xb5s", 1e3 }, { "ms", 1e6 },
		{ "s", 1e9 }, { "sec", 1e9 }, { "min", 60e9 },
	};
	const size_t length = strcspn(text, BLANKS);

	if (text[length + strspn(text + length, BLANKS)])
		return 0;
	for (size_t i = 0; i < sizeof(units) / sizeof(units[0]); i++) {
		if (strlen(units[i].name) == length && !strncasecmp(text, units[i].name, length))
			return units[i].ns;
	}
	return length ? 0 : (double)bare_ns;
}

const char *parse_time_or_zero(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	char *end;
	const double number = strtod(text, &end);
	const double unit = unit_ns(end + strspn(end, BLANKS), bare_ns);

	if (*end == ',')
		return "a comma is ambiguous in a number; write a fraction with a point";
	if (end == text || unit == 0)
		return "expected a time such as 10ms or 0.5s";
	if (!(number >= 0))
		return "the time must not be below 0";
	if (number * unit > 1e18)
		return "the time is too long";
	*ns = (uint64_t)(number * unit + 0.5);
	return NULL;
}

const char *parse_time(const char *text, uint64_t bare_ns, uint64_t *ns)
{
	const char *error = parse_time_or_zero(text, bare_ns, ns);

	return error || *ns ? error : "the time must be above 0";
}

const char *parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = "kmgt";
	char *end;
	double number = strtod(text, &end);
	const char *unit = end + strspn(end, BLANKS);
	const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;

	if (*end == ',')
		return "a comma is ambiguous in a number; write a fraction with a point";
	if (prefix) {
		number *= (double)(UINT64_C(1) << 10 * (prefix - prefixes + 1));
		unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
	}
	unit += tolower((unsigned char)*unit) == 'b';
	if (end == text || unit[strspn(unit, BLANKS)] || !(number >= 0))
		return "expected a size such as 500K or 2G";
	if (number > 0x1p60)
		return "the size is too large";
	*bytes = (uint64_t)number;
	return NULL;
}

const char *parse_percent(const char *text, double *percent)
{
	char *end;
	const char *sign;

	*percent = strtod(text, &end);
	sign = end + strspn(end, BLANKS);
	if (*end == ',')
		return "a comma is ambiguous in a number; write a fraction with a point";
	if (end == text || !(*percent >= 0 && *percent <= 1e6))
		return "expected a percentage such as 2%";
	if (!*sign && *percent > 0)
		return "a bare number is ambiguous; write a percentage, such as 2%";
	sign += *sign == '%';
	return sign[strspn(sign, BLANKS)] ? "expected a percentage such as 2%" : NULL;
}

const char *parse_count(const char *text, uint64_t *count)
{
	char *end;

	text += strspn(text, BLANKS);
	errno = 0;
	*count = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || end[strspn(end, BLANKS)] || !*count)
		return "expected a whole number above 0";
	return errno ? "the number is too large" : NULL;
}
