/* SPDX-License-Identifier: MIT */
/* ARM64 instructions: what kind one is, and the code that stands in for it elsewhere. No input or output. */
#ifndef PATCH_ARM64_H
#define PATCH_ARM64_H

#include <stdbool.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_PLAIN, /* it does the same at any address */
	INSTRUCTION_LANDING_PAD, /* bti */
	INSTRUCTION_SIGN, /* paciasp or pacibsp, which is a landing pad too */
	INSTRUCTION_STRIP, /* xpaclri, which compilers put before a use of the return address */
	INSTRUCTION_CALL_REGISTER,
	INSTRUCTION_IMMOVABLE, /* a system call, a trap, an exclusive access, or signing with the PC */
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

/* The address that an entry of a procedure linkage table loads, or 0 if these words are none. */
uint64_t arm64_plt_slot(const uint32_t words[3], uint64_t address);

/* A "b" instruction, or 0 if that cannot reach. */
uint32_t arm64_jump(uint64_t from, uint64_t to);

/*
 * A patched function jumps to its trampoline. That pushes x16 and x17, and jumps to
 * "enter" with x16 at TRAMPOLINE_BODY. From there it does what the replaced instruction
 * did, and jumps back. The two instructions before TRAMPOLINE_BODY pop x16 and x17.
 */
#define TRAMPOLINE_BODY 7

struct trampoline {
	uint32_t code[16];
	uint64_t head; /* of the function's entry event */
	uint64_t enter;
	uint64_t zero; /* the return address that an unwinder finds: see record/patched_calls.c */
	uint64_t target; /* of the replaced instruction */
};

struct patch_site {
	uint64_t address;
	uint32_t word; /* the instruction there */
	uint32_t before; /* the one before it, if that is the function's first; or 0 */
};

/* Fills in all but "head" and "enter". Returns the jump to put at the site, or 0 if there can be none. */
uint32_t trampoline_build(struct trampoline *trampoline, uint64_t address, struct patch_site site);

#endif
