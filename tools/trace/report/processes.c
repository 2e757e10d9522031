// SPDX-License-Identifier: MIT
#include "processes.h"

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

static uint32_t image_of(struct processes *processes, uint64_t id)
{
	if (!map_get(&processes->by_id, id, CHUNK_IMAGE)) {
		map_set(&processes->by_id, id, CHUNK_IMAGE, processes->images.count);
		APPEND(processes->images)->name = copy_text("");
	}
	return map_get(&processes->by_id, id, CHUNK_IMAGE);
}

uint32_t thread_index(struct processes *processes, uint64_t stream)
{
	if (!map_get(&processes->by_id, stream, CHUNK_THREAD)) {
		map_set(&processes->by_id, stream, CHUNK_THREAD, processes->threads.count);
		*APPEND(processes->threads) = (struct thread){ .name = copy_text(""),
							       .source = PMCYC_SOURCE_CLOCK,
							       .stream = stream };
	}
	return map_get(&processes->by_id, stream, CHUNK_THREAD);
}

uint32_t name_index(struct processes *processes, uint64_t number)
{
	if (!map_get(&processes->by_id, number, CHUNK_NAME)) {
		map_set(&processes->by_id, number, CHUNK_NAME, processes->functions.count);
		*APPEND(processes->functions) =
			(struct function){ .kind = KIND_REGION, .name = copy_text("(name lost)") };
	}
	return map_get(&processes->by_id, number, CHUNK_NAME);
}

static uint32_t binary_of(struct processes *processes, struct note *note)
{
	const uint64_t key =
		checksum(note->text, strlen(note->text)) ^ note->head.module.code_check;
	char *path = note->text;
	const char *build_id = strsep(&path, " ");

	if (!map_get(&processes->by_id, key, CHUNK_MODULE)) {
		map_set(&processes->by_id, key, CHUNK_MODULE, processes->binaries.count);
		*APPEND(processes->binaries) =
			(struct binary){ copy_text(path ?: ""), copy_text(build_id),
					 note->head.module.code_offset, note->head.module.code_size,
					 note->head.module.code_check };
	}
	return map_get(&processes->by_id, key, CHUNK_MODULE);
}

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->low < b->high && b->low < a->high;
}

static void add_mapping(struct processes *processes, uint32_t index, struct note *note)
{
	const struct mapping fresh = { note->head.ticks, note->head.module.bias,
				       note->head.module.low, note->head.module.high,
				       binary_of(processes, note) };
	struct image *image = &processes->images.items[index];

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

static void take_note(struct processes *processes, const struct chunk *chunk, struct note *note)
{
	if (chunk->type == CHUNK_IMAGE) {
		const uint32_t parent =
			note->head.image.parent ? image_of(processes, note->head.image.parent) : 0;
		const uint32_t index = image_of(processes, chunk->owner);
		struct image *image = &processes->images.items[index];

		image->parent = parent;
		image->pid = chunk->pid;
		image->ticks = note->head.ticks;
		rename_to(&image->name, note->text);
		processes->first_tick = note->head.ticks < processes->first_tick ?
						note->head.ticks :
						processes->first_tick;
	} else if (chunk->type == CHUNK_MODULE) {
		add_mapping(processes, image_of(processes, chunk->owner), note);
	} else if (chunk->type == CHUNK_THREAD) {
		const uint32_t index = thread_index(processes, chunk->owner);
		struct thread *thread = &processes->threads.items[index];

		*thread = (struct thread){ image_of(processes, note->head.thread.image),
					   chunk->pid,
					   (uint32_t)note->head.thread.tid,
					   (uint32_t)(note->head.thread.source % PMCYC_SOURCES),
					   thread->name,
					   note->head.thread.pid_namespace,
					   chunk->owner };
		rename_to(&thread->name, note->text);
	} else if (chunk->type == CHUNK_NAME) {
		const uint32_t index = name_index(processes, chunk->owner);

		processes->functions.items[index].kind =
			(enum mark_kind)(note->head.name.kind % KINDS);
		rename_to(&processes->functions.items[index].name, note->text);
	} else if (chunk->type == CHUNK_COMMAND) {
		rename_to(&processes->command, note->text);
	} else if (chunk->type == CHUNK_FILTER) {
		processes->filter = note->head.filter;
		rename_to(&processes->filter_options, note->text);
	}
}

void processes_init(struct processes *processes)
{
	*processes = (struct processes){ .first_tick = UINT64_MAX };
	(void)APPEND(processes->binaries);
	(void)APPEND(processes->threads);
	(void)APPEND(processes->sightings);
	APPEND(processes->images)->name = copy_text("");
	APPEND(processes->functions)->name = copy_text("all");
}

void processes_take(struct processes *processes, struct trace_file *file)
{
	struct note note = { 0 };
	size_t size;

	if (file->chunk.type == CHUNK_EVENTS || file->chunk.type == CHUNK_KEPT ||
	    file->chunk.type == CHUNK_QUEUE || file->chunk.type == CHUNK_PATCHES)
		return;
	size = chunk_load(file);
	processes->bad_notes += !size;
	memcpy(&note, file->body, size < sizeof(note) ? size : sizeof(note) - 1);
	if (size)
		take_note(processes, &file->chunk, &note);
}

void processes_read(struct processes *processes, struct trace_file *file)
{
	processes_init(processes);
	for (chunks_rewind(file); chunk_next(file);)
		processes_take(processes, file);
}

/* The latest file to be loaded at an address by then. It narrows the time for which that holds. */
static const struct mapping *find_mapping(const struct processes *processes, uint32_t index,
					  uint64_t address, uint64_t ticks, struct sighting *when)
{
	for (int up = 0; index && up < MAX_ANCESTORS; up++) {
		const struct image *image = &processes->images.items[index];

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

uint32_t function_index(struct processes *processes, uint32_t image, uint64_t address,
			uint64_t ticks, enum mark_kind kind)
{
	const uint64_t tag = (uint64_t)kind << VALUE_BITS;
	uint32_t index = map_get(&processes->by_address, address | tag, image), binary;
	struct sighting *sighting = &processes->sightings.items[index];
	const struct mapping *mapping;

	if (index && ticks >= sighting->from && ticks < sighting->until)
		return sighting->function;
	if (!index) {
		map_set(&processes->by_address, address | tag, image, processes->sightings.count);
		sighting = APPEND(processes->sightings);
	}
	*sighting = (struct sighting){ .until = UINT64_MAX };
	mapping = find_mapping(processes, image, address, ticks, sighting);
	binary = mapping ? mapping->binary : 0;
	address -= mapping ? mapping->bias : 0;

	if (!map_get(&processes->by_place, address ^ tag, binary)) {
		map_set(&processes->by_place, address ^ tag, binary, processes->functions.count);
		*APPEND(processes->functions) =
			(struct function){ .kind = kind, .binary = binary, .address = address };
	}
	sighting->function = map_get(&processes->by_place, address ^ tag, binary);
	return sighting->function;
}

void processes_free(struct processes *processes)
{
	for (size_t i = 0; i < processes->binaries.count; i++) {
		free(processes->binaries.items[i].path);
		free(processes->binaries.items[i].build_id);
	}
	for (size_t i = 0; i < processes->images.count; i++) {
		free(processes->images.items[i].name);
		free(processes->images.items[i].mappings.items);
	}
	for (size_t i = 0; i < processes->threads.count; i++)
		free(processes->threads.items[i].name);
	for (size_t i = 0; i < processes->functions.count; i++) {
		free(processes->functions.items[i].name);
		free(processes->functions.items[i].file);
	}
	free(processes->command);
	free(processes->filter_options);
	free(processes->binaries.items);
	free(processes->images.items);
	free(processes->threads.items);
	free(processes->functions.items);
	free(processes->sightings.items);
	free(processes->by_id.slots);
	free(processes->by_place.slots);
	free(processes->by_address.slots);
}
