/* SPDX-License-Identifier: MIT */
/*
 * The ledger stores the notes of a filtered recording in memory. A note is written to the trace
 * only beside the marks that need it, and notes that are no longer in use are freed. So neither the
 * trace nor the ledger grows without bound.
 */
#ifndef COLLECT_LEDGER_H
#define COLLECT_LEDGER_H

#include "sink.h"

struct entry {
	struct chunk chunk;
	uint64_t written_in; /* the segment of the trace to which the note was last written, or 0 */
	bool used; /* looked up or added since the last ledger_forget() */
	/* For an image: the lists of its loaded modules, and of those that were replaced. */
	struct entry *modules, *replaced;
	struct entry *next; /* the next module in either list; the newest comes first */
	uint64_t until; /* for a module: the ticks at which another was loaded over it */
	struct note *note; /* only chunk.size bytes of it are allocated */
};

/* Zero it first. */
struct ledger {
	ARRAY(struct entry *) entries; /* all but the modules, oldest first */
	struct map by_owner; /* from an owner and a chunk type to 1 + an index in "entries" */
	size_t added; /* the bytes added since the last ledger_forget() */
};

/*
 * Adds a note. Except for a module note, it replaces any earlier note of the same type and owner.
 */
void ledger_add(struct ledger *ledger, struct chunk chunk, const struct note *note);

/* Both look-ups mark the entry that they find as used. They return null if there is none. */
struct entry *ledger_find(const struct ledger *ledger, enum chunk_type type, uint64_t owner);
struct entry *ledger_module(const struct ledger *ledger, uint64_t image, uint64_t address,
			    uint64_t ticks);

/* Returns an image's parent and marks it as used, or returns null if the image was not forked. */
struct entry *ledger_parent(const struct ledger *ledger, const struct entry *image);

/* Whether it is time for ledger_forget(). */
bool ledger_is_large(const struct ledger *ledger);

/*
 * Frees the notes that have not been used since the last call. The images of living processes, the
 * images that those were forked from, and their loaded modules are kept.
 */
void ledger_forget(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

#endif
