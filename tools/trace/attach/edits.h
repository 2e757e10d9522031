/* SPDX-License-Identifier: MIT */
/* Changing instructions of a running process, with its threads stopped. */
#ifndef ATTACH_EDITS_H
#define ATTACH_EDITS_H

#include "target.h"

struct edit {
	uint64_t address;
	uint32_t from, to; /* the edit is skipped unless the current instruction is "from" */
	uint64_t origin; /* for the caller's own use */
	bool done;
};

struct edits {
	ARRAY(struct edit) all;
};

/*
 * Call it under run_as_tracer(). Returns 0 or -errno, and sets "pause_ns" to the time for which the
 * threads were stopped.
 */
int edits_make(const struct target *target, struct edits *edits, uint64_t *pause_ns);

#endif
