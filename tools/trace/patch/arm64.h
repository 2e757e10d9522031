/* SPDX-License-Identifier: MIT */
/*
 * Decodes ARM64 instructions, and generates code that does the same at another address. Nothing
 * here does any I/O.
 */
#ifndef PATCH_ARM64_H
#define PATCH_ARM64_H

#include <stdbool.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_PLAIN, /* it does the same at any address */
	INSTRUCTION_LANDING_PAD, /* bti */
	INSTRUCTION_SIGN, /* paciasp or pacibsp, which is a landing pad too */
	INSTRUCTION_STRIP, /* xpaclri or xpaci; compilers emit it before using the return address */
	INSTRUCTION_CALL_REGISTER,
	INSTRUCTION_IMMOVABLE, /* a system call, trap, exclusive access, or signing with the PC */
	/* These have a target. */
	INSTRUCTION_ADDRESS, /* adr or adrp */
	INSTRUCTION_LOAD_LITERAL,
	INSTRUCTION_JUMP,
	INSTRUCTION_JUMP_IF,
	INSTRUCTION_CALL
};

struct instruction {
	enum instruction_kind kind;
	uint64_t target;
};

struct instruction arm64_decode(uint32_t word, uint64_t address);
bool arm64_is_sve(uint32_t word);

/* What an instruction does with x30, which holds the return address when a function begins. */
enum link_use {
	LINK_UNUSED, /* x30 is unused, or is only saved on the stack, signed, or returned to */
	LINK_READ,
	LINK_OVERWRITTEN
};

enum link_use arm64_link_use(uint32_t word);

/*
 * Returns the address of the GOT slot that an entry of the procedure linkage table loads, or 0 if
 * these words are not such an entry.
 */
uint64_t arm64_plt_slot(const uint32_t words[3], uint64_t address);

/* Encodes a "b" instruction. Returns 0 if the target is out of range. */
uint32_t arm64_jump(uint64_t from, uint64_t to);

/*
 * A patched function jumps to its trampoline. The trampoline pushes x16 and x17, points x16 at
 * code[TRAMPOLINE_BODY], and jumps to "enter". The code from TRAMPOLINE_BODY on does what the
 * replaced instruction did, and jumps back to the function. The two instructions before
 * TRAMPOLINE_BODY pop x16 and x17.
 */
#define TRAMPOLINE_BODY 7

struct trampoline {
	uint32_t code[14];
	uint32_t jump, replaced; /* the instruction that leads here, and the one that it replaces */
	uint64_t head; /* the head of the function's entry event, or the address of a watcher */
	uint64_t enter;
	uint64_t site, origin; /* where the jump is, and a patch_origin() */
	uint64_t target; /* the address that the replaced instruction refers to */
};

struct patch_site {
	uint64_t address;
	uint32_t word; /* the instruction there */
	uint32_t before; /* the preceding instruction, if that is the function's first; or 0 */
};

/*
 * Fills in all fields except "head", "enter" and "origin". Returns the jump to write at the site,
 * or 0 if the instruction cannot be moved or a jump is out of range.
 */
uint32_t trampoline_build(struct trampoline *trampoline, uint64_t address, struct patch_site site);

#endif
