// SPDX-License-Identifier: MIT
#include "times.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "lib/base/units.h"

struct time_text time_text(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct time_text result;
	int unit = 0;

	for (; ns >= 999.5 && unit < 3; unit++)
		ns /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s",
		 !unit || ns >= 99.95 ? 0 :
		 ns >= 9.995	      ? 1 :
					2,
		 ns, units[unit]);
	return result;
}

struct time_text scaled_text(double count)
{
	static const char prefixes[] = "kMGTPE";
	const char *prefix = prefixes;
	struct time_text result = { "-" };

	if (isnan(count))
		return result;
	if (fabs(count) < 9999.5) {
		/* A mean can have a fraction. */
		snprintf(result.text, sizeof(result.text), fabs(count) < 99.95 ? "%.3g" : "%.0f",
			 round(count * 1000) / 1000);
		return result;
	}
	for (count /= 1000; fabs(count) >= 999.5 && prefix[1]; prefix++)
		count /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %c",
		 fabs(count) >= 99.95 ? 0 :
		 fabs(count) >= 9.995 ? 1 :
					2,
		 count, *prefix);
	return result;
}

struct time_text wall_time_text(uint64_t ns_since_1970)
{
	const time_t seconds = (time_t)(ns_since_1970 / NS_PER_S);
	char clock[24] = "", zone[8] = "";
	struct time_text result;
	struct tm local;

	if (localtime_r(&seconds, &local)) {
		strftime(clock, sizeof(clock), "%F %T", &local);
		strftime(zone, sizeof(zone), "%z", &local);
	}
	snprintf(result.text, sizeof(result.text), "%s.%06u %s", clock,
		 (unsigned int)(ns_since_1970 % NS_PER_S / 1000), zone);
	return result;
}

struct time_text clock_time_text(uint64_t ns_since_1970)
{
	struct time_text result = { "" };

	sscanf(wall_time_text(ns_since_1970).text, "%*s %20s", result.text);
	return result;
}
