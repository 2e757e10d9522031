// SPDX-License-Identifier: MIT
#include "trampolines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PATH "/memfd:" TRAMPOLINES_NAME
#define REACH (UINT64_C(100) << 20)
#define LARGEST_PAGE 65536
#define LOWEST_ADDRESS (UINT64_C(1) << 20)

static void remember(struct trampolines *all, struct shelf *shelf,
		     const struct trampoline *trampoline)
{
	*APPEND(shelf->used) = *trampoline;
	map_set(&all->by_site, trampoline->site, (uint32_t)(shelf - all->shelves.items),
		shelf->used.count);
}

static uint64_t address_of(const struct shelf *shelf, size_t index)
{
	return shelf->address + index * sizeof(struct trampoline);
}

void trampolines_read(struct trampolines *all, const struct target *target)
{
	*all = (struct trampolines){ .target = target };
	array_for_each(region, target->regions) {
		struct trampoline next;
		struct shelf *shelf;

		if (strncmp(region->path, PATH, strlen(PATH)) != 0)
			continue;
		shelf = APPEND(all->shelves);
		*shelf = (struct shelf){ region->from,
					 (region->to - region->from) / sizeof(next),
					 { 0 } };
		while (shelf->used.count < shelf->room &&
		       target_read(target, address_of(shelf, shelf->used.count), &next,
				   sizeof(next)) &&
		       next.site)
			remember(all, shelf, &next);
	}
}

void trampolines_free(struct trampolines *all)
{
	array_for_each(shelf, all->shelves)
		free(shelf->used.items);
	free(all->shelves.items);
	free(all->by_site.slots);
}

struct edits trampolines_undo(const struct trampolines *all)
{
	struct edits edits = { 0 };
	uint32_t word;

	array_for_each(shelf, all->shelves) {
		array_for_each(each, shelf->used) {
			if (target_read(all->target, each->site, &word, sizeof(word)) &&
			    word == each->jump)
				*APPEND(edits.all) = (struct edit){ each->site, each->jump,
								    each->replaced, 0, false };
		}
	}
	return edits;
}

/* Builds the trampoline for this address. Its "jump" is 0 if the address is out of range. */
static struct trampoline built_at(uint64_t address, const struct wanted_trampoline *wanted)
{
	struct trampoline trampoline;

	trampoline_build(&trampoline, address, wanted->site);
	trampoline.enter = wanted->enter;
	trampoline.head = wanted->head;
	trampoline.origin = wanted->origin;
	return trampoline;
}

/*
 * Reuses a trampoline from an earlier recording, and returns the jump to it, or 0. The old
 * trampoline must equal the wanted one except for "origin", which is data and can be updated.
 */
static uint32_t use_again(const struct trampolines *all, const struct tracee *stopped,
			  const struct shelf *shelf, const struct wanted_trampoline *wanted)
{
	const uint32_t found = map_get(&all->by_site, wanted->site.address,
				       (uint32_t)(shelf - all->shelves.items));
	const uint64_t address = address_of(shelf, found - 1);
	struct trampoline fresh;

	if (!found)
		return 0;
	fresh = built_at(address, wanted);
	fresh.origin = shelf->used.items[found - 1].origin;
	if (memcmp(&fresh, &shelf->used.items[found - 1], sizeof(fresh)) != 0)
		return 0;
	if (fresh.origin != wanted->origin)
		tracee_write_code(stopped, address + offsetof(struct trampoline, origin),
				  &wanted->origin, sizeof(wanted->origin));
	return fresh.jump;
}

uint32_t trampolines_place(struct trampolines *all, const struct tracee *stopped,
			   const struct wanted_trampoline *wanted)
{
	array_for_each(shelf, all->shelves) {
		const uint32_t jump = use_again(all, stopped, shelf, wanted);

		if (jump)
			return jump;
	}
	array_for_each(shelf, all->shelves) {
		const uint64_t address = address_of(shelf, shelf->used.count);
		const struct trampoline fresh = built_at(address, wanted);

		if (shelf->used.count < shelf->room && fresh.jump &&
		    tracee_write_code(stopped, address, &fresh, sizeof(fresh))) {
			remember(all, shelf, &fresh);
			return fresh.jump;
		}
	}
	return 0;
}

/* The holes above the heap and below the stack are left free, so that both can grow. */
static bool must_stay_free(const struct region *below, const struct region *above)
{
	return (below && !strcmp(below->path, "[heap]")) || !strcmp(above->path, "[stack]");
}

/*
 * Tries the top of each hole in the address space, first going down from the code and then going
 * up. Another thread may have filled a hole since the regions were read, so EEXIST means to try the
 * next one.
 */
int trampolines_add_room(struct trampolines *all, struct borrowed *thread, int fd, uint64_t near,
			 size_t count)
{
	const uint64_t size = (count * sizeof(struct trampoline) / LARGEST_PAGE + 1) * LARGEST_PAGE;
	const struct region *first = all->target->regions.items,
			    *end = first + all->target->regions.count;
	const struct region *code = region_at(all->target, near);
	long got = -ENOMEM;

	for (ptrdiff_t step = 0; code && step < end - first && (got == -ENOMEM || got == -EEXIST);
	     step++) {
		const struct region *above = step <= code - first ? code - step : first + step;
		const struct region *below = above > first ? above - 1 : NULL;
		const uint64_t address = above->from - size;

		if (above->from < size + (below ? below->to : LOWEST_ADDRESS) ||
		    address - near + REACH > 2 * REACH ||
		    (above > code && must_stay_free(below, above)))
			continue;
		got = borrowed_system_call(
			thread, SYS_mmap,
			(const uint64_t[6]){ address, size, PROT_READ | PROT_EXEC,
					     MAP_PRIVATE | MAP_FIXED_NOREPLACE, (uint64_t)fd, 0 });
	}
	if (got > 0)
		*APPEND(all->shelves) =
			(struct shelf){ (uint64_t)got, size / sizeof(struct trampoline), { 0 } };
	return got > 0 ? 0 : (int)got;
}
