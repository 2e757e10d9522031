// SPDX-License-Identifier: MIT
#include "cpuset.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORD_BITS (8 * sizeof(unsigned long))
#define BLANKS " \t\r\n"

void cpuset_add(struct cpuset *set, int cpu)
{
	set->bits[(size_t)cpu / WORD_BITS] |= 1UL << (size_t)cpu % WORD_BITS;
}

void cpuset_remove(struct cpuset *set, int cpu)
{
	set->bits[(size_t)cpu / WORD_BITS] &= ~(1UL << (size_t)cpu % WORD_BITS);
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
	return cpu >= 0 && cpu < CPUSET_MAX &&
	       (set->bits[(size_t)cpu / WORD_BITS] >> (size_t)cpu % WORD_BITS & 1);
}

int cpuset_next(const struct cpuset *set, int from)
{
	for (size_t cpu = (size_t)from; cpu < CPUSET_MAX; cpu += WORD_BITS - cpu % WORD_BITS) {
		const unsigned long rest = set->bits[cpu / WORD_BITS] >> cpu % WORD_BITS;

		if (rest)
			return (int)cpu + __builtin_ctzl(rest);
	}
	return -1;
}

size_t cpuset_count(const struct cpuset *set)
{
	size_t count = 0;

	cpuset_for_each(cpu, set)
		count++;
	return count;
}

/* Reads a number and the blanks around it. */
static const char *parse_cpu(const char **text, int *cpu)
{
	unsigned long number;
	char *end;

	*text += strspn(*text, BLANKS);
	if (!isdigit((unsigned char)**text))
		return "expected CPU numbers and ranges, such as 0,2-5";
	number = strtoul(*text, &end, 10);
	if (number >= CPUSET_MAX)
		return "the highest CPU number is 8191";
	*cpu = (int)number;
	*text = end + strspn(end, BLANKS);
	return NULL;
}

const char *cpuset_parse(struct cpuset *set, const char *text)
{
	memset(set, 0, sizeof(*set));
	while (text[strspn(text, BLANKS)]) {
		int first = 0, last;
		const char *error = parse_cpu(&text, &first);

		last = first;
		if (!error && *text == '-') {
			text++;
			error = parse_cpu(&text, &last);
		}
		if (error)
			return error;
		if (last < first)
			return "a range runs backwards";
		while (first <= last)
			cpuset_add(set, first++);
		text += *text == ',';
	}
	return NULL;
}

const char *cpuset_format(const struct cpuset *set, struct cpulist *list)
{
	size_t used = 0;

	list->text[0] = '\0';
	cpuset_for_each(cpu, set) {
		const bool follows = cpuset_has(set, cpu - 1);
		const char *mark = follows ? "-" : used ? "," : "";

		if (!follows || !cpuset_has(set, cpu + 1))
			used += (size_t)snprintf(list->text + used, sizeof(list->text) - used,
						 "%s%d", mark, cpu);
	}
	return list->text;
}
