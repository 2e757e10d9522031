// SPDX-License-Identifier: MIT
#include "copies.h"

#include <dwarf.h>
#include <stdlib.h>

/* Entries of DWARF that are nested deeper than this are not searched. */
#define MAX_NESTING 64

const char *shortfall_by_name(const char *symbol)
{
	return strstr(symbol, ".part.") ?
		       "the compiler has split its function, and inlined the first part into callers; only the calls that reach the remaining part are recorded, under this name; build with -fno-partial-inlining" :
		       NULL;
}

static uint64_t origin_of(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;

	return dwarf_formref_die(dwarf_attr(entry, DW_AT_abstract_origin, &attribute), &origin) ?
		       dwarf_dieoffset(&origin) :
		       0;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as DWARF's scopes */
static void search(struct inlining *inlining, Dwarf_Die *parent, int depth)
{
	Dwarf_Die entry;

	for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		const int tag = dwarf_tag(&entry);
		const uint64_t origin = origin_of(&entry);
		Dwarf_Addr base, from, to;

		if (tag == DW_TAG_inlined_subroutine && origin)
			map_set(&inlining->inlined, origin, 0, 1);
		if (tag == DW_TAG_subprogram && origin &&
		    dwarf_ranges(&entry, 0, &base, &from, &to) > 0) {
			*APPEND(inlining->offsets) = origin;
			map_set(&inlining->origins, from, 0, inlining->offsets.count);
		}
		if (depth < MAX_NESTING &&
		    (tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
		     tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block))
			search(inlining, &entry, depth + 1);
	}
}

/*
 * Only the function's own compilation unit is searched. That unit is found by trying each in turn,
 * because clang writes no table of units by address (.debug_aranges).
 */
const char *shortfall_by_inlining(struct inlining *inlining, uint64_t address)
{
	Dwarf_Addr bias = 0;
	Dwarf_Die *unit = NULL;
	uint32_t index;

	while ((unit = dwfl_module_nextcu(inlining->file->module, unit, &bias)) &&
	       dwarf_haspc(unit, address - bias) <= 0)
		;
	if (unit && !map_get(&inlining->searched, dwarf_dieoffset(unit), 0)) {
		map_set(&inlining->searched, dwarf_dieoffset(unit), 0, 1);
		search(inlining, unit, 0);
	}
	index = map_get(&inlining->origins, address - bias, 0);
	return index && map_get(&inlining->inlined, inlining->offsets.items[index - 1], 0) ?
		       "the compiler has copied the function into some of its callers; build it with __attribute__((noinline))" :
		       NULL;
}

void inlining_free(struct inlining *inlining)
{
	free(inlining->searched.slots);
	free(inlining->inlined.slots);
	free(inlining->origins.slots);
	free(inlining->offsets.items);
}
