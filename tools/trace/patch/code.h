/* SPDX-License-Identifier: MIT */
/* A file's machine code, and what its ELF headers say that matters for patching. Through libelf. */
#ifndef PATCH_CODE_H
#define PATCH_CODE_H

#include "trace/report/binary_file.h"

struct code_segment {
	uint64_t address, size;
	const char *bytes;
};

struct code {
	const struct binary_file *file;
	ARRAY(struct code_segment) segments;
	struct map
		imports; /* from the address of a slot in the global offset table to 1 + an index in ... */
	ARRAY(const char *) import_names;
	const char *interpreter, *soname; /* or null */
	uint64_t entry;
	bool is_arm64, is_go, wants_bti;
};

/* All stays empty if the file could not be opened. The texts live as long as the file is open. */
void code_open(struct code *code, const struct binary_file *file);
void code_close(struct code *code);

/* Copies instructions. Fails unless all are in one executable segment. */
bool code_read(const struct code *code, uint64_t address, uint32_t *words, size_t count);

/* The name that a call of this address reaches through the procedure linkage table, or null. */
const char *code_import_at(const struct code *code, uint64_t address);

/* Whether the loader binds any of these names for the file. The list ends with a null. */
bool code_imports(const struct code *code, const char *const *names);

bool is_one_of(const char *name, const char *const *names);

#endif
