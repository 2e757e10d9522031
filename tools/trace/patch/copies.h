/* SPDX-License-Identifier: MIT */
/*
 * Finds functions that the compiler has inlined into their callers, wholly or in part. A patch does
 * not record the inlined copies.
 */
#ifndef PATCH_COPIES_H
#define PATCH_COPIES_H

#include "trace/report/binary_file.h"

/* Zero it, and set the file. */
struct inlining {
	const struct binary_file *file;
	struct map searched; /* the compilation units searched so far, by DWARF offset */
	struct map inlined; /* the abstract functions that have inlined copies, by DWARF offset */
	struct map origins; /* maps a function's address to 1 + an index in "offsets" */
	ARRAY(uint64_t) offsets; /* the DWARF offsets of abstract functions */
};

/*
 * Each returns a sentence that says which calls are not recorded, or null. shortfall_by_inlining()
 * needs the file's DWARF.
 */
const char *shortfall_by_name(const char *symbol);
const char *shortfall_by_inlining(struct inlining *inlining, uint64_t address);

void inlining_free(struct inlining *inlining);

#endif
