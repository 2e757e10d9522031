// SPDX-License-Identifier: MIT
/* Patching a loaded object's functions in memory, before any of its code has run. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "patched_calls.h"
#include "stream.h"
#include "trace/patch/arm64.h"
#include "trace/patch/plan.h"

#if PMCYC_HAVE_COUNTER

/* From Linux 5.8 and glibc 2.32. */
#ifndef PROT_BTI
#define PROT_BTI 0x10
#define HWCAP2_BTI (1 << 17)
#endif

#define MAX_OBJECTS 4096
#define REACH (UINT64_C(127) << 20)
#define PLACE_STEP (UINT64_C(1) << 18)

/* An object's trampolines. */
static struct area {
	struct trampoline *start; /* null if this one is free */
	size_t size;
	uintptr_t bias, site; /* one of the patches ... */
	uint32_t jump; /* ... and what it put there */
	bool in_doubt; /* the object may have been unloaded */
} areas[MAX_OBJECTS];
static size_t area_count;

struct job {
	const struct dl_phdr_info *object;
	struct note_head note;
	const char *text;
};

static void *at(uintptr_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t send(const struct job *job, enum patch_message message)
{
	const uint64_t where =
		note_write(CHUNK_PATCHES, message, &job->note, job->text, NOTE_MAX_TEXT - 1);

	return where ? note_ask(where) : 0;
}

/* With the function 0, for all of them. */
static void refuse(struct job job, uint64_t function, enum refusal why)
{
	job.note.module.low = function;
	job.note.module.high = why;
	send(&job, MESSAGE_FAILED);
}

static bool is_code(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_flags & PF_R;
}

static bool has_code_at(const struct dl_phdr_info *object, uintptr_t address)
{
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (is_code(segment) &&
		    address - object->dlpi_addr - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

static bool is_patched(const struct dl_phdr_info *object)
{
	for (struct area *area = areas; area < areas + area_count; area++) {
		if (area->start && area->bias == object->dlpi_addr &&
		    has_code_at(object, area->site) &&
		    *(const uint32_t *)at(area->site) == area->jump) {
			area->in_doubt = false;
			return true;
		}
	}
	return false;
}

void patches_doubt(void)
{
	for (size_t i = 0; i < area_count; i++)
		areas[i].in_doubt = true;
}

void patches_sweep(void)
{
	for (struct area *area = areas; area < areas + area_count; area++) {
		if (area->start && area->in_doubt) {
			munmap(area->start, area->size);
			area->start = NULL;
		}
	}
}

static void *map(uintptr_t wish, size_t size)
{
	void *memory =
		mmap(at(wish), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Below the code if there is room, as a heap may grow above it. The kernel takes an address as a wish. */
static void *map_near(uintptr_t low, uintptr_t high, size_t size)
{
	for (int above = 0; above < 2; above++) {
		for (uintptr_t away = size; away < REACH; away += PLACE_STEP) {
			const uintptr_t wish = above ? high + away : low - away;
			void *memory = above || away < low ?
					       map(wish & -(uintptr_t)getpagesize(), size) :
					       NULL;
			const uintptr_t got = (uintptr_t)memory;

			/* Of code that is larger than the reach, some is still served. */
			if (got && (high - low > REACH / 2 ?
					    got + REACH > low && got < low :
					    got + REACH > high && got + size < low + REACH))
				return memory;
			if (memory)
				munmap(memory, size);
		}
	}
	return NULL;
}

/* The code stays executable meanwhile: it may be that of this very call. */
static bool protect_code(const struct dl_phdr_info *object, int more)
{
	const uintptr_t page = (uintptr_t)getpagesize();
	bool done = true;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		const uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (is_code(segment))
			done &= !mprotect(at(start & -page), start % page + segment->p_filesz,
					  PROT_READ | PROT_EXEC | more |
						  (segment->p_flags & PF_W ? PROT_WRITE : 0));
	}
	return done;
}

static struct patch_site site_of(const struct job *job, const struct planned_patch *patch)
{
	return (struct patch_site){ job->object->dlpi_addr + patch->function +
					    (patch->before ? 4 : 0),
				    patch->word, patch->before };
}

/* Makes each patch's "word" its jump, or 0. */
static void build_trampolines(const struct job *job, struct plan *plan,
			      struct trampoline *trampolines)
{
	for (size_t i = 0; i < plan->count; i++) {
		struct planned_patch *patch = &plan->patches[i];
		const struct patch_site site = site_of(job, patch);
		const bool as_planned = has_code_at(job->object, site.address) &&
					*(const uint32_t *)at(site.address) == site.word;

		patch->word = as_planned ? trampoline_build(&trampolines[i],
							    (uintptr_t)&trampolines[i], site) :
					   0;
		trampolines[i].enter = (uintptr_t)patched_enter;
		trampolines[i].head = event_head(
			EVENT_ENTER, MARK_PATCHED | (job->object->dlpi_addr + patch->function));
		if (!patch->word)
			refuse(*job, patch->function,
			       as_planned ? REFUSAL_OUT_OF_REACH : REFUSAL_CHANGED);
	}
}

static void write_jumps(const struct job *job, const struct plan *plan, struct area *area)
{
	for (const struct planned_patch *patch = plan->patches; patch < plan->patches + plan->count;
	     patch++) {
		uint32_t *site = at(site_of(job, patch).address);

		if (!patch->word)
			continue;
		__atomic_store_n(site, patch->word, __ATOMIC_RELAXED);
		__builtin___clear_cache((char *)site, (char *)(site + 1));
		area->site = (uintptr_t)site;
		area->jump = patch->word;
	}
}

static enum refusal apply(const struct job *job, struct plan *plan)
{
	const int guard =
		plan->flags & PLAN_BTI && getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
	const size_t size = plan->count * sizeof(struct trampoline);
	struct trampoline *trampolines;
	struct area *area = areas;
	bool writable;

	while (area < areas + area_count && area->start)
		area++;
	if (area == areas + MAX_OBJECTS)
		return REFUSAL_TOO_MANY;
	trampolines = map_near(site_of(job, plan->patches).address,
			       site_of(job, &plan->patches[plan->count - 1]).address, size);
	if (!trampolines)
		return REFUSAL_OUT_OF_REACH;
	*area = (struct area){ .start = trampolines, .size = size, .bias = job->object->dlpi_addr };
	area_count += area == areas + area_count;

	build_trampolines(job, plan, trampolines);
	__builtin___clear_cache((char *)trampolines, (char *)trampolines + size);
	patched_calls_prepare();
	choose_saved_registers(plan->flags & PLAN_SVE);
	writable = !mprotect(trampolines, size, PROT_READ | PROT_EXEC) &&
		   protect_code(job->object, guard | PROT_WRITE);
	if (writable)
		write_jumps(job, plan, area);
	protect_code(job->object, guard);
	area->in_doubt = !area->site;
	return writable ? REFUSAL_NONE : REFUSAL_READ_ONLY;
}

void patch_object(const struct dl_phdr_info *object, struct note_head note, const char *text,
		  bool at_start)
{
	const struct job job = { object, note, text };
	const bool skip = has_code_at(object, (uintptr_t)patched_enter) ||
			  note.module.low == getauxval(AT_SYSINFO_EHDR) || is_patched(object);
	const uint64_t where = skip ? 0 : send(&job, MESSAGE_LOADED);
	enum refusal refusal;
	struct plan head, *plan;
	size_t size;

	if (where <= NO_PLAN || !trace_read(&head, sizeof(head), where) || !head.count ||
	    head.count > PLAN_MAX_PATCHES)
		return;
	size = plan_size(&head);
	plan = map(0, size);
	if (!plan || !trace_read(plan, size, where))
		refusal = REFUSAL_OUT_OF_REACH;
	else if (plan->flags & PLAN_UNANNOUNCED && !at_start)
		refusal = REFUSAL_LOADED_UNSEEN;
	else
		refusal = patched_calls_can_unwind() ? apply(&job, plan) : REFUSAL_ADDRESS_SIZE;
	if (refusal)
		refuse(job, 0, refusal);
	if (plan)
		munmap(plan, size);
}

#else

void patch_object(const struct dl_phdr_info *object, struct note_head note, const char *text,
		  bool at_start)
{
	(void)object;
	(void)note;
	(void)text;
	(void)at_start;
}

void patches_doubt(void)
{
}

void patches_sweep(void)
{
}

#endif
