// SPDX-License-Identifier: MIT
#include "world.h"

#include <pmcyc/clock.h>
#include <stdlib.h>

/* Forks of forks, as far as an address is looked for. */
#define MAX_ANCESTORS 1024

const char *kind_name(enum mark_kind kind)
{
	static const char *const names[KINDS] = { "function", "region", "task", "frame" };

	return names[kind];
}

static void rename_to(char **name, const char *text)
{
	free(*name);
	*name = copy_text(text);
}

static uint32_t image_of(struct world *world, uint64_t id)
{
	if (!map_get(&world->by_id, id, CHUNK_IMAGE)) {
		map_set(&world->by_id, id, CHUNK_IMAGE, world->images.count);
		APPEND(world->images)->name = copy_text("");
	}
	return map_get(&world->by_id, id, CHUNK_IMAGE);
}

uint32_t world_thread(struct world *world, uint64_t stream)
{
	if (!map_get(&world->by_id, stream, CHUNK_THREAD)) {
		map_set(&world->by_id, stream, CHUNK_THREAD, world->threads.count);
		*APPEND(world->threads) =
			(struct thread){ .name = copy_text(""), .source = PMCYC_SOURCE_CLOCK };
	}
	return map_get(&world->by_id, stream, CHUNK_THREAD);
}

uint32_t world_name(struct world *world, uint64_t number)
{
	if (!map_get(&world->by_id, number, CHUNK_NAME)) {
		map_set(&world->by_id, number, CHUNK_NAME, world->functions.count);
		*APPEND(world->functions) =
			(struct function){ .kind = KIND_REGION, .name = copy_text("(name lost)") };
	}
	return map_get(&world->by_id, number, CHUNK_NAME);
}

static uint32_t binary_of(struct world *world, struct note *note)
{
	const uint64_t key = checksum(note->text, strlen(note->text)) ^ note->module.code_check;
	char *path = note->text;
	const char *build_id = strsep(&path, " ");

	if (!map_get(&world->by_id, key, CHUNK_MODULE)) {
		map_set(&world->by_id, key, CHUNK_MODULE, world->binaries.count);
		*APPEND(world->binaries) =
			(struct binary){ copy_text(path ?: ""), copy_text(build_id),
					 note->module.code_offset, note->module.code_size,
					 note->module.code_check };
	}
	return map_get(&world->by_id, key, CHUNK_MODULE);
}

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->low < b->high && b->low < a->high;
}

static void add_mapping(struct world *world, uint32_t index, struct note *note)
{
	const struct mapping fresh = { note->ticks, note->module.bias, note->module.low,
				       note->module.high, binary_of(world, note) };
	struct image *image = &world->images.items[index];

	/* After an unload, the recorder notes again what has stayed. */
	for (size_t i = image->mappings.count; i-- > 0;) {
		const struct mapping *old = &image->mappings.items[i];

		if (overlap(old, &fresh) && old->binary == fresh.binary && old->bias == fresh.bias)
			return;
		if (overlap(old, &fresh))
			break;
	}
	*APPEND(image->mappings) = fresh;
}

static void take_note(struct world *world, const struct chunk *chunk, struct note *note)
{
	if (chunk->type == CHUNK_IMAGE) {
		const uint32_t parent =
			note->image.parent ? image_of(world, note->image.parent) : 0;
		const uint32_t index = image_of(world, chunk->owner);
		struct image *image = &world->images.items[index];

		image->parent = parent;
		image->pid = chunk->pid;
		image->ticks = note->ticks;
		rename_to(&image->name, note->text);
		world->first_tick =
			note->ticks < world->first_tick ? note->ticks : world->first_tick;
	} else if (chunk->type == CHUNK_MODULE) {
		add_mapping(world, image_of(world, chunk->owner), note);
	} else if (chunk->type == CHUNK_THREAD) {
		const uint32_t index = world_thread(world, chunk->owner);
		struct thread *thread = &world->threads.items[index];

		*thread = (struct thread){ image_of(world, note->thread.image), chunk->pid,
					   (uint32_t)note->thread.tid,
					   (uint32_t)(note->thread.source % PMCYC_SOURCES),
					   thread->name };
		rename_to(&thread->name, note->text);
	} else if (chunk->type == CHUNK_NAME) {
		const uint32_t index = world_name(world, chunk->owner);

		world->functions.items[index].kind = (enum mark_kind)(note->name.kind % KINDS);
		rename_to(&world->functions.items[index].name, note->text);
	}
}

void world_read(struct world *world, struct trace_file *file)
{
	*world = (struct world){ .first_tick = UINT64_MAX };
	(void)APPEND(world->binaries);
	(void)APPEND(world->threads);
	(void)APPEND(world->sightings);
	APPEND(world->images)->name = copy_text("");
	APPEND(world->functions)->name = copy_text("all");

	for (chunks_rewind(file); chunk_next(file);) {
		struct note note = { 0 };
		size_t size;

		if (file->chunk.type == CHUNK_EVENTS)
			continue;
		size = chunk_load(file);
		world->bad_notes += !size;
		memcpy(&note, file->body, size < sizeof(note) ? size : sizeof(note) - 1);
		if (size)
			take_note(world, &file->chunk, &note);
	}
}

/* The latest file to be loaded at an address by then. It narrows the time for which that holds. */
static const struct mapping *find_mapping(const struct world *world, uint32_t index,
					  uint64_t address, uint64_t ticks, struct sighting *when)
{
	for (int up = 0; index && up < MAX_ANCESTORS; up++) {
		const struct image *image = &world->images.items[index];

		for (size_t i = image->mappings.count; i-- > 0;) {
			const struct mapping *mapping = &image->mappings.items[i];

			if (address < mapping->low || address >= mapping->high)
				continue;
			if (mapping->ticks <= ticks) {
				when->from = up ? 0 : mapping->ticks;
				return mapping;
			}
			when->until = up ? when->until : mapping->ticks;
		}
		ticks = image->ticks;
		index = image->parent;
	}
	return NULL;
}

uint32_t world_function(struct world *world, uint32_t image, uint64_t address, uint64_t ticks,
			enum mark_kind kind)
{
	const uint64_t tag = (uint64_t)kind << VALUE_BITS;
	uint32_t index = map_get(&world->by_address, address | tag, image), binary;
	struct sighting *sighting = &world->sightings.items[index];
	const struct mapping *mapping;

	if (index && ticks >= sighting->from && ticks < sighting->until)
		return sighting->function;
	if (!index) {
		map_set(&world->by_address, address | tag, image, world->sightings.count);
		sighting = APPEND(world->sightings);
	}
	*sighting = (struct sighting){ .until = UINT64_MAX };
	mapping = find_mapping(world, image, address, ticks, sighting);
	binary = mapping ? mapping->binary : 0;
	address -= mapping ? mapping->bias : 0;

	if (!map_get(&world->by_place, address ^ tag, binary)) {
		map_set(&world->by_place, address ^ tag, binary, world->functions.count);
		*APPEND(world->functions) =
			(struct function){ .kind = kind, .binary = binary, .address = address };
	}
	sighting->function = map_get(&world->by_place, address ^ tag, binary);
	return sighting->function;
}

void world_free(struct world *world)
{
	for (size_t i = 0; i < world->binaries.count; i++) {
		free(world->binaries.items[i].path);
		free(world->binaries.items[i].build_id);
	}
	for (size_t i = 0; i < world->images.count; i++) {
		free(world->images.items[i].name);
		free(world->images.items[i].mappings.items);
	}
	for (size_t i = 0; i < world->threads.count; i++)
		free(world->threads.items[i].name);
	for (size_t i = 0; i < world->functions.count; i++) {
		free(world->functions.items[i].name);
		free(world->functions.items[i].file);
	}
	free(world->binaries.items);
	free(world->images.items);
	free(world->threads.items);
	free(world->functions.items);
	free(world->sightings.items);
	free(world->by_id.slots);
	free(world->by_place.slots);
	free(world->by_address.slots);
}
