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

struct opened {
	Dwfl *session;
	Dwfl_Module *module;
	bool was_there; /* a file was found, though maybe another */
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

/* clang writes no table of units by address, so each unit is asked. "unit" is the last that answered. */
static void find_line(Dwfl_Module *module, Dwarf_Die **unit, Dwarf_Addr *bias,
		      struct function *function)
{
	Dwarf_Line *line;
	const char *file;

	if (!*unit || dwarf_haspc(*unit, function->address - *bias) != 1) {
		*unit = NULL;
		do
			*unit = dwfl_module_nextcu(module, *unit, bias);
		while (*unit && dwarf_haspc(*unit, function->address - *bias) != 1);
	}
	line = *unit ? dwarf_getsrc_die(*unit, function->address - *bias) : NULL;
	file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	if (file && !dwarf_lineno(line, &function->line))
		function->file = copy_text(file);
}

/* A symbol that begins elsewhere is some other function's. */
static void find_name(Dwfl_Module *module, struct function *function)
{
	GElf_Off offset = 0;
	GElf_Sym symbol;
	const char *name =
		dwfl_module_addrinfo(module, function->address, &offset, &symbol, NULL, NULL, NULL);
	int status;

	if (name && !offset)
		function->name =
			(strncmp(name, "_Z", 2) ? NULL : demangle(name, NULL, NULL, &status)) ?:
				copy_text(name);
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

static void resolve_in(const Dwfl_Callbacks *callbacks, const char *sysroot,
		       const struct binary *binary, struct function **functions, size_t count,
		       struct warnings *warnings)
{
	const struct opened opened = open_binary(callbacks, sysroot, binary);
	size_t named = 0, placed = 0;
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias = 0;

	for (size_t i = 0; i < count; i++) {
		if (opened.module) {
			find_name(opened.module, functions[i]);
			find_line(opened.module, &unit, &bias, functions[i]);
		}
		named += functions[i]->name != NULL;
		placed += functions[i]->file != NULL;
		if (!functions[i]->name)
			name_by_place(functions[i], binary->path);
	}
	if (!opened.module && opened.was_there)
		warn_of(warnings, "changed",
			"record again, or give the old file's folder with --sysroot", binary->path,
			"has changed since it was recorded (by build ID, or by its code), so its functions go by offset");
	else if (!opened.module)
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
	dwfl_end(opened.session);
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
	char folders[PATH_MAX + 32], *search = folders;
	const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo,
					   .debuginfo_path = &search };
	struct function **wanted = zeroed(processes->functions.count, sizeof(struct function *));
	size_t count = 0;

	snprintf(folders, sizeof(folders), ":.debug:%s/usr/lib/debug", sysroot);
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
		resolve_in(&callbacks, sysroot, &processes->binaries.items[wanted[from]->binary],
			   wanted + from, to - from, warnings);
	}
	free(wanted);
}
