/* SPDX-License-Identifier: MIT */
/* Reads a program or a library and its symbols with libdw, also from a separate debug file. */
#ifndef REPORT_BINARY_FILE_H
#define REPORT_BINARY_FILE_H

#include <elfutils/libdwfl.h>
#include <limits.h>

#include "processes.h"

struct symbol {
	uint64_t address, size;
	const char *name;
	int type; /* STT_FUNC, STT_GNU_IFUNC or STT_NOTYPE */
	int rank; /* of several symbols at one address, the one with the highest rank is shown */
};

/* Where files are looked for. */
struct file_search {
	char folders[PATH_MAX + 32], *debug_path;
	const char *sysroot;
	Dwfl_Callbacks callbacks;
};

struct binary_file {
	Dwfl *session;
	Dwfl_Module *module; /* null if the file is missing, or is not the recorded one */
	bool was_there; /* a file was found, even if it was not the recorded one */
	ARRAY(struct symbol) symbols; /* sorted by address, and then by rank */
};

/* "sysroot" is a folder that stands for the recording machine's /, or is "". */
void file_search_init(struct file_search *search, const char *sysroot);

/*
 * Opens a binary. Its addresses are those in the ELF file, without a load bias. If binary->build_id
 * is null, any file at the path is accepted. Call binary_close() even if no file was found.
 */
struct binary_file binary_open(const struct file_search *search, const struct binary *binary);
void binary_close(struct binary_file *file);

/* Returns the build ID in hexadecimal, or an empty string. The caller frees it. */
char *binary_build_id(const struct binary_file *file);

/* The last symbol that begins at or before an address, or null. */
const struct symbol *symbol_before(const struct binary_file *file, uint64_t address);

/* Returns the symbol's name, demangled and without its @version. The caller frees it. */
char *symbol_name(const struct symbol *symbol);

/*
 * A qsort() comparison and a binary search, for arrays whose items begin with a uint64_t address.
 * last_before() returns the last item at or before "address", or null.
 */
int by_address(const void *a, const void *b);
const void *last_before(const void *items, size_t count, size_t size, uint64_t address);

#endif
