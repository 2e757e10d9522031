// SPDX-License-Identifier: MIT
#include "processes.h"

#include <pmcyc/clock.h>
#include <stdlib.h>

/* An address is looked up in at most this many generations of a forked process's ancestors. */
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
		*APPEND(processes->threads) =
			(struct thread){ .name = copy_text(""), .source = PMCYC_SOURCE_CLOCK };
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

struct binary binary_in(struct note *note)
{
	char *path = note->text, *build_id = strsep(&path, " ");

	return (struct binary){ path ?: strchr(build_id, '\0'), build_id,
				note->head.module.code_offset, note->head.module.code_size,
				note->head.module.code_check };
}

static uint32_t binary_of(struct processes *processes, struct note *note)
{
	const uint64_t key =
		checksum(note->text, strlen(note->text)) ^ note->head.module.code_check;
	struct binary binary = binary_in(note);

	if (!map_get(&processes->by_id, key, CHUNK_MODULE)) {
		map_set(&processes->by_id, key, CHUNK_MODULE, processes->binaries.count);
		binary.path = copy_text(binary.path);
		binary.build_id = copy_text(binary.build_id);
		*APPEND(processes->binaries) = binary;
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
	size_t place = image->mappings.count;

	/*
	 * A filter writes a note whenever its marks need it, so notes can be out of order or
	 * repeated.
	 */
	while (place && image->mappings.items[place - 1].ticks > fresh.ticks)
		place--;
	for (size_t i = place; i-- > 0;) {
		const struct mapping *old = &image->mappings.items[i];

		if (overlap(old, &fresh) && old->binary == fresh.binary &&
		    old->bias == fresh.bias &&
		    (old->ticks == fresh.ticks || !processes->filter_options))
			return;
		if (overlap(old, &fresh))
			break;
	}
	(void)APPEND(image->mappings);
	memmove(image->mappings.items + place + 1, image->mappings.items + place,
		(image->mappings.count - 1 - place) * sizeof(fresh));
	image->mappings.items[place] = fresh;
}

static void take_thread(struct processes *processes, const struct chunk *chunk,
			const struct note *note)
{
	const uint32_t index = thread_index(processes, chunk->owner);
	struct thread *thread = &processes->threads.items[index];

	if (note->head.ticks < thread->named_at)
		return;
	*thread = (struct thread){ image_of(processes, note->head.thread.image),
				   chunk->pid,
				   (uint32_t)note->head.thread.tid,
				   (uint32_t)(note->head.thread.source % PMCYC_SOURCES),
				   thread->name,
				   note->head.ticks };
	rename_to(&thread->name, note->text);
}

static void take_note(struct processes *processes, const struct chunk *chunk, struct note *note)
{
	if ((chunk->type == CHUNK_IMAGE || (chunk->type == CHUNK_COMMAND && note->head.ticks)) &&
	    note->head.ticks < processes->first_tick)
		processes->first_tick = note->head.ticks;
	if (chunk->type == CHUNK_IMAGE) {
		const uint32_t parent =
			note->head.image.parent ? image_of(processes, note->head.image.parent) : 0;
		const uint32_t index = image_of(processes, chunk->owner);
		struct image *image = &processes->images.items[index];

		image->parent = parent;
		image->began_in_calls = parent || note->head.image.was_running;
		image->pid = chunk->pid;
		image->ticks = note->head.ticks;
		rename_to(&image->name, note->text);
	} else if (chunk->type == CHUNK_MODULE) {
		add_mapping(processes, image_of(processes, chunk->owner), note);
	} else if (chunk->type == CHUNK_THREAD) {
		take_thread(processes, chunk, note);
	} else if (chunk->type == CHUNK_NAME) {
		const uint32_t index = name_index(processes, chunk->owner);

		processes->functions.items[index].kind =
			(enum mark_kind)(note->head.name.kind % KINDS);
		rename_to(&processes->functions.items[index].name, note->text);
	} else if (chunk->type == CHUNK_COMMAND) {
		const struct wall_time wall = { note->head.ticks, note->head.command.wall_ns };

		processes->first_wall = processes->first_wall.ns ? processes->first_wall : wall;
		processes->last_wall = wall;
		rename_to(&processes->command, note->text);
	} else if (chunk->type == CHUNK_FILTER) {
		processes->filter = note->head.filter;
		rename_to(&processes->filter_options, note->text);
	} else if (chunk->type == CHUNK_MACHINE) {
		rename_to(&processes->machine, note->text);
	} else if (chunk->type == CHUNK_COUNTED) {
		char *rest = note->text;

		processes->counted = note->head.counted;
		for (size_t i = 0; i < MOST_EVENTS && rest && *rest; i++)
			rename_to(&processes->event_names[i], strsep(&rest, "\n"));
	} else if (chunk->type == CHUNK_GAP) {
		char *name = note->text;
		const char *reason = strsep(&name, "\n");

		gaps_add(&processes->gaps, (enum gap_kind)(note->head.gap.kind % GAP_KINDS), reason,
			 "%s", name ?: "");
	}
}

static void processes_init(struct processes *processes)
{
	*processes = (struct processes){ .first_tick = UINT64_MAX };
	(void)APPEND(processes->binaries);
	(void)APPEND(processes->threads);
	(void)APPEND(processes->sightings);
	APPEND(processes->images)->name = copy_text("");
	APPEND(processes->functions)->name = copy_text("all");
}

static void processes_take(struct processes *processes, struct trace_file *file)
{
	struct note note = { 0 };
	size_t size;

	if (file->chunk.type == CHUNK_EVENTS || file->chunk.type == CHUNK_KEPT ||
	    file->chunk.type == CHUNK_QUEUE || file->chunk.type == CHUNK_PATCHES ||
	    file->chunk.type == CHUNK_TALLY)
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
	if (file->header.gaps > processes->gaps.count)
		processes->gaps.count = file->header.gaps;
}

/*
 * Returns the last file that had been loaded at "address" by "ticks", in this image or in one that
 * it was forked from. It narrows "when" to the range of ticks in which that answer is valid.
 */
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

static uint32_t function_at(struct processes *processes, uint32_t binary, uint64_t address,
			    enum mark_kind kind)
{
	const uint64_t key = address ^ (uint64_t)kind << VALUE_BITS;

	if (!map_get(&processes->by_place, key, binary)) {
		map_set(&processes->by_place, key, binary, processes->functions.count);
		*APPEND(processes->functions) =
			(struct function){ .kind = kind, .binary = binary, .address = address };
	}
	return map_get(&processes->by_place, key, binary);
}

uint32_t tallied_function_index(struct processes *processes, const struct tally *tally,
				struct note *note)
{
	const enum mark_kind kind = (enum mark_kind)(tally->kind % KINDS);
	uint32_t index;

	note->head.module.code_offset = tally->code_offset;
	note->head.module.code_size = tally->code_size;
	note->head.module.code_check = tally->code_check;
	if (!tally->is_named)
		return function_at(processes, binary_of(processes, note), tally->place, kind);
	index = name_index(processes, tally->place);
	processes->functions.items[index].kind = kind;
	rename_to(&processes->functions.items[index].name, note->text);
	return index;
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
	sighting->function = function_at(processes, binary, address, kind);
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
	for (size_t i = 0; i < MOST_EVENTS; i++)
		free(processes->event_names[i]);
	gaps_free(&processes->gaps);
	free(processes->command);
	free(processes->machine);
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
