// SPDX-License-Identifier: MIT
/* Patching a loaded object's functions in memory, before any of its code has run. */
#include "objects.h"

#include <sys/auxv.h>

#include "outbox.h"
#include "trace/patch/arm64.h"
#include "trace/patch/plan.h"

#if PMCYC_HAVE_COUNTER

/* From Linux 5.8 and glibc 2.32. */
#ifndef PROT_BTI
#define PROT_BTI 0x10
#define HWCAP2_BTI (1 << 17)
#endif

#define REACH (UINT64_C(127) << 20)
#define PLACE_STEP (UINT64_C(1) << 18)

static uintptr_t auxiliary_value(long type)
{
	return (uintptr_t)call_libc((void *)getauxval, type, 0, 0);
}

static void refuse(uint64_t origin, enum refusal why)
{
	struct message *message = message_take(MESSAGE_REFUSED, origin, why);

	if (message)
		message_send(message);
}

static bool is_code(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_flags & PF_R;
}

static bool has_instruction(const struct object *object, uintptr_t address, uint32_t word)
{
	for_each_segment(segment, object) {
		if (is_code(segment) && address % 4 == 0 &&
		    address - object->bias - segment->p_vaddr < segment->p_filesz)
			return *(const uint32_t *)pointer_to(address) == word;
	}
	return false;
}

bool is_still_patched(const struct object *object)
{
	for (size_t i = 0; i < object->patch_count; i++) {
		const struct trampoline *trampoline = &object->trampolines[i];

		if (trampoline->jump && has_instruction(object, trampoline->site, trampoline->jump))
			return true;
	}
	return false;
}

static void unmap(void *memory, size_t size)
{
	system_call(SYS_munmap, (long)memory, (long)size, 0, 0, 0, 0);
}

void patches_free(struct object *object)
{
	if (object->trampolines)
		unmap(object->trampolines, object->patch_count * sizeof(struct trampoline));
	object->trampolines = NULL;
	object->patch_count = 0;
}

/*
 * Maps memory for trampolines within branch range of the code from "low" to "high". It tries below
 * the code first, because a heap may grow above it. The kernel treats the requested address only as
 * a hint, so each result is checked.
 */
static void *map_near(uintptr_t low, uintptr_t high, size_t size)
{
	const uintptr_t page = auxiliary_value(AT_PAGESZ);

	for (int above = 0; above < 2; above++) {
		for (uintptr_t away = size; away < REACH; away += PLACE_STEP) {
			const uintptr_t wish = above ? high + away : low - away;
			void *memory = above || away < low ? map_memory(wish & -page, size) : NULL;
			const uintptr_t got = (uintptr_t)memory;

			/*
			 * If the code is too large to be in range as a whole, accept memory from
			 * which its lower part can be reached.
			 */
			if (got && (high - low > REACH / 2 ?
					    got + REACH > low && got < low :
					    got + REACH > high && got + size < low + REACH))
				return memory;
			if (memory)
				unmap(memory, size);
		}
	}
	return NULL;
}

/*
 * Sets the protection of the object's code. The code stays executable even while it is writable,
 * because this very call may be running through that object.
 */
static bool protect_code(const struct object *object, int more)
{
	const uintptr_t page = auxiliary_value(AT_PAGESZ);
	bool done = true;

	for_each_segment(segment, object) {
		const uintptr_t start = object->bias + segment->p_vaddr;

		if (is_code(segment))
			done &= !system_call(SYS_mprotect, (long)(start & -page),
					     (long)(start % page + segment->p_filesz),
					     PROT_READ | PROT_EXEC | more |
						     (segment->p_flags & PF_W ? PROT_WRITE : 0),
					     0, 0, 0);
	}
	return done;
}

/* Builds a trampoline. Its "jump" is left 0 if the function cannot be patched after all. */
static void build(struct trampoline *trampoline, const struct object *object,
		  struct planned_patch patch, uint64_t origin, watcher *on_change)
{
	const uintptr_t function = object->bias + patch.function;
	const struct patch_site site = { function + (patch.before ? 4 : 0), patch.word,
					 patch.before };
	const bool as_planned = has_instruction(object, site.address, site.word) &&
				(!site.before || has_instruction(object, function, site.before));

	if (!as_planned || !trampoline_build(trampoline, (uintptr_t)trampoline, site))
		refuse(origin, as_planned ? REFUSAL_OUT_OF_REACH : REFUSAL_CHANGED);
	trampoline->origin = origin;
	trampoline->enter = (uintptr_t)(patch.role == ROLE_RECORD ? patched_enter : call_watcher);
	trampoline->head = patch.role == ROLE_RECORD ?
				   event_head(EVENT_ENTER, MARK_PATCHED | function) :
			   patch.role == ROLE_LOADER ? (uintptr_t)on_change :
			   patch.role == ROLE_CATCH  ? (uintptr_t)on_static_catch :
						       (uintptr_t)real_return_address;
}

static enum refusal write_jumps(const struct object *object, uint64_t flags)
{
	const int guard =
		flags & PLAN_BTI && auxiliary_value(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
	const struct trampoline *first = object->trampolines, *end = first + object->patch_count;
	bool writable;

	__builtin___clear_cache((char *)first, (char *)end);
	if (flags & PLAN_SVE)
		bare_keep_sve();
	writable = !system_call(SYS_mprotect, (long)first, (const char *)end - (const char *)first,
				PROT_READ | PROT_EXEC, 0, 0, 0) &&
		   protect_code(object, guard | PROT_WRITE);
	for (const struct trampoline *each = first; writable && each < end; each++) {
		uint32_t *site = pointer_to(each->site);

		if (!each->jump)
			continue;
		__atomic_store_n(site, each->jump, __ATOMIC_RELAXED);
		__builtin___clear_cache((char *)site, (char *)(site + 1));
	}
	protect_code(object, guard);
	return writable ? REFUSAL_NONE : REFUSAL_READ_ONLY;
}

bool patch_object(struct object *object, uint32_t place, bool timely, watcher *on_change)
{
	const bool has_plan =
		place > NO_PLAN && place % 8 == 0 && place < PLAN_BYTES - plan_size(0);
	const struct plan *plan = (const void *)&channel->plans[has_plan ? place / 8 : 0];
	const uint64_t count = has_plan ? __atomic_load_n(&plan->count, __ATOMIC_RELAXED) : 0;
	enum refusal refusal = stubs_are_ready ? REFUSAL_OUT_OF_REACH : REFUSAL_READ_ONLY;
	bool records = false;

	if (!count || count > PLAN_MAX_PATCHES || plan_size(count) > PLAN_BYTES - place)
		return false;
	if (plan->flags & PLAN_UNANNOUNCED && !timely)
		refusal = REFUSAL_LOADED_UNSEEN;
	else if (stubs_are_ready)
		object->trampolines = map_near(object->bias + plan->patches[0].function,
					       object->bias + plan->patches[count - 1].function,
					       count * sizeof(struct trampoline));
	if (object->trampolines) {
		object->patch_count = count;
		for (uint32_t i = 0; i < count; i++) {
			build(&object->trampolines[i], object, plan->patches[i],
			      patch_origin(place, i), on_change);
			records |= plan->patches[i].role == ROLE_RECORD;
		}
		refusal = write_jumps(object, plan->flags);
	}
	if (refusal)
		refuse(patch_origin(place, ALL_PATCHES), refusal);
	return records && !refusal;
}

#else

bool patch_object(struct object *object, uint32_t place, bool timely, watcher *on_change)
{
	(void)object;
	(void)place;
	(void)timely;
	(void)on_change;
	return false;
}

bool is_still_patched(const struct object *object)
{
	(void)object;
	return false;
}

void patches_free(struct object *object)
{
	(void)object;
}

#endif
