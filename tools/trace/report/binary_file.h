/* SPDX-License-Identifier: MIT */
/* A program or a library on disk, and its symbols, also from a debug file. Through libdw. */
#ifndef REPORT_BINARY_FILE_H
#define REPORT_BINARY_FILE_H

#include <elfutils/libdwfl.h>
#include <limits.h>

#include "processes.h"

struct symbol {
	uint64_t address, size;
	const char *name;
	int type; /* STT_FUNC, STT_GNU_IFUNC or STT_NOTYPE */
	int rank; /* of several at one address, the highest is shown */
};

/* Where files are looked for. */
struct file_search {
	char folders[PATH_MAX + 32], *debug_path;
	const char *sysroot;
	Dwfl_Callbacks callbacks;
};

struct binary_file {
	Dwfl *session;
	Dwfl_Module *module; /* null if the file is missing, or another */
	bool was_there; /* a file was found, though maybe another */
	ARRAY(struct symbol) symbols; /* by address, and then by rank */
};

/* "sysroot" stands for the recording machine's /, or is "". */
void file_search_init(struct file_search *search, const char *sysroot);

/* Addresses are the file's own. With a null build ID, any file at the path will do. Close it either way. */
struct binary_file binary_open(const struct file_search *search, const struct binary *binary);
void binary_close(struct binary_file *file);

/* In hexadecimal, or empty. For the caller to free. */
char *binary_build_id(const struct binary_file *file);

/* The last symbol that begins at or before an address, or null. */
const struct symbol *symbol_before(const struct binary_file *file, uint64_t address);

/* Demangled and without a version, for the caller to free. */
char *symbol_name(const struct symbol *symbol);

/* For arrays whose items begin with an address. */
int by_address(const void *a, const void *b);
const void *last_before(const void *items, size_t count, size_t size, uint64_t address);

#endif
