// SPDX-License-Identifier: MIT
#include "safety.h"

#include <dwarf.h>
#include <stdlib.h>

#include "arm64.h"

#define DWARF_SP 31

/* A chain of tail calls is followed through this many functions. */
#define MAX_FOLLOWED 32

const char *refusal_text(enum refusal why)
{
	static const char *const texts[REFUSALS] = {
		[REFUSAL_NONE] = "",
		[REFUSAL_MARKED] = "it has compiled-in marks, and those are recorded",
		[REFUSAL_IFUNC] =
			"it is an ifunc, which only chooses among other functions; name those",
		[REFUSAL_LOADER] = "it is part of the dynamic loader",
		[REFUSAL_GO] = "it is in a Go program, whose runtime reads return addresses",
		[REFUSAL_RETURNS_TWICE] = "it returns twice, or on another stack",
		[REFUSAL_NOT_CALLED] = "it is not entered by a call",
		[REFUSAL_READS_RETURN_ADDRESS] =
			"it reads its return address, or jumps to a function that does",
		[REFUSAL_LOOP] = "a jump leads back to its first instruction",
		[REFUSAL_IMMOVABLE] = "its first instruction cannot be moved",
		[REFUSAL_NO_CODE] = "its code is not in the file",
		[REFUSAL_TOO_MANY] =
			"over 65,000 functions of one file match, or functions of over 4,096 files",
		[REFUSAL_CHANGED] =
			"its code in memory is not that of the file; is a breakpoint set?",
		[REFUSAL_OUT_OF_REACH] = "there is no free memory within a jump's reach, 128 MiB",
		[REFUSAL_READ_ONLY] = "the system does not let the program change its code",
		[REFUSAL_LOADED_UNSEEN] =
			"its library was built without start-up files, and so was loaded unseen",
		[REFUSAL_ADDRESS_SIZE] = "this kernel signs return addresses of fewer than 48 bits",
	};

	return texts[why];
}

/* A function in assembler may have no size. */
static uint64_t end_of(const struct binary_file *file, const struct symbol *function)
{
	const struct symbol *next = symbol_before(file, function->address) + 1;

	if (function->size || next == file->symbols.items + file->symbols.count)
		return function->address + (function->size ?: 4);
	return next->address;
}

static void run_survey(struct survey *survey)
{
	static const char *const start_up[] = { "__gmon_start__", NULL };
	const struct code *code = survey->code;
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(code->file->module, &bias);
	GElf_Shdr head;
	uint32_t word;

	survey->flags = (code->wants_bti ? PLAN_BTI : 0) |
			(code_imports(code, start_up) ? 0 : PLAN_UNANNOUNCED);
	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s)) && gelf_getshdr(s, &head);) {
		for (uint64_t at = head.sh_addr;
		     head.sh_flags & SHF_EXECINSTR && at < head.sh_addr + head.sh_size &&
		     code_read(code, at, &word, 1);
		     at += 4) {
			const struct instruction i = arm64_decode(word, at);
			enum instruction_kind before;

			survey->flags |= arm64_is_sve(word) ? PLAN_SVE : 0;
			if (i.kind < INSTRUCTION_JUMP || !code_read(code, i.target - 4, &word, 1))
				continue;
			before = arm64_decode(word, 0).kind;
			if (before == INSTRUCTION_LANDING_PAD || before == INSTRUCTION_SIGN)
				map_set(&survey->second_is_target, i.target - 4, 0, 1);
		}
	}
	survey->done = true;
}

void survey_free(struct survey *survey)
{
	free(survey->second_is_target.slots);
}

/* By the unwinding tables, if it has any: at a call, nothing is on the stack yet. */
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

/* These go by who called them, for the search path and for RTLD_NEXT. */
static const char *const look_at_caller[] = { "dlopen", "dlmopen",	   "dlsym",
					      "dlvsym", "dl_iterate_phdr", NULL };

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

		if (is_one_of(followed.functions[n]->name, look_at_caller))
			return true;
		for (uint64_t at = start; at < end && code_read(code, at, &word, 1); at += 4) {
			const struct instruction i = arm64_decode(word, at);
			const struct symbol *callee;

			if (i.kind == INSTRUCTION_STRIP)
				return true;
			if ((i.kind != INSTRUCTION_JUMP && i.kind != INSTRUCTION_JUMP_IF) ||
			    i.target - start < end - start)
				continue;
			if (is_one_of(code_import_at(code, i.target) ?: "", look_at_caller))
				return true;
			callee = symbol_before(code->file, i.target);
			if (callee && callee->address == i.target)
				follow(&followed, callee);
		}
	}
	return false;
}

static enum refusal judge_by_name(const char *symbol_name)
{
	static const char *const twice[] = { "setjmp",	   "sigsetjmp",	 "vfork",
					     "libc_vfork", "getcontext", "swapcontext",
					     "setcontext", "clone",	 "clone3",
					     NULL };
	char name[32];

	symbol_name += strspn(symbol_name, "_");
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(symbol_name, "@"), symbol_name);
	if (is_one_of(name, twice))
		return REFUSAL_RETURNS_TWICE;
	/* Pieces that a compiler has cut out of other functions. */
	if (strstr(symbol_name, ".cold") || !strncmp(name, "OUTLINED_FUNCTION_", 18))
		return REFUSAL_NOT_CALLED;
	/* glibc's cancellation looks whether a thread is within it. */
	return strcmp(name, "syscall_cancel_arch") ? REFUSAL_NONE : REFUSAL_IMMOVABLE;
}

static enum refusal judge(const struct code *code, const struct symbol *function)
{
	const struct symbol *first = code->file->symbols.items;

	if (code->soname && !strncmp(code->soname, "ld-", 3))
		return REFUSAL_LOADER;
	if (code->is_go)
		return REFUSAL_GO;
	for (size_t i = (size_t)(symbol_before(code->file, function->address) - first) + 1;
	     i-- > 0 && first[i].address == function->address;) {
		const enum refusal why = first[i].type == STT_GNU_IFUNC ?
						 REFUSAL_IFUNC :
						 judge_by_name(first[i].name);

		if (why)
			return why;
	}
	if ((function->address == code->entry && code->interpreter) ||
	    begins_inside_a_frame(code, function->address))
		return REFUSAL_NOT_CALLED;
	if (has_marks(code, function))
		return REFUSAL_MARKED;
	return reads_return_address(code, function) ? REFUSAL_READS_RETURN_ADDRESS : REFUSAL_NONE;
}

enum refusal plan_patch(struct survey *survey, const struct symbol *function,
			struct planned_patch *patch)
{
	const struct code *code = survey->code;
	struct patch_site site = { .address = function->address };
	const enum refusal why = judge(code, function);
	struct trampoline trial;
	enum instruction_kind first;

	if (why)
		return why;
	if (!code_read(code, site.address, &site.word, 1))
		return REFUSAL_NO_CODE;
	if (!survey->done)
		run_survey(survey);
	/* An indirect call must still find its landing pad. */
	first = arm64_decode(site.word, 0).kind;
	if (first == INSTRUCTION_LANDING_PAD || first == INSTRUCTION_SIGN) {
		site = (struct patch_site){ .address = site.address + 4, .before = site.word };
		if (site.address >= end_of(code->file, function) ||
		    !code_read(code, site.address, &site.word, 1))
			return REFUSAL_IMMOVABLE;
	}
	/* Each round would count as a call. */
	if (jumps_to(code, function, function->address) ||
	    map_get(&survey->second_is_target, function->address, 0))
		return REFUSAL_LOOP;
	*patch = (struct planned_patch){ function->address, site.word, site.before };
	return trampoline_build(&trial, site.address, site) ? REFUSAL_NONE : REFUSAL_IMMOVABLE;
}
