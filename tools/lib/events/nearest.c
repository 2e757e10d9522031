// SPDX-License-Identifier: MIT
#include "nearest.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "fold.h"

/* Letters to add, drop or change, to get from one to the other. */
static size_t distance(const char *a, const char *b)
{
	const size_t rows = strnlen(a, PMCYC_EVENT_NAME_MAX),
		     columns = strnlen(b, PMCYC_EVENT_NAME_MAX);
	size_t row[PMCYC_EVENT_NAME_MAX + 1] = { 0 };

	for (size_t j = 0; j <= columns; j++)
		row[j] = j;
	for (size_t i = 0; i < rows; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < columns; j++) {
			const size_t change = diagonal + (fold_letter(a[i]) != fold_letter(b[j]));

			diagonal = row[j + 1];
			row[j + 1] = MIN(change, MIN(row[j], diagonal) + 1);
		}
	}
	return row[columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	const size_t own = distance(nearest->name, candidate);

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
