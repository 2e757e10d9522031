// SPDX-License-Identifier: MIT
#include "symbols.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/warning.h"

char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* Both begin with an address, by which they are sorted. */
struct symbol {
	uint64_t address;
	const char *name;
	int rank; /* of several at one address, the highest is shown */
};

struct code_range {
	uint64_t address, end;
	Dwarf_Die *unit;
};

struct opened {
	Dwfl *session;
	Dwfl_Module *module;
	bool was_there; /* a file was found, though maybe another */
	bool tried;
	ARRAY(struct symbol) symbols; /* by address */
	ARRAY(struct code_range) ranges; /* likewise; empty until a line is needed */
	Dwarf_Addr bias;
};

struct symbols {
	char folders[PATH_MAX + 32], *search;
	const char *sysroot;
	Dwfl_Callbacks callbacks;
	ARRAY(struct opened) files; /* by binary */
};

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
	const unsigned char *bits;
	GElf_Addr place;
	const int length = dwfl_module_build_id(module, &bits, &place);
	bool same = length > 0 && strlen(wanted) == 2 * (size_t)length;

	for (size_t i = 0; same && i < (size_t)length; i++) {
		char digits[3];

		snprintf(digits, sizeof(digits), "%02x", bits[i]);
		same = !memcmp(digits, wanted + 2 * i, 2);
	}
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

/* Addresses are the file's own, so it is placed at 0. */
static void try_file(struct opened *opened, const Dwfl_Callbacks *callbacks, const char *path,
		     const struct binary *binary)
{
	struct stat status;

	if (opened->module || stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
		return;
	opened->was_there = true;
	dwfl_end(opened->session);
	opened->session = dwfl_begin(callbacks);
	opened->module =
		opened->session ? dwfl_report_elf(opened->session, path, path, -1, 0, true) : NULL;
	dwfl_report_end(opened->session, NULL, NULL);
	if (opened->module && !(*binary->build_id ? has_build_id(opened->module, binary->build_id) :
						    has_code(opened->module, binary)))
		opened->module = NULL;
}

/* In its place; at the top of the sysroot, as people copy it; or as its debug file alone. */
static struct opened open_binary(const Dwfl_Callbacks *callbacks, const char *sysroot,
				 const struct binary *binary)
{
	struct opened opened = { 0 };
	char path[3 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", sysroot, binary->path);
	try_file(&opened, callbacks, path, binary);
	snprintf(path, sizeof(path), "%s/%s", *sysroot ? sysroot : ".", basename(binary->path));
	try_file(&opened, callbacks, path, binary);
	if (strlen(binary->build_id) > 2) {
		snprintf(path, sizeof(path), "%s/usr/lib/debug/.build-id/%.2s/%s.debug", sysroot,
			 binary->build_id, binary->build_id + 2);
		try_file(&opened, callbacks, path, binary);
	}
	return opened;
}

static int by_address(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static int by_address_and_rank(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return by_address(a, b) ?: x->rank - y->rank ?: strcmp(y->name, x->name);
}

/* The last item that begins at or before an address, or null. */
static const void *last_before(const void *items, size_t count, size_t size, uint64_t address)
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

/* libdw's own look-up goes through all symbols each time. */
static void list_symbols(struct opened *opened)
{
	for (int i = dwfl_module_getsymtab(opened->module); i-- > 1;) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(opened->module, i, &symbol, &address,
							   NULL, NULL, NULL);
		const int type = name ? GELF_ST_TYPE(symbol.st_info) : STT_FILE;

		if ((type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && *name &&
		    *name != '$' && symbol.st_shndx != SHN_UNDEF)
			*APPEND(opened->symbols) = (struct symbol){
				address, name,
				2 * (type == STT_FUNC) +
					(GELF_ST_BIND(symbol.st_info) == STB_GLOBAL)
			};
	}
	if (opened->symbols.count)
		qsort(opened->symbols.items, opened->symbols.count, sizeof(struct symbol),
		      by_address_and_rank);
}

/* clang writes no table of units by address. */
static void list_ranges(struct opened *opened)
{
	for (Dwarf_Die *unit = NULL;
	     (unit = dwfl_module_nextcu(opened->module, unit, &opened->bias));) {
		Dwarf_Addr base, from, to;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &from, &to)) > 0;)
			*APPEND(opened->ranges) = (struct code_range){ from, to, unit };
	}
	if (opened->ranges.count)
		qsort(opened->ranges.items, opened->ranges.count, sizeof(struct code_range),
		      by_address);
}

static void find_line(const struct opened *opened, struct function *function)
{
	const uint64_t address = function->address - opened->bias;
	const struct code_range *range =
		last_before(opened->ranges.items, opened->ranges.count, sizeof(*range), address);
	Dwarf_Line *line =
		range && address < range->end ? dwarf_getsrc_die(range->unit, address) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;

	if (file && !dwarf_lineno(line, &function->line))
		function->file = copy_text(file);
}

/* A symbol that begins elsewhere is some other function's. */
static void find_name(const struct opened *opened, struct function *function)
{
	const struct symbol *symbol = last_before(opened->symbols.items, opened->symbols.count,
						  sizeof(*symbol), function->address);
	int status;

	if (symbol && symbol->address == function->address)
		function->name =
			(strncmp(symbol->name, "_Z", 2) ? NULL : demangle(symbol->name, NULL, NULL, &status)) ?:
				copy_text(symbol->name);
}

static void name_by_place(struct function *function, const char *path)
{
	char name[NAME_MAX + 32];

	snprintf(name, sizeof(name), "%.*s%s0x%" PRIx64, NAME_MAX, basename(path), *path ? "+" : "",
		 function->address);
	function->name = copy_text(name);
}

static void warn_of(struct warnings *warnings, const char *code, const char *fix, const char *path,
		    const char *words)
{
	warning_add(warnings, code, fix, "%s %s", path, words);
}

struct symbols *symbols_open(const char *sysroot)
{
	struct symbols *symbols = zeroed(1, sizeof(*symbols));

	snprintf(symbols->folders, sizeof(symbols->folders), ":.debug:%s/usr/lib/debug", sysroot);
	symbols->search = symbols->folders;
	symbols->sysroot = sysroot;
	symbols->callbacks = (Dwfl_Callbacks){ .find_debuginfo = dwfl_standard_find_debuginfo,
					       .debuginfo_path = &symbols->search };
	return symbols;
}

static struct opened *file_of(struct symbols *symbols, const struct processes *processes,
			      uint32_t binary)
{
	struct opened *opened;

	while (symbols->files.count <= binary)
		(void)APPEND(symbols->files);
	opened = &symbols->files.items[binary];
	if (!opened->tried && binary) {
		*opened = open_binary(&symbols->callbacks, symbols->sysroot,
				      &processes->binaries.items[binary]);
		if (opened->module)
			list_symbols(opened);
	}
	opened->tried = true;
	return opened;
}

static void close_file(struct opened *opened)
{
	dwfl_end(opened->session);
	free(opened->symbols.items);
	free(opened->ranges.items);
	*opened = (struct opened){ 0 };
}

void symbols_close(struct symbols *symbols)
{
	array_for_each(opened, symbols->files)
		close_file(opened);
	free(symbols->files.items);
	free(symbols);
}

void symbols_name(struct symbols *symbols, const struct processes *processes,
		  struct function *function)
{
	find_name(file_of(symbols, processes, function->binary), function);
	if (!function->name)
		name_by_place(function, processes->binaries.items[function->binary].path ?: "");
}

static void resolve_in(struct symbols *symbols, const struct processes *processes,
		       struct function **functions, size_t count, struct warnings *warnings)
{
	const struct binary *binary = &processes->binaries.items[functions[0]->binary];
	struct opened *opened = file_of(symbols, processes, functions[0]->binary);
	size_t named = 0, placed = 0;

	if (opened->module)
		list_ranges(opened);
	for (size_t i = 0; i < count; i++) {
		find_name(opened, functions[i]);
		find_line(opened, functions[i]);
		named += functions[i]->name != NULL;
		placed += functions[i]->file != NULL;
		if (!functions[i]->name)
			name_by_place(functions[i], binary->path);
	}
	if (!opened->module && opened->was_there)
		warn_of(warnings, "changed",
			"record again, or give the old file's folder with --sysroot", binary->path,
			"has changed since it was recorded (by build ID, or by its code), so its functions go by offset");
	else if (!opened->module)
		warn_of(warnings, "missing",
			"copy it from the recording machine, and give the folder with --sysroot",
			binary->path, "cannot be read, so its functions go by offset");
	else if (named < count)
		warn_of(warnings, "no-symbols",
			"build it with -g and do not strip it, or install its debug file",
			binary->path, "lacks symbols, so some of its functions go by offset");
	else if (!placed)
		warn_of(warnings, "no-dwarf", "build it with -g, or install its debug file",
			binary->path, "has no DWARF, so its functions have no source lines");
	close_file(opened);
}

static int by_place(const void *a, const void *b)
{
	const struct function *x = *(struct function *const *)a, *y = *(struct function *const *)b;

	if (x->binary != y->binary)
		return x->binary < y->binary ? -1 : 1;
	return (x->address > y->address) - (x->address < y->address);
}

void symbols_resolve(struct processes *processes, const char *sysroot, struct warnings *warnings)
{
	struct symbols *symbols = symbols_open(sysroot);
	struct function **wanted = zeroed(processes->functions.count, sizeof(struct function *));
	size_t count = 0;

	for (size_t i = 0; i < processes->functions.count; i++) {
		struct function *function = &processes->functions.items[i];

		if (!function->name && function->binary)
			wanted[count++] = function;
		else if (!function->name)
			name_by_place(function, "");
	}
	qsort(wanted, count, sizeof(struct function *), by_place);
	for (size_t from = 0, to = 0; from < count; from = to) {
		while (to < count && wanted[to]->binary == wanted[from]->binary)
			to++;
		resolve_in(symbols, processes, wanted + from, to - from, warnings);
	}
	free(wanted);
	symbols_close(symbols);
}
