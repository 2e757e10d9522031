/* SPDX-License-Identifier: MIT */
/* What the calls add up to: by function, and by call path. It grows with those, not with calls. */
#ifndef REPORT_PROFILE_H
#define REPORT_PROFILE_H

#include <stdbool.h>

#include "table.h"

/* Deeper calls are counted by function, but join the path at this depth. */
#define PATH_MAX_DEPTH 1024

/* Calls are counted by length, in a row of 64 buckets for each power of two. Most rows stay null. */
#define SPREAD_ROWS 58

/* One function, in one thread or in all. */
struct figures {
	uint32_t function, thread;
	uint64_t calls;
	uint64_t disturbed; /* calls in which the thread left its CPU */
	uint64_t unfinished; /* calls that never returned */
	double self_cycles, total_cycles, self_ns, total_ns;
	double self_measured, total_measured; /* the cycles with the overhead still in them */
	double max_ns; /* of all calls */
	bool hidden; /* by a filter of the report */

	/* Of whole calls; the disturbed and unfinished count only while there is no other. */
	uint64_t min, max, spread_count, *spread[SPREAD_ROWS];
	bool spread_is_clean;
};

/* Node 0 is the root, and a node comes after its parent. */
struct node {
	uint32_t parent, function, thread; /* a thread's own node has no function */
	uint32_t depth, first_child, next_sibling;
	uint64_t calls, disturbed;
	double self_cycles, total_cycles, self_ns, total_ns, self_measured, total_measured;
	bool hidden;
};

struct profile {
	bool by_thread;
	ARRAY(struct figures) figures; /* item 0 stands for none */
	ARRAY(struct node) nodes;
	struct map by_function, by_path;
	bool too_deep;
};

void profile_init(struct profile *profile, bool by_thread);
void profile_free(struct profile *profile);

/* Each gives an index, and adds what is not there yet. */
uint32_t profile_figures(struct profile *profile, uint32_t function, uint32_t thread);
uint32_t profile_root(struct profile *profile, uint32_t thread);
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t function);

/*
 * Whether cycles may be over 25% off. Up to a third of what was taken off can be wrong:
 * marks also cost registers and inlining, and a real core overlaps them with the work.
 */
static inline bool is_uncertain(double cycles, double measured)
{
	return measured - cycles > cycles / 2;
}

/* For a struct figures or a struct node. */
#define IS_UNCERTAIN(row)                                          \
	(is_uncertain((row)->self_cycles, (row)->self_measured) || \
	 is_uncertain((row)->total_cycles, (row)->total_measured))

void figures_add_call(struct figures *figures, double cycles, double ns, bool clean);
uint64_t figures_median(const struct figures *figures);

/* Sums up the paths, and from them the functions, and sorts children by total. Nothing may be added after it. */
void profile_finish(struct profile *profile);

/* Depth first, without what is hidden. 0 after the last. */
uint32_t profile_next_node(const struct profile *profile, uint32_t index);

#endif
