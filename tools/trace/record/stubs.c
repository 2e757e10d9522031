// SPDX-License-Identifier: MIT
/*
 * Allocates a stub for each return address, and ends the calls that will not return through their
 * stubs.
 */
#include "stubs.h"

#include <link.h>
#include <sys/auxv.h>

#include "marks.h"
#include "trace/patch/plan.h"

#if PMCYC_HAVE_COUNTER

#include "stub_code.h"

#define TABLE_SIZE (1U << TABLE_BITS)

/* The vDSO's code is within this many bytes of its start. */
#define VDSO_BYTES 16384

/*
 * In a stub's entry in .eh_frame, the length of the rule for the return address comes after four
 * words and three bytes.
 */
#define RULE_AT 19
#define RULE_BYTES 13
#define DW_OP_CONST8U 0x0e

/*
 * The layout of .eh_frame_hdr, the index that the linker makes for unwinders to search. Its offsets
 * are relative to its own start.
 */
struct unwinding_index {
	uint8_t version, encodings[3];
	int32_t tables;
	uint32_t count;
	struct {
		int32_t code, entry;
	} rows[];
};

extern const ElfW(Ehdr) recorders_header __asm__("__ehdr_start") HIDDEN;

__attribute__((used, aligned(4096))) uint64_t stub_table[TABLE_SIZE];
__attribute__((used)) struct caller callers[STUBS];
bool stubs_are_ready;

static uint32_t stubs_taken;
static const struct unwinding_index *unwinding;
static uint32_t first_row; /* the row of stub 0 in the index */
static uintptr_t vdso;

static char *rule_of(uint32_t stub)
{
	return (char *)unwinding + unwinding->rows[first_row + stub].entry + RULE_AT;
}

static bool find_unwinding_tables(void)
{
	const char *base = (const char *)&recorders_header;
	const ElfW(Phdr) *segments = (const void *)(base + recorders_header.e_phoff);

	for (size_t i = 0; i < recorders_header.e_phnum; i++) {
		if (segments[i].p_type == PT_GNU_EH_FRAME)
			unwinding = (const void *)(base + segments[i].p_vaddr);
	}
	while (unwinding && first_row < unwinding->count &&
	       (const char *)unwinding + unwinding->rows[first_row].code != stubs)
		first_row++;
	return unwinding && first_row + STUBS <= unwinding->count && *rule_of(0) == RULE_BYTES;
}

/*
 * Makes the stubs' entries in .eh_frame writable. Their pages hold no code, because .eh_frame_hdr
 * lies between the code and those entries.
 */
void stubs_init(void)
{
	const uintptr_t page = getauxval(AT_PAGESZ);
	uintptr_t start;

	vdso = getauxval(AT_SYSINFO_EHDR);
	if (!find_unwinding_tables())
		return;
	start = (uintptr_t)rule_of(0) & -page;
	stubs_are_ready =
		!system_call(SYS_mprotect, (long)start,
			     (long)((uintptr_t)rule_of(STUBS - 1) + 1 + RULE_BYTES - start),
			     PROT_READ | PROT_WRITE, 0, 0, 0);
	/*
	 * Touch the hash table now. A page fault in a later search would be charged to the program.
	 */
	for (size_t i = 0; i < TABLE_SIZE; i += 4096 / sizeof(*stub_table))
		(void)*(const volatile uint64_t *)&stub_table[i];
}

static void fill_in(uint32_t stub, uintptr_t return_address, const struct trampoline *callee)
{
	/*
	 * A stub is marked as a signal frame, so an unwinder looks up the stub's return address
	 * exactly, instead of the call instruction before it. To make up for that, the rule gives
	 * the address minus 1. The exception is a signal handler, which returns to the vDSO: the
	 * unwinder recognises the instructions there only at the exact address.
	 */
	const uintptr_t constant = return_address - (return_address - vdso >= VDSO_BYTES);
	char rule[1 + RULE_BYTES] = { 1 + sizeof(constant), DW_OP_CONST8U }; /* zeros do nothing */

	memcpy(rule + 2, &constant, sizeof(constant));
	memcpy(rule_of(stub), rule, sizeof(rule));
	callers[stub] = (struct caller){ return_address, callee->origin };
	(void)*(const volatile char *)&stubs[(size_t)stub * STUB_BYTES];
}

/*
 * If two threads ask for the same return address at once, each gets a stub. Later calls use the one
 * that was entered into the hash table first.
 */
__attribute__((used)) uintptr_t stub_for(uintptr_t return_address, const struct trampoline *callee)
{
	uint32_t stub = __atomic_load_n(&stubs_taken, __ATOMIC_RELAXED);
	uint64_t none = 0;

	if (stub < STUBS && return_address && !(return_address >> 48))
		stub = __atomic_fetch_add(&stubs_taken, 1, __ATOMIC_RELAXED);
	else
		stub = STUBS;
	if (stub >= STUBS) {
		outbox_count_lost(EMLINK);
		return 0;
	}
	own_work_begins();
	fill_in(stub, return_address, callee);
	for (uintptr_t at = return_address >> 2;
	     !__atomic_compare_exchange_n(&stub_table[at % TABLE_SIZE], &none,
					  return_address << 16 | stub * STUB_BYTES / 8, false,
					  __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	     at += TABLE_STEP)
		none = 0;
	return (uintptr_t)&stubs[(size_t)stub * STUB_BYTES];
}

uintptr_t real_return_address(uintptr_t address, uintptr_t stack)
{
	const uintptr_t stub = (address - (uintptr_t)stubs) / STUB_BYTES;
	struct message *message;
	uint64_t origin;

	if (stub >= STUBS)
		return address;
	mark(event_head(EVENT_EXIT, MARK_PATCHED | EXIT_EARLY), stack - 16);
	origin = __atomic_exchange_n(&callers[stub].first_callee, 0, __ATOMIC_RELAXED);
	message = origin ? message_take(MESSAGE_REFUSED, origin, REFUSAL_ENDS_EARLY) : NULL;
	if (message)
		message_send(message);
	return callers[stub].return_address;
}

uintptr_t on_static_catch(uintptr_t address, uintptr_t stack)
{
	mark_if_open(event_head(EVENT_UNWIND, address), stack);
	return address;
}

#endif
