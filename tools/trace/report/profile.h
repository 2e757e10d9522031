/* SPDX-License-Identifier: MIT */
/*
 * A profile has the sums of the calls, by function and by call path. Its size depends on the number
 * of functions and paths, and not on the number of calls.
 */
#ifndef REPORT_PROFILE_H
#define REPORT_PROFILE_H

#include <stdbool.h>

#include "shares.h"
#include "spread.h"
#include "table.h"

/*
 * Deeper calls still count for their functions, but in the tree they are part of the node at this
 * depth.
 */
#define PATH_MAX_DEPTH 1024

/*
 * One perf event's figures for a function. They cover only the calls that were counted throughout.
 */
struct event_figures {
	double total, measured; /* "measured" still includes the events that the marks caused */
	struct spread per_call;
	uint64_t tallied_median; /* from a tally; used when "per_call" is empty */
};

/* The figures of one function, either in one thread or over all threads. */
struct figures {
	uint32_t function, thread;
	uint64_t calls;
	uint64_t disturbed; /* calls in which the thread left its CPU */
	uint64_t unfinished; /* calls that never returned */
	double self_cycles, total_cycles, self_ns, total_ns;
	double self_measured, total_measured; /* the cycles before the overhead was subtracted */
	bool hidden; /* set by report_select() */
	bool is_tallied; /* the figures are from the filter's tally, and so cover all calls */
	uint64_t calls_not_kept; /* how many of the tallied calls are missing from the trace */
	/*
	 * Set if some thread has called it more than once, which never holds for a thread's main
	 * function.
	 */
	bool repeats;
	uint32_t last_caller; /* the index of the last thread to call it, plus 1 */

	struct spread times; /* of all calls, in ns */
	/*
	 * The cycles of each call, including its callees. Disturbed and unfinished calls are in
	 * this spread only as long as there is no other call.
	 */
	struct spread cycles;
	bool cycles_are_clean;

	struct event_figures *events; /* one for each event; null until a call has counts */
	uint32_t event_count;
	uint64_t counted_calls;
};

/*
 * A node of the tree of call paths. Node 0 is the root, and each node has a higher index than its
 * parent.
 */
struct node {
	uint32_t parent, function, thread; /* a thread's own node has no function */
	uint32_t depth, first_child, next_sibling;
	uint64_t calls, disturbed;
	double self_cycles, total_cycles, self_ns, total_ns, self_measured, total_measured;
	bool hidden;
};

struct profile {
	bool by_thread;
	bool has_no_paths; /* if set, every call is counted in the root node */
	ARRAY(struct figures) figures; /* item 0 stands for none */
	ARRAY(struct node) nodes;
	struct map by_function, by_path;
	bool too_deep;
};

void profile_init(struct profile *profile, bool by_thread);
void profile_free(struct profile *profile);

/* Each of these returns an index, and first creates the item if it does not exist. */
uint32_t profile_figures(struct profile *profile, uint32_t function, uint32_t thread);
uint32_t profile_root(struct profile *profile, uint32_t thread);
uint32_t profile_child(struct profile *profile, uint32_t parent, uint32_t function);

/*
 * Whether "cycles" may be over 25% off, given what was measured before the overhead was subtracted.
 * The subtracted amount can be wrong by up to a third. Marks also cost registers and prevent
 * inlining, and a real core overlaps them with the program's work.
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

/*
 * Adds a call's counts of events. Only the outermost of recursive calls adds to the totals, because
 * it includes the others.
 */
void figures_add_events(struct figures *figures, uint32_t event_count, const struct shares *shares,
			bool is_outermost);
uint64_t event_median(const struct event_figures *event);

/* Frees what the figures point to. */
void figures_clear(struct figures *figures);

/* Rounds the sums to whole numbers, so that none is negative and no total is below its parts. */
void figures_round(struct figures *f);

/*
 * Computes the totals of the call paths, and from those the figures of the functions. It also sorts
 * each node's children by total cycles. Nothing may be added to the profile afterwards.
 */
void profile_finish(struct profile *profile);

/* Returns the next node in depth-first order that is not hidden, or 0 after the last. */
uint32_t profile_next_node(const struct profile *profile, uint32_t index);

#endif
