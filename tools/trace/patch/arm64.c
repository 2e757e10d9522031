// SPDX-License-Identifier: MIT
#include "arm64.h"

#include <stddef.h>

#define LINK 30U
#define NOP 0xd503201fU
#define PUSH_X16_X17 0xa9bf47f0U
#define POP_X16_X17 0xa8c147f0U
#define BR_X17 0xd61f0220U
#define ADR 0x10000000U
#define LDR_LITERAL 0x58000000U
#define SIGN_TO_AUTHENTICATE 0x80U /* turns paciasp into autiasp, and pacibsp into autibsp */

/*
 * An instruction has a form if (word & mask) == value. "offset_at" and "offset_bits" locate its
 * PC-relative offset, which counts 4-byte words.
 */
static const struct form {
	uint32_t mask, value;
	enum instruction_kind kind;
	uint8_t offset_at, offset_bits;
} forms[] = {
	{ 0xfc000000, 0x14000000, INSTRUCTION_JUMP, 0, 26 },
	{ 0xfc000000, 0x94000000, INSTRUCTION_CALL, 0, 26 },
	{ 0xff000000, 0x54000000, INSTRUCTION_JUMP_IF, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, INSTRUCTION_JUMP_IF, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSTRUCTION_JUMP_IF, 5, 14 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, INSTRUCTION_JUMP_IF, 5, 9 }, /* Armv9.6's compare and branch */
	{ 0xff000000, 0xdc000000, INSTRUCTION_IMMOVABLE, 0, 0 }, /* not a literal load */
	{ 0x3b000000, 0x18000000, INSTRUCTION_LOAD_LITERAL, 5, 19 },
	{ 0x1f000000, 0x10000000, INSTRUCTION_ADDRESS, 5, 19 },
	{ 0xfee00000, 0xd6200000, INSTRUCTION_CALL_REGISTER, 0, 0 },
	{ 0xffffff3f, 0xd503241f, INSTRUCTION_LANDING_PAD, 0, 0 },
	{ 0xffffffbf, 0xd503233f, INSTRUCTION_SIGN, 0, 0 },
	{ 0xffffffff, 0xd50320ff, INSTRUCTION_STRIP, 0, 0 },
	{ 0xffffffe0, 0xdac143e0, INSTRUCTION_STRIP, 0, 0 }, /* xpaci, of any register */
	{ 0xffffffff, 0xd50324ff, INSTRUCTION_IMMOVABLE, 0, 0 }, /* pacm */
	{ 0xffffdbff, 0xdac183fe, INSTRUCTION_IMMOVABLE, 0, 0 }, /* paciasppc and the like */
	{ 0xff000000, 0xd4000000, INSTRUCTION_IMMOVABLE, 0, 0 }, /* svc, brk and the like */
	{ 0xffff0000, 0x00000000, INSTRUCTION_IMMOVABLE, 0, 0 }, /* udf */
	{ 0x3fa00000, 0x08000000, INSTRUCTION_IMMOVABLE, 0, 0 }, /* ldxr, stxr */
	{ 0xbfa00000, 0x88200000, INSTRUCTION_IMMOVABLE, 0, 0 }, /* ldxp, stxp */
};

static const struct form *form_of(uint32_t word)
{
	static const struct form plain = { .kind = INSTRUCTION_PLAIN };

	for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
		if ((word & forms[i].mask) == forms[i].value)
			return &forms[i];
	}
	return &plain;
}

static uint32_t offset_mask(const struct form *form)
{
	return ((1U << form->offset_bits) - 1) << form->offset_at;
}

struct instruction arm64_decode(uint32_t word, uint64_t address)
{
	const struct form *form = form_of(word);
	const uint64_t sign = UINT64_C(1) << form->offset_bits >> 1;
	uint64_t offset = ((((word & offset_mask(form)) >> form->offset_at) ^ sign) - sign) * 4;

	if (form->kind == INSTRUCTION_ADDRESS)
		offset |= word >> 29 & 3;
	if (form->kind == INSTRUCTION_ADDRESS && word >> 31)
		return (struct instruction){ form->kind, ((address >> 12) + offset) << 12 };
	return (struct instruction){ form->kind, form->offset_bits ? address + offset : 0 };
}

bool arm64_is_sve(uint32_t word)
{
	return (word >> 25 & 0xf) == 2;
}

/*
 * What a load or a store does with x30. Saving x30 on the stack does not count as reading it. Nor
 * does a store through x18, which points to the shadow call stack if there is one.
 */
static enum link_use link_use_of_access(uint32_t word)
{
	const uint32_t base = word >> 5 & 31;
	const bool is_pair = (word >> 27 & 7) == 5, is_vector = word >> 26 & 1;
	const bool loads = is_pair ? word >> 22 & 1 : word >> 22 & 3;
	const bool moves_link =
		!is_vector && ((word & 31) == LINK || (is_pair && (word >> 10 & 31) == LINK));

	if (base == LINK)
		return LINK_READ;
	if (moves_link && loads)
		return LINK_OVERWRITTEN;
	return moves_link && base != 31 && base != 29 && base != 18 ? LINK_READ : LINK_UNUSED;
}

enum link_use arm64_link_use(uint32_t word)
{
	const enum instruction_kind kind = form_of(word)->kind;
	const bool with_immediate = (word >> 26 & 7) == 4, with_registers = (word >> 25 & 7) == 5;
	const bool is_constant =
		kind == INSTRUCTION_ADDRESS || (word >> 23 & 0x3f) == 0x25; /* movz */
	const bool has_one_source = (word & 0x5fe00000) == 0x5ac00000;
	const bool compares_immediate = (word & 0x1fe00800) == 0x1a400800; /* ccmp */

	if (kind == INSTRUCTION_CALL || kind == INSTRUCTION_CALL_REGISTER)
		return LINK_OVERWRITTEN;
	if (kind == INSTRUCTION_LOAD_LITERAL)
		return (word & 0x0400001f) == LINK ? LINK_OVERWRITTEN : LINK_UNUSED;
	if ((word & 0x0a000000) == 0x08000000)
		return link_use_of_access(word);
	if ((word & 0xffffc01f) == (0xdac10000 | LINK)) /* pacia x30, sp and the like */
		return LINK_UNUSED;
	if ((with_immediate || with_registers) && !is_constant && (word >> 5 & 31) == LINK)
		return LINK_READ;
	if (with_registers && !has_one_source && !compares_immediate && (word >> 16 & 31) == LINK)
		return LINK_READ;
	/* The last pattern matches a move or a conversion from a vector register. */
	return (with_immediate || with_registers || (word & 0x5f20fc00) == 0x1e200000) &&
			       (word & 31) == LINK ?
		       LINK_OVERWRITTEN :
		       LINK_UNUSED;
}

uint64_t arm64_plt_slot(const uint32_t words[3], uint64_t address)
{
	const size_t at = form_of(words[0])->kind == INSTRUCTION_LANDING_PAD;

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	if ((words[at] & 0x9f00001f) != 0x90000010 || (words[at + 1] & 0xffc003ff) != 0xf9400211)
		return 0;
	return arm64_decode(words[at], address + 4 * at).target + (words[at + 1] >> 10 & 0xfff) * 8;
}

uint32_t arm64_jump(uint64_t from, uint64_t to)
{
	const uint64_t reach = UINT64_C(1) << 27;

	return to - from + reach < 2 * reach ?
		       0x14000000 | ((uint32_t)(to - from) >> 2 & 0x3ffffff) :
		       0;
}

struct writer {
	uint32_t *code;
	uint64_t address; /* of code[0] */
	size_t count;
	bool failed;
};

static void add(struct writer *w, uint32_t word)
{
	w->failed |= !word;
	w->code[w->count++] = word;
}

static void add_jump(struct writer *w, uint64_t to)
{
	add(w, arm64_jump(w->address + 4 * w->count, to));
}

/* Adds an adr or a literal load that refers to byte offset "place", later in the trampoline. */
static void add_relative(struct writer *w, uint32_t operation, uint32_t to_register, size_t place)
{
	add(w, operation | (uint32_t)(place / 4 - w->count) << 5 | to_register);
}

static void add_literal_load(struct writer *w, uint32_t word)
{
	/*
	 * The equivalent loads from an address in a register. The first row loads a w register, an
	 * x register, or a sign-extended word. The second loads an s, d or q register.
	 */
	static const uint32_t loads[2][3] = { { 0xb9400000, 0xf9400000, 0xb9800000 },
					      { 0xbd400000, 0xfd400000, 0x3dc00000 } };
	const uint32_t size = word >> 30, vector = word >> 26 & 1, loaded = word & 31;
	const uint32_t base = vector ? 16 : loaded;

	/* A prefetch, or a load of the zero register. */
	if (size == 3 || base == 31) {
		add(w, NOP);
		return;
	}
	if (vector)
		add(w, PUSH_X16_X17);
	add_relative(w, LDR_LITERAL, base, offsetof(struct trampoline, target));
	add(w, loads[vector][size] | base << 5 | loaded);
	if (vector)
		add(w, POP_X16_X17);
}

/* Adds code that does what the replaced instruction did, and then jumps back to the function. */
static void add_moved(struct writer *w, struct patch_site site)
{
	const struct form *form = form_of(site.word);
	const uint64_t target = arm64_decode(site.word, site.address).target;

	switch (form->kind) {
	case INSTRUCTION_JUMP:
		add_jump(w, target);
		return;
	case INSTRUCTION_JUMP_IF:
		/*
		 * If the branch is taken, it skips the jump back, and reaches the jump to its
		 * target.
		 */
		add(w, (site.word & ~offset_mask(form)) | 2U << form->offset_at);
		add_jump(w, site.address + 4);
		add_jump(w, target);
		return;
	case INSTRUCTION_ADDRESS:
		add_relative(w, LDR_LITERAL, site.word & 31, offsetof(struct trampoline, target));
		break;
	case INSTRUCTION_LOAD_LITERAL:
		add_literal_load(w, site.word);
		break;
	case INSTRUCTION_PLAIN:
	case INSTRUCTION_SIGN:
		add(w, site.word);
		break;
	default:
		w->failed = true;
	}
	add_jump(w, site.address + 4);
}

uint32_t trampoline_build(struct trampoline *trampoline, uint64_t address, struct patch_site site)
{
	const struct instruction moved = arm64_decode(site.word, site.address);
	const bool is_signed = form_of(site.before)->kind == INSTRUCTION_SIGN;
	struct writer w = { .code = trampoline->code, .address = address };

	*trampoline = (struct trampoline){ .replaced = site.word,
					   .site = site.address,
					   .target = moved.target };
	/*
	 * The recorder will replace the return address. If the function has already signed it, the
	 * trampoline removes the signature here, and signs the new address below.
	 */
	add(&w, is_signed ? site.before | SIGN_TO_AUTHENTICATE : NOP);
	add(&w, PUSH_X16_X17);
	add_relative(&w, ADR, 16, 4 * TRAMPOLINE_BODY);
	add_relative(&w, LDR_LITERAL, 17, offsetof(struct trampoline, enter));
	add(&w, BR_X17);
	add(&w, NOP);
	add(&w, POP_X16_X17);
	if (is_signed)
		add(&w, site.before);
	add_moved(&w, site);
	trampoline->jump = w.failed ? 0 : arm64_jump(site.address, address + (is_signed ? 0 : 4));
	return trampoline->jump;
}
