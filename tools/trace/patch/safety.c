// SPDX-License-Identifier: MIT
#include "safety.h"

#include <dwarf.h>
#include <stdlib.h>

#include "arm64.h"
#include "by_name.h"

#define DWARF_SP 31

/* A chain of tail calls is followed through this many functions. */
#define MAX_FOLLOWED 32

const char *refusal_text(enum refusal why)
{
	static const char *const texts[REFUSALS] = {
		[REFUSAL_NONE] = "",
		[REFUSAL_MARKED] = "it has compiled-in marks, and those are recorded",
		[REFUSAL_IFUNC] =
			"it is an ifunc, which only chooses among other functions; give those to --function, such as '__memcpy_*'",
		[REFUSAL_LOADER] = "it is part of the dynamic loader",
		[REFUSAL_RUNTIME] =
			"it belongs to a language's runtime, which looks return addresses up in its own tables",
		[REFUSAL_REPLACED] =
			"the recorder calls execv, execve or execvp in its place; give that function to --function",
		[REFUSAL_WATCHED] =
			"the recorder already patches it, to learn of each C++ exception that is caught",
		[REFUSAL_RETURNS_TWICE] = "it returns twice, as setjmp does, or on another stack",
		[REFUSAL_NOT_CALLED] = "it is not entered by a call",
		[REFUSAL_READS_RETURN_ADDRESS] =
			"it reads its return address, or jumps to a function that does",
		[REFUSAL_LOOP] = "a jump leads back to its first instruction",
		[REFUSAL_IMMOVABLE] = "its first instruction cannot be moved",
		[REFUSAL_NO_CODE] = "its code is not in the file",
		[REFUSAL_TOO_MANY] =
			"over 64,000 functions of one file match, or over 340,000 in all; use a narrower pattern",
		[REFUSAL_CHANGED] =
			"its code in memory is not that of the file; is a breakpoint set?",
		[REFUSAL_OUT_OF_REACH] =
			"there is no free address space for its trampoline within a jump's reach, which is 128 MiB",
		[REFUSAL_READ_ONLY] = "the system does not let the program change its code",
		[REFUSAL_LOADED_UNSEEN] =
			"pmcyc did not see its file being loaded: the program mapped the file itself, or the dynamic loader could not be patched",
		[REFUSAL_LOADED_LATER] =
			"its file was loaded after pmcyc had attached; attach again",
		[REFUSAL_ENDS_EARLY] =
			"it ends by jumping to dlopen, dlsym or the like, which must see the real caller",
	};

	return texts[why];
}

/* A function that is written in assembler may have no size. It then ends at the next symbol. */
static uint64_t end_of(const struct binary_file *file, const struct symbol *function)
{
	const struct symbol *next = symbol_before(file, function->address) + 1;

	if (function->size || next == file->symbols.items + file->symbols.count)
		return function->address + (function->size ?: 4);
	return next->address;
}

static void run_survey(struct survey *survey)
{
	const struct code *code = survey->code;
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(code->file->module, &bias);
	GElf_Shdr head;
	uint32_t word;

	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s)) && gelf_getshdr(s, &head);) {
		for (uint64_t at = head.sh_addr;
		     head.sh_flags & SHF_EXECINSTR && at < head.sh_addr + head.sh_size &&
		     code_read(code, at, &word, 1);
		     at += 4) {
			const struct instruction i = arm64_decode(word, at);
			enum instruction_kind before;

			survey->uses_sve |= arm64_is_sve(word);
			if (i.kind < INSTRUCTION_JUMP || !code_read(code, i.target - 4, &word, 1))
				continue;
			before = arm64_decode(word, 0).kind;
			if (before == INSTRUCTION_LANDING_PAD || before == INSTRUCTION_SIGN)
				map_set(&survey->second_is_target, i.target - 4, 0, 1);
		}
	}
	survey->done = true;
}

uint64_t plan_flags(const struct survey *survey)
{
	static const char *const start_up[] = { "__gmon_start__", NULL };

	return (survey->code->wants_bti ? PLAN_BTI : 0) | (survey->uses_sve ? PLAN_SVE : 0) |
	       (code_imports(survey->code, start_up) ? 0 : PLAN_UNANNOUNCED);
}

void survey_free(struct survey *survey)
{
	free(survey->second_is_target.slots);
}

/*
 * At the entry of a function that is called, nothing has been pushed on the stack yet. Returns true
 * if the file's unwind tables show that a frame already exists at this address.
 */
static bool begins_inside_a_frame(const struct code *code, uint64_t address)
{
	Dwarf_Addr bias;
	Dwarf_CFI *tables = dwfl_module_eh_cfi(code->file->module, &bias);
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t count;
	bool inside;

	if (!tables || dwarf_cfi_addrframe(tables, address - bias, &frame))
		return false;
	inside = !dwarf_frame_cfa(frame, &cfa, &count) && (count != 1 || cfa->atom != DW_OP_bregx ||
							   cfa->number != DWARF_SP || cfa->number2);
	free(frame);
	return inside;
}

static bool jumps_to(const struct code *code, const struct symbol *function, uint64_t target)
{
	const uint64_t end = end_of(code->file, function);
	uint32_t word;

	for (uint64_t at = function->address; at < end && code_read(code, at, &word, 1); at += 4) {
		const struct instruction i = arm64_decode(word, at);

		if ((i.kind == INSTRUCTION_JUMP || i.kind == INSTRUCTION_JUMP_IF) &&
		    i.target == target)
			return true;
	}
	return false;
}

static bool has_marks(const struct code *code, const struct symbol *function)
{
	const uint64_t end = end_of(code->file, function);
	uint32_t word;

	for (uint64_t at = function->address; at < end && code_read(code, at, &word, 1); at += 4) {
		const struct instruction i = arm64_decode(word, at);

		if (i.kind == INSTRUCTION_CALL &&
		    !strcmp(code_import_at(code, i.target) ?: "", "__cyg_profile_func_enter"))
			return true;
	}
	return false;
}

struct followed {
	const struct symbol *functions[MAX_FOLLOWED];
	size_t count;
};

static void follow(struct followed *followed, const struct symbol *function)
{
	for (size_t i = 0; i < followed->count; i++) {
		if (followed->functions[i]->address == function->address)
			return;
	}
	if (followed->count < MAX_FOLLOWED)
		followed->functions[followed->count++] = function;
}

static bool reads_return_address(const struct code *code, const struct symbol *first)
{
	struct followed followed = { { first }, 1 };
	uint32_t word;

	for (size_t n = 0; n < followed.count; n++) {
		const uint64_t start = followed.functions[n]->address;
		const uint64_t end = end_of(code->file, followed.functions[n]);
		bool holds_it = true; /* x30 still has the return address */

		if (looks_at_its_caller(followed.functions[n]->name))
			return true;
		for (uint64_t at = start; at < end && code_read(code, at, &word, 1); at += 4) {
			const struct instruction i = arm64_decode(word, at);
			const struct symbol *callee;

			if (i.kind == INSTRUCTION_STRIP ||
			    (holds_it && arm64_link_use(word) == LINK_READ))
				return true;
			holds_it &= arm64_link_use(word) != LINK_OVERWRITTEN;
			if ((i.kind != INSTRUCTION_JUMP && i.kind != INSTRUCTION_JUMP_IF) ||
			    i.target - start < end - start)
				continue;
			if (looks_at_its_caller(code_import_at(code, i.target) ?: ""))
				return true;
			callee = symbol_before(code->file, i.target);
			if (callee && callee->address == i.target)
				follow(&followed, callee);
		}
	}
	return false;
}

/*
 * To work around a CPU erratum, a linker may move one instruction out of a function into a veneer.
 * The veneer is that instruction, and a jump back into the middle of the function.
 */
static bool is_moved_instruction(const struct code *code, const struct symbol *function)
{
	const struct symbol *host;
	struct instruction back;
	uint32_t words[2];

	if (end_of(code->file, function) - function->address > sizeof(words) ||
	    !code_read(code, function->address, words, 2))
		return false;
	back = arm64_decode(words[1], function->address + 4);
	host = back.kind == INSTRUCTION_JUMP ? symbol_before(code->file, back.target - 4) : NULL;
	return host && code_read(code, back.target - 4, words, 1) &&
	       arm64_decode(words[0], back.target - 4).target == function->address &&
	       back.target < end_of(code->file, host);
}

static enum refusal judge(const struct code *code, const struct symbol *function)
{
	const struct symbol *first = code->file->symbols.items;

	if (code->soname && !strncmp(code->soname, "ld-", 3))
		return REFUSAL_LOADER;
	for (size_t i = (size_t)(symbol_before(code->file, function->address) - first) + 1;
	     i-- > 0 && first[i].address == function->address;) {
		const enum refusal why = first[i].type == STT_GNU_IFUNC ?
						 REFUSAL_IFUNC :
						 judge_by_name(code, first[i].name);

		if (why)
			return why;
	}
	if ((function->address == code->entry && code->interpreter) ||
	    begins_inside_a_frame(code, function->address) || is_moved_instruction(code, function))
		return REFUSAL_NOT_CALLED;
	if (!code->is_running && has_marks(code, function))
		return REFUSAL_MARKED;
	return reads_return_address(code, function) ? REFUSAL_READS_RETURN_ADDRESS : REFUSAL_NONE;
}

/*
 * Chooses the instruction to replace. If the function begins with a BTI landing pad, indirect calls
 * still need that pad, so the patch goes into the second instruction.
 */
static enum refusal find_site(const struct code *code, const struct symbol *function,
			      struct planned_patch *patch)
{
	struct patch_site site = { .address = function->address };
	struct trampoline trial;
	enum instruction_kind first;

	if (!code_read(code, site.address, &site.word, 1))
		return REFUSAL_NO_CODE;
	first = arm64_decode(site.word, 0).kind;
	if (first == INSTRUCTION_LANDING_PAD || first == INSTRUCTION_SIGN) {
		site = (struct patch_site){ .address = site.address + 4, .before = site.word };
		if (site.address >= end_of(code->file, function) ||
		    !code_read(code, site.address, &site.word, 1))
			return REFUSAL_IMMOVABLE;
	}
	*patch = (struct planned_patch){ function->address, site.word, site.before, ROLE_RECORD };
	return trampoline_build(&trial, site.address, site) ? REFUSAL_NONE : REFUSAL_IMMOVABLE;
}

enum refusal plan_patch(struct survey *survey, const struct symbol *function,
			struct planned_patch *patch)
{
	const struct code *code = survey->code;
	const enum refusal why = judge(code, function) ?: find_site(code, function, patch);

	if (why)
		return why;
	if (!survey->done)
		run_survey(survey);
	/* If a loop leads back to the patch, each iteration would be recorded as a call. */
	if (jumps_to(code, function, function->address) ||
	    map_get(&survey->second_is_target, function->address, 0))
		return REFUSAL_LOOP;
	return REFUSAL_NONE;
}

bool plan_helper(const struct survey *survey, const struct symbol *function,
		 struct planned_patch *patch)
{
	const enum patch_role role = role_by_name(survey->code, function->name);

	if (!role || !survey->code->is_arm64 || function->type != STT_FUNC ||
	    find_site(survey->code, function, patch))
		return false;
	patch->role = role;
	return true;
}
