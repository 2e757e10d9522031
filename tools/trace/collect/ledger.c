// SPDX-License-Identifier: MIT
#include "ledger.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define BYTES_BEFORE_FORGETTING (4U << 20)

static void set_note(struct ledger *ledger, struct entry *entry, struct chunk chunk,
		     const struct note *note)
{
	free(entry->note);
	entry->note = memcpy(zeroed(1, chunk.size), note, chunk.size);
	entry->chunk = chunk;
	entry->written_in = 0;
	entry->used = true;
	ledger->added += sizeof(*entry) + chunk.size;
}

struct entry *ledger_find(const struct ledger *ledger, enum chunk_type type, uint64_t owner)
{
	const uint32_t index = map_get(&ledger->by_owner, owner, type);

	if (!index)
		return NULL;
	ledger->entries.items[index - 1]->used = true;
	return ledger->entries.items[index - 1];
}

static void add_module(struct entry *image, struct entry *module)
{
	const struct note_head *fresh = &module->note->head;

	for (struct entry **link = &image->modules; *link;) {
		struct entry *old = *link;

		if (old->note->head.module.low >= fresh->module.high ||
		    fresh->module.low >= old->note->head.module.high) {
			link = &old->next;
			continue;
		}
		*link = old->next;
		old->until = fresh->ticks;
		old->next = image->replaced;
		image->replaced = old;
	}
	module->until = UINT64_MAX;
	module->next = image->modules;
	image->modules = module;
}

static void index_entry(struct ledger *ledger, struct entry *entry)
{
	*APPEND(ledger->entries) = entry;
	map_set(&ledger->by_owner, entry->chunk.owner, entry->chunk.type, ledger->entries.count);
}

void ledger_add(struct ledger *ledger, struct chunk chunk, const struct note *note)
{
	const bool is_module = chunk.type == CHUNK_MODULE;
	struct entry *known =
		ledger_find(ledger, is_module ? CHUNK_IMAGE : chunk.type, chunk.owner);
	struct entry *entry;

	if (is_module && !known)
		return;
	entry = known && !is_module ? known : zeroed(1, sizeof(*entry));
	set_note(ledger, entry, chunk, note);
	if (is_module)
		add_module(known, entry);
	else if (!known)
		index_entry(ledger, entry);
}

/*
 * A real parent has a lower ID than its child. The check keeps a corrupt note from causing a loop.
 */
struct entry *ledger_parent(const struct ledger *ledger, const struct entry *image)
{
	const uint64_t parent = image->note->head.image.parent;

	return parent < image->chunk.owner ? ledger_find(ledger, CHUNK_IMAGE, parent) : NULL;
}

static struct entry *module_in(struct entry *list, uint64_t address, uint64_t ticks)
{
	for (struct entry *module = list; module; module = module->next) {
		const struct note_head *head = &module->note->head;

		if (address >= head->module.low && address < head->module.high &&
		    ticks >= head->ticks && ticks < module->until) {
			module->used = true;
			return module;
		}
	}
	return NULL;
}

struct entry *ledger_module(const struct ledger *ledger, uint64_t image, uint64_t address,
			    uint64_t ticks)
{
	for (const struct entry *at = ledger_find(ledger, CHUNK_IMAGE, image); at;
	     at = ledger_parent(ledger, at)) {
		struct entry *module = module_in(at->modules, address, ticks) ?:
					       module_in(at->replaced, address, ticks);

		if (module)
			return module;
		ticks = at->note->head.ticks;
	}
	return NULL;
}

bool ledger_is_large(const struct ledger *ledger)
{
	return ledger->added > BYTES_BEFORE_FORGETTING;
}

/* Frees the unused modules of a list, or with "all" every module. */
static void forget_modules(struct entry **link, bool all)
{
	while (*link) {
		struct entry *module = *link;

		if (module->used && !all) {
			module->used = false;
			link = &module->next;
			continue;
		}
		*link = module->next;
		free(module->note);
		free(module);
	}
}

static void free_entry(struct entry *entry)
{
	forget_modules(&entry->modules, true);
	forget_modules(&entry->replaced, true);
	free(entry->note);
	free(entry);
}

void ledger_forget(struct ledger *ledger)
{
	struct ledger kept = { 0 };

	/*
	 * Go from the newest image to the oldest, so that a child marks its parent as used before
	 * the loop reaches the parent.
	 */
	for (size_t i = ledger->entries.count; i-- > 0;) {
		struct entry *entry = ledger->entries.items[i];

		if (entry->chunk.type != CHUNK_IMAGE)
			continue;
		entry->used = entry->used || !kill((pid_t)entry->chunk.pid, 0) || errno != ESRCH;
		if (entry->used)
			ledger_parent(ledger, entry);
	}
	array_for_each(entry, ledger->entries) {
		if (!(*entry)->used) {
			free_entry(*entry);
			continue;
		}
		(*entry)->used = false;
		forget_modules(&(*entry)->replaced, false);
		index_entry(&kept, *entry);
	}
	ledger->entries.count = 0;
	ledger_free(ledger);
	*ledger = kept;
}

void ledger_free(struct ledger *ledger)
{
	array_for_each(entry, ledger->entries)
		free_entry(*entry);
	free(ledger->entries.items);
	free(ledger->by_owner.slots);
}
