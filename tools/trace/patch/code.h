/* SPDX-License-Identifier: MIT */
/* Reads a file's machine code, and the ELF information that patching needs, with libelf. */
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
	/* Maps the address of a GOT slot to 1 + the index of its symbol in import_names. */
	struct map imports;
	ARRAY(const char *) import_names;
	const char *interpreter, *soname; /* or null */
	uint64_t entry;
	bool is_arm64, wants_bti;
	bool is_managed; /* a language runtime manages the code, as in all of a Go program */
	bool is_haskell;
	/*
	 * The caller sets this if the process was already running. The recorder is then loaded too
	 * late to wrap the file's calls, or to receive its compiled-in marks.
	 */
	bool is_running;
};

/*
 * If the file could not be opened, "code" stays empty. The strings in it are valid for as long as
 * the file is open.
 */
void code_open(struct code *code, const struct binary_file *file);
void code_close(struct code *code);

/* Copies instructions. Fails unless all are in one executable segment. */
bool code_read(const struct code *code, uint64_t address, uint32_t *words, size_t count);

/*
 * If the address is an entry of the procedure linkage table, returns the name of the function that
 * it calls. Otherwise returns null.
 */
const char *code_import_at(const struct code *code, uint64_t address);

/* Whether the file has a dynamic relocation for any of these names. The list ends with a null. */
bool code_imports(const struct code *code, const char *const *names);

bool is_one_of(const char *name, const char *const *names);

#endif
