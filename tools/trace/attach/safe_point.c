// SPDX-License-Identifier: MIT
#include "safe_point.h"

#include <elf.h>
#include <fnmatch.h>
#include <signal.h>
#include <string.h>

#include "lib/base/units.h"
#include "system_calls.h"

/* From Linux 5.13, 5.19 and 6.13. */
#define GET_RSEQ_CONFIGURATION 0x420f
#define REGISTERS_SME_STREAMING 0x40b
#define REGISTERS_SME_ARRAY 0x40c
#define REGISTERS_SHADOW_STACK 0x410

/*
 * The bytes that must be free below the stack pointer. The main thread needs fewer, because its
 * stack grows on demand.
 */
#define STACK_NEEDED 65536
#define MAIN_STACK_NEEDED 16384

/* A sleep that is no longer than this may be restarted from its beginning. */
#define SHORT_SLEEP_NS NS_PER_MS

#define MOST_FRAMES 256
#define START_UP_FRAMES 3
#define ADDRESS_BITS 48 /* the bits above may hold a pointer authentication code */

bool is_at_system_call(const struct tracee *tracee)
{
	return is_system_call_at(tracee->target, tracee->registers.pc);
}

/*
 * The kernel aborts an rseq critical section only if the thread resumes inside it. A borrowed
 * thread resumes elsewhere first, so its critical section would not be aborted.
 */
static bool is_in_restartable_sequence(const struct tracee *tracee)
{
	uint64_t area[3] = { 0 }, descriptor = 0, section[4];

	tracee_request(tracee, GET_RSEQ_CONFIGURATION, sizeof(area), (uintptr_t)area);
	return area[0] &&
	       target_read(tracee->target, area[0] + 8, &descriptor, sizeof(descriptor)) &&
	       descriptor && target_read(tracee->target, descriptor, section, sizeof(section)) &&
	       tracee->registers.pc - section[1] < section[2];
}

/* A system call ends SME's streaming mode, and a shadow stack would refuse our return address. */
static bool has_state_that_would_be_lost(const struct tracee *tracee)
{
	struct {
		uint32_t size, max_size;
		uint16_t length, max_length, flags, reserved;
	} head;
	uint64_t features[3];

	return (tracee_get(tracee, REGISTERS_SME_STREAMING, &head, sizeof(head)) &&
		head.flags & 1) ||
	       (tracee_get(tracee, REGISTERS_SME_ARRAY, &head, sizeof(head)) &&
		head.size > sizeof(head)) ||
	       (tracee_get(tracee, REGISTERS_SHADOW_STACK, features, sizeof(features)) &&
		features[0]);
}

/*
 * The thread must be on its own stack, because a coroutine's stack may be tiny. Except for the main
 * thread, a thread's own stack is recognised by the thread pointer, which points to its top.
 */
static bool has_room_on_its_stack(const struct tracee *tracee)
{
	const uint64_t sp = tracee->registers.sp;
	const struct region *stack = region_at(tracee->target, sp);
	uint64_t thread_pointer = 0;

	if (stack && !strcmp(stack->path, "[stack]"))
		return sp - stack->from >= MAIN_STACK_NEEDED;
	tracee_get(tracee, NT_ARM_TLS, &thread_pointer, sizeof(thread_pointer));
	return stack && sp - stack->from >= STACK_NEEDED && thread_pointer > sp &&
	       thread_pointer < stack->to;
}

/*
 * Whether the thread is in a long relative sleep, which borrowing would restart from the beginning.
 * Once the thread is released, the kernel continues the sleep with restart_syscall(). A later stop
 * finds the thread in that call, and can borrow it.
 */
static bool would_oversleep(const struct tracee *tracee)
{
	const uint64_t *x = (const uint64_t *)tracee->registers.regs;
	const uint64_t address =
		is_at_system_call(tracee) ? call_relative_timeout((long)x[8], x) : 0;
	uint64_t time[2];

	return address && target_read(tracee->target, address, time, sizeof(time)) &&
	       (time[0] || time[1] > SHORT_SLEEP_NS);
}

bool can_be_borrowed(const struct tracee *tracee)
{
	return tracee->status == (SIGTRAP | PTRACE_EVENT_STOP << 8) &&
	       has_room_on_its_stack(tracee) && !is_in_restartable_sequence(tracee) &&
	       !has_state_that_would_be_lost(tracee) && !would_oversleep(tracee);
}

enum owner {
	OWNER_PROGRAM,
	OWNER_ALLOCATOR,
	OWNER_C_LIBRARY,
	OWNER_VDSO, /* a return address in the vDSO belongs to a signal handler */
	OWNER_LOADER
};

static enum owner owner_of(const struct tracee *tracee, uint64_t address, const char *allocator)
{
	const struct region *region =
		region_at(tracee->target, address & ((UINT64_C(1) << ADDRESS_BITS) - 1));
	const char *name = region ? basename(region->path) : "";

	if (!fnmatch("ld[-.]*", name, 0))
		return OWNER_LOADER;
	if (!strcmp(name, "[vdso]"))
		return OWNER_VDSO;
	if (!fnmatch("lib@(c|dl|pthread)[-.][s0-9]*", name, FNM_EXTMATCH))
		return OWNER_C_LIBRARY;
	return region && allocator && !strcmp(region->path, allocator) ? OWNER_ALLOCATOR :
									 OWNER_PROGRAM;
}

/*
 * Finds whose code each stack frame is in, innermost first, and returns the number of frames. It
 * follows frame pointers, which the C library and the loader maintain. The outermost frames, which
 * only started the thread, are left out.
 */
static size_t walk_stack(const struct tracee *tracee, const char *allocator,
			 enum owner owners[MOST_FRAMES])
{
	uint64_t record[2] = { tracee->registers.regs[29], 0 };
	size_t count = 0;

	owners[count++] = owner_of(tracee, tracee->registers.pc, allocator);
	owners[count++] = owner_of(tracee, tracee->registers.regs[30], allocator);
	while (count < MOST_FRAMES && record[0] &&
	       target_read(tracee->target, record[0], record, sizeof(record)))
		owners[count++] = owner_of(tracee, record[1], allocator);
	for (int i = 0;
	     i < START_UP_FRAMES && !record[0] && count > 2 && owners[count - 1] < OWNER_VDSO; i++)
		count--;
	return count;
}

/*
 * The thread must be in the program's own code, in a system call that the program made directly, or
 * waiting for work. No outer frame may belong to the C library or the loader, because such a frame
 * may hold a lock.
 */
bool can_call_the_loader(const struct tracee *tracee, const char *allocator)
{
	const uint64_t *x = (const uint64_t *)tracee->registers.regs;
	const bool waits = is_at_system_call(tracee) && call_waits_for_work((long)x[8], x);
	enum owner owners[MOST_FRAMES];
	const size_t count = walk_stack(tracee, allocator, owners);
	size_t at = 0;

	if (waits) {
		while (at < count && owners[at] == OWNER_C_LIBRARY)
			at++;
	} else if (owners[0] == OWNER_C_LIBRARY) {
		at = is_system_call_at(tracee->target, tracee->registers.pc - INSTRUCTION_BYTES);
	}
	/*
	 * If the allocator is linked into the program, all of the program's code counts as the
	 * allocator's. So frames of the allocator are accepted if the thread waits for work.
	 */
	while (at < count && owners[at] <= (waits ? OWNER_ALLOCATOR : OWNER_PROGRAM))
		at++;
	return at == count;
}
