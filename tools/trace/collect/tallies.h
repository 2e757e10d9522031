/* SPDX-License-Identifier: MIT */
/*
 * Part of the filter. A tally has a function's figures over all of its calls, including the calls
 * that the trace does not keep.
 */
#ifndef COLLECT_TALLIES_H
#define COLLECT_TALLIES_H

#include "filter.h"
#include "ledger.h"
#include "trace/report/profile.h"

/* This limit bounds the memory. The figures of any further function cover only the kept calls. */
#define MOST_TALLIES 2048

struct tallied_function {
	struct tally identity; /* only the members that identify the function are set */
	char *text; /* the text of the function's module note or name note */
	char *name; /* null unless functions are tallied by name */
};

struct tallies {
	struct profile profile; /* without call paths */
	/* Item 0 stands for all the functions that are not tallied. */
	ARRAY(struct tallied_function) functions;
	struct map by_identity;
	bool is_full;
};

void tallies_init(struct tallies *tallies);
void tallies_free(struct tallies *tallies);

/*
 * Returns the tally's number for the function that a mark enters, or 0 if there is no room for
 * another tally. "head" is the mark's first word, and "entry" is its module note or name note. If
 * "name" is not null, all functions with that name share one tally.
 */
uint32_t tallies_find(struct tallies *tallies, const struct entry *entry, uint64_t head,
		      const char *name);

/*
 * Writes at most "room" bytes of tallies, starting with the most called function. A tally that does
 * not fit completely is left out.
 */
void tallies_write(const struct tallies *tallies, struct sink *sink, uint64_t room);

#endif
