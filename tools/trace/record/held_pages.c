// SPDX-License-Identifier: MIT
#include "held_pages.h"

/*
 * A flag in an entry of held_pages: the page is being replaced with zeros, and its thread must not
 * unmap it until that is done.
 */
#define BEING_REPLACED 1

#define ENTRIES ((size_t)HOLDINGS * MOST_MAPPINGS)

static bool swap_entry(uintptr_t *entry, uintptr_t from, uintptr_t to)
{
	uintptr_t *const place = entry;

	return __atomic_load_n(place, __ATOMIC_RELAXED) == from &&
	       __atomic_compare_exchange_n(place, &from, to, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

void held_page_add(uintptr_t page)
{
	for (size_t i = 0;
	     channel->attached && i < ENTRIES && !swap_entry(&process->held_pages[i], 0, page);)
		i++;
}

void held_page_remove(uintptr_t page)
{
	for (size_t i = 0; channel->attached && i < ENTRIES; i++) {
		uintptr_t *entry = &process->held_pages[i];

		if (swap_entry(entry, page, 0))
			break;
		while (__atomic_load_n(entry, __ATOMIC_ACQUIRE) == (page | BEING_REPLACED))
			system_call(SYS_nanosleep, (long)(const long[2]){ 0, 1000 }, 0, 0, 0, 0, 0);
	}
}

void held_pages_give_back(void)
{
	for (uintptr_t *entry = process->held_pages; entry < process->held_pages + ENTRIES;
	     entry++) {
		const uintptr_t page = __atomic_load_n(entry, __ATOMIC_RELAXED);

		if (!page || !swap_entry(entry, page, page | BEING_REPLACED))
			continue;
		replace_by_zeros(page);
		__atomic_store_n(entry, 0, __ATOMIC_RELEASE);
	}
}
