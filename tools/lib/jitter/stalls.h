/* SPDX-License-Identifier: MIT */
/* The stalls of one CPU, added up in a fixed amount of memory. */
#ifndef JITTER_STALLS_H
#define JITTER_STALLS_H

#include <pmcyc/histogram.h>
#include <pmcyc/uapi.h>
#include <stdbool.h>

#define LONGEST_STALLS 10
#define STALL_COLUMNS 400

/* This many different interrupts and tasks are named. Any others are counted without a name. */
#define MOST_NAMED_CULPRITS 60

/* What caused a stall. The cause is never PMCYC_CAUSE_WORK. */
struct culprit {
	enum pmcyc_cause cause;
	int irq; /* the interrupt's number, or -1 */
	char name[sizeof(((struct pmcyc_delay *)0)->name)]; /* may be empty */
};

struct stall {
	uint64_t start_ns, ns; /* "start_ns" counts from the start of the measurement */
	struct culprit culprit;
};

struct culprit_total {
	struct culprit culprit;
	uint64_t count, total_ns, max_ns;
};

struct stalls {
	/* The length of the measurement, which "columns" divides into equal slices. */
	uint64_t planned_ns;
	uint64_t total_ns;
	struct pmcyc_hist lengths;
	size_t culprit_count, longest_count;
	struct culprit_total culprits[MOST_NAMED_CULPRITS + PMCYC_CAUSES];
	struct stall longest[LONGEST_STALLS]; /* longest first */
	/* The longest stall of each cause in each slice of time. */
	float columns[STALL_COLUMNS][PMCYC_CAUSES];
};

/* This writes to all of its memory, so that adding a stall causes no page fault. */
void stalls_init(struct stalls *stalls, uint64_t planned_ns);
void stalls_add(struct stalls *stalls, const struct stall *stall);

/* Puts the culprit that took most time first. */
void stalls_sort(struct stalls *stalls);

/* What usually keeps such stalls off a CPU, as a sentence without its full stop. */
const char *remedy_for(const struct culprit *culprit);

#endif
