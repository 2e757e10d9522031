// SPDX-License-Identifier: MIT
#include "binary_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* From libiberty. It reads both of Rust's manglings, and omits the hashes if "options" is 0. */
char *rust_demangle(const char *name, int options);

char *binary_build_id(const struct binary_file *file)
{
	const unsigned char *bits;
	GElf_Addr place;
	const int length = file->module ? dwfl_module_build_id(file->module, &bits, &place) : 0;
	char *text = zeroed(length > 0 ? (size_t)length + 1 : 1, 2);

	for (int i = 0; i < length; i++)
		sprintf(text + 2 * i, "%02x", bits[i]);
	return text;
}

static bool has_build_id(const struct binary_file *file, const char *wanted)
{
	char *own = binary_build_id(file);
	const bool same = !strcmp(own, wanted);

	free(own);
	return same;
}

static bool has_code(Dwfl_Module *module, const struct binary *binary)
{
	GElf_Addr bias;
	size_t size = 0;
	const char *bytes = elf_rawfile(dwfl_module_getelf(module, &bias), &size);

	return bytes && binary->code_offset <= size &&
	       binary->code_size <= size - binary->code_offset &&
	       checksum(bytes + binary->code_offset, (size_t)binary->code_size) ==
		       binary->code_check;
}

/* The file is given to libdw at address 0, so that its addresses stay those in the ELF file. */
static void try_file(struct binary_file *file, const Dwfl_Callbacks *callbacks, const char *path,
		     const struct binary *binary)
{
	struct stat status;

	if (file->module || stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
		return;
	file->was_there = true;
	dwfl_end(file->session);
	file->session = dwfl_begin(callbacks);
	file->module =
		file->session ? dwfl_report_elf(file->session, path, path, -1, 0, true) : NULL;
	dwfl_report_end(file->session, NULL, NULL);
	if (file->module && binary->build_id &&
	    !(*binary->build_id ? has_build_id(file, binary->build_id) :
				  has_code(file->module, binary)))
		file->module = NULL;
}

int by_address(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static int by_address_and_rank(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return by_address(a, b)						       ?:
		       x->rank - y->rank				       ?:
		       (int)strcspn(y->name, "@") - (int)strcspn(x->name, "@") ?:
		       strcmp(y->name, x->name);
}

const void *last_before(const void *items, size_t count, size_t size, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = (low + count) / 2;

		if (by_address((const char *)items + middle * size, &address) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low ? (const char *)items + (low - 1) * size : NULL;
}

/*
 * Ranks the aliases of a function, to prefer the familiar name: malloc to __libc_malloc, and free
 * to cfree.
 */
static int rank_of(const GElf_Sym *symbol, const char *name)
{
	return 8 * (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE) +
	       4 * (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) + 2 * (*name != '_') +
	       (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL);
}

/* Builds a sorted table of the symbols, because libdw's own look-up scans all of them each time. */
static void list_symbols(struct binary_file *file)
{
	for (int i = dwfl_module_getsymtab(file->module); i-- > 1;) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL,
							   NULL, NULL);
		const int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;

		if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && *name &&
		    *name != '$' && symbol.st_shndx != SHN_UNDEF)
			*APPEND(file->symbols) = (struct symbol){ address, symbol.st_size, name,
								  type, rank_of(&symbol, name) };
	}
	if (file->symbols.count)
		qsort(file->symbols.items, file->symbols.count, sizeof(struct symbol),
		      by_address_and_rank);
}

void file_search_init(struct file_search *search, const char *sysroot)
{
	snprintf(search->folders, sizeof(search->folders), ":.debug:%s/usr/lib/debug", sysroot);
	search->debug_path = search->folders;
	search->sysroot = sysroot;
	search->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_standard_find_debuginfo,
					      .debuginfo_path = &search->debug_path };
}

/*
 * Tries three places in turn: the recorded path under the sysroot; the top of the sysroot or the
 * current folder, where people often copy a file; and the debug file that has the build ID.
 */
struct binary_file binary_open(const struct file_search *search, const struct binary *binary)
{
	const char *sysroot = search->sysroot;
	struct binary_file file = { 0 };
	char path[3 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", sysroot, binary->path);
	try_file(&file, &search->callbacks, path, binary);
	snprintf(path, sizeof(path), "%s/%s", *sysroot ? sysroot : ".", basename(binary->path));
	if (binary->build_id)
		try_file(&file, &search->callbacks, path, binary);
	if (binary->build_id && strlen(binary->build_id) > 2) {
		snprintf(path, sizeof(path), "%s/usr/lib/debug/.build-id/%.2s/%s.debug", sysroot,
			 binary->build_id, binary->build_id + 2);
		try_file(&file, &search->callbacks, path, binary);
	}
	if (file.module)
		list_symbols(&file);
	return file;
}

void binary_close(struct binary_file *file)
{
	dwfl_end(file->session);
	free(file->symbols.items);
	*file = (struct binary_file){ 0 };
}

const struct symbol *symbol_before(const struct binary_file *file, uint64_t address)
{
	return last_before(file->symbols.items, file->symbols.count, sizeof(struct symbol),
			   address);
}

char *symbol_name(const struct symbol *symbol)
{
	char *plain = or_exit(strndup(symbol->name, strcspn(symbol->name, "@")));
	int status;
	char *readable = NULL;

#ifdef WITH_LIBIBERTY
	readable = rust_demangle(plain, 0);
#endif
	if (!readable && !strncmp(plain, "_Z", 2))
		readable = demangle(plain, NULL, NULL, &status);
	if (readable)
		free(plain);
	return readable ?: plain;
}
