/* SPDX-License-Identifier: MIT */
/* Sets of CPUs, and the lists that name them. */
#ifndef CPUSET_H
#define CPUSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most CPUs that the kernel supports, on any architecture. */
#define CPUSET_MAX 8192

/* Laid out as sched_setaffinity() wants it. */
struct cpuset {
	unsigned long bits[CPUSET_MAX / (8 * sizeof(unsigned long))];
};

/*
 * Room for any CPU list. The longest names two of every three CPUs, each with four digits and a
 * separator.
 */
struct cpulist {
	char text[CPUSET_MAX * 4];
};

#define cpuset_for_each(cpu, set) \
	for (int cpu = cpuset_next(set, 0); (cpu) >= 0; (cpu) = cpuset_next(set, (cpu) + 1))

void cpuset_add(struct cpuset *set, int cpu);
void cpuset_remove(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
size_t cpuset_count(const struct cpuset *set);

/* The first CPU at or above "from", or -1. */
int cpuset_next(const struct cpuset *set, int from);

/* Parses a list such as "0-3, 8", which may be empty. Returns null, or an error message. */
const char *cpuset_parse(struct cpuset *set, const char *text);

/* Returns list->text. */
const char *cpuset_format(const struct cpuset *set, struct cpulist *list);

#endif
