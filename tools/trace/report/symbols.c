// SPDX-License-Identifier: MIT
#include "symbols.h"

#include <inttypes.h>
#include <stdlib.h>

#include "binary_file.h"
#include "lib/base/text.h"
#include "lib/base/warning.h"

#define RECENT_FILES 32

struct code_range {
	uint64_t address, end;
	Dwarf_Die *unit;
};

struct opened {
	struct binary_file file;
	uint64_t key; /* a checksum of its module note's text */
	ARRAY(struct code_range) ranges; /* sorted by address; empty unless lines are needed */
	Dwarf_Addr bias;
};

struct symbols {
	struct file_search search;
	struct opened recent[RECENT_FILES];
	size_t turn; /* selects the file in "recent" that is closed next */
};

/* Builds a table from addresses to compilation units, because clang writes no .debug_aranges. */
static void list_ranges(struct opened *opened)
{
	for (Dwarf_Die *unit = NULL;
	     (unit = dwfl_module_nextcu(opened->file.module, unit, &opened->bias));) {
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

/* Only an exact match counts. A symbol that starts at a lower address is another function's. */
static void find_name(const struct opened *opened, struct function *function)
{
	const struct symbol *symbol = symbol_before(&opened->file, function->address);

	if (symbol && symbol->address == function->address)
		function->name = symbol_name(symbol);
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

	file_search_init(&symbols->search, sysroot);
	return symbols;
}

static void close_file(struct opened *opened)
{
	binary_close(&opened->file);
	free(opened->ranges.items);
	*opened = (struct opened){ 0 };
}

void symbols_close(struct symbols *symbols)
{
	for (size_t i = 0; i < RECENT_FILES; i++)
		close_file(&symbols->recent[i]);
	free(symbols);
}

char *symbols_name(void *context, const struct note *module, uint64_t address)
{
	const uint64_t key =
		checksum(module->text, strlen(module->text)) + module->head.module.code_check;
	struct function function = { .address = address - module->head.module.bias };
	struct symbols *symbols = context;
	struct opened *opened = symbols->recent;
	struct note copy = { module->head, "" };
	struct binary binary;

	snprintf(copy.text, sizeof(copy.text), "%s", module->text);
	binary = binary_in(&copy);
	while (opened < symbols->recent + RECENT_FILES && opened->key != key)
		opened++;
	if (opened == symbols->recent + RECENT_FILES) {
		opened = &symbols->recent[symbols->turn++ % RECENT_FILES];
		close_file(opened);
		*opened = (struct opened){ .file = binary_open(&symbols->search, &binary),
					   .key = key };
	}
	find_name(opened, &function);
	if (!function.name)
		name_by_place(&function, binary.path);
	return function.name;
}

static void resolve_in(struct symbols *symbols, const struct processes *processes,
		       struct function **functions, size_t count, struct warnings *warnings)
{
	const struct binary *binary = &processes->binaries.items[functions[0]->binary];
	struct opened *opened = &(struct opened){ .file = binary_open(&symbols->search, binary) };
	size_t named = 0, placed = 0;

	if (opened->file.module)
		list_ranges(opened);
	for (size_t i = 0; i < count; i++) {
		find_name(opened, functions[i]);
		find_line(opened, functions[i]);
		named += functions[i]->name != NULL;
		placed += functions[i]->file != NULL;
		if (!functions[i]->name)
			name_by_place(functions[i], binary->path);
	}
	if (!opened->file.module && opened->file.was_there)
		warn_of(warnings, "changed",
			"record again, or give the old file's folder with --sysroot", binary->path,
			"has changed since it was recorded (by build ID, or by its code), so its functions are shown by offset, without names");
	else if (!opened->file.module)
		warn_of(warnings, "missing",
			"copy it from the recording machine, and give the folder with --sysroot",
			binary->path,
			"cannot be read, so its functions are shown by offset, without names");
	else if (named < count)
		warn_of(warnings, "no-symbols",
			"build it with -g and do not strip it, or install its debug file",
			binary->path,
			"lacks symbols, so some of its functions are shown by offset, without names");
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
