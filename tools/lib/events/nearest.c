// SPDX-License-Identifier: MIT
#include "nearest.h"

#include <pmcyc/pmu.h>
#include <stdio.h>
#include <string.h>

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	const size_t own = pmcyc_event_name_distance(nearest->name, candidate);

	for (size_t i = 0; i < NEAREST_COUNT; i++) {
		const size_t after = NEAREST_COUNT - 1 - i;

		if (nearest->best[i] && pmcyc_same_event_name(candidate, nearest->best[i]))
			return;
		if (nearest->best[i] && nearest->distances[i] <= own)
			continue;
		memmove(nearest->best + i + 1, nearest->best + i, after * sizeof(nearest->best[0]));
		memmove(nearest->distances + i + 1, nearest->distances + i, after * sizeof(own));
		nearest->best[i] = candidate;
		nearest->distances[i] = own;
		return;
	}
}

const char *nearest_list(const struct nearest *nearest, char *text, size_t size)
{
	text[0] = '\0';
	for (size_t i = 0; i < NEAREST_COUNT && nearest->best[i]; i++)
		snprintf(text + strlen(text), size - strlen(text), "%s%s", i ? ", " : "",
			 nearest->best[i]);
	return text;
}
