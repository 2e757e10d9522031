// SPDX-License-Identifier: MIT
/* Which file is loaded where, noted at once, so that a crash still leaves names. */
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "process.h"

#define SEEN 1024
#define MAX_ID_BYTES 64

/* The loader's lock guards these. */
static uint64_t seen[SEEN];
static unsigned long long unloads;
static pid_t started_as; /* set once the objects that the program starts with have been seen */

static const char *in_memory(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (const char *)(object->dlpi_addr + segment->p_vaddr);
}

static void find_build_id(const struct dl_phdr_info *object, const ElfW(Phdr) * segment, char *text)
{
	const char *at = in_memory(object, segment), *end = at + segment->p_memsz;
	const size_t mask = segment->p_align == 8 ? 7 : 3;

	while (!*text && at + sizeof(ElfW(Nhdr)) <= end) {
		const ElfW(Nhdr) *note = (const void *)at;
		const char *id = at + ((sizeof(*note) + note->n_namesz + mask) & ~mask);

		at = id + ((note->n_descsz + mask) & ~mask);
		if (at > end || note->n_type != NT_GNU_BUILD_ID ||
		    note->n_namesz != sizeof(ELF_NOTE_GNU) ||
		    memcmp(note + 1, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) != 0 ||
		    note->n_descsz > MAX_ID_BYTES)
			continue;
		for (size_t i = 0; i < note->n_descsz; i++)
			sprintf(text + 2 * i, "%02x", (unsigned char)id[i]);
	}
}

static void describe(const struct dl_phdr_info *object)
{
	static char text[NOTE_MAX_TEXT]; /* under the loader's lock */
	struct note_head note = { .ticks = process_ticks(),
				  .module = { .bias = object->dlpi_addr, .low = UINT64_MAX } };
	const ElfW(Phdr) *code = NULL;
	char *path;

	*text = 0;
	for (const ElfW(Phdr) *segment = object->dlpi_phdr;
	     segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
		if (segment->p_type == PT_NOTE)
			find_build_id(object, segment, text);
		if (segment->p_type != PT_LOAD)
			continue;
		if (note.module.low == UINT64_MAX)
			note.module.low = object->dlpi_addr + segment->p_vaddr;
		note.module.high = object->dlpi_addr + segment->p_vaddr + segment->p_memsz;
		code = !code && segment->p_flags & PF_X && segment->p_flags & PF_R ? segment : code;
	}
	if (!*text && code) {
		note.module.code_offset = code->p_offset;
		note.module.code_size = code->p_filesz;
		note.module.code_check = checksum(in_memory(object, code), code->p_filesz);
	}
	path = stpcpy(strchr(text, '\0'), " ");
	if (!realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", path))
		snprintf(path, PATH_MAX, "%s", object->dlpi_name);
	note_write(CHUNK_MODULE, process_image(), &note, text, sizeof(text) - 1);
	bind_hooks(object);
	if (trace->patching)
		patch_object(object, note, text, !started_as);
}

static int look_at(struct dl_phdr_info *object, size_t size, void *unused)
{
	const uint64_t key =
		checksum(object->dlpi_name, strlen(object->dlpi_name)) ^ object->dlpi_addr;
	uint64_t *slot = &seen[checksum(&key, sizeof(key)) % SEEN];

	(void)size;
	(void)unused;
	/* Once something is unloaded, its name and its place can come to mean another. */
	if (object->dlpi_subs != unloads) {
		memset(seen, 0, sizeof(seen));
		patches_doubt();
	}
	unloads = object->dlpi_subs;
	if (*slot != key)
		describe(object);
	*slot = key;
	return 0;
}

/* Called for the first object alone, so that the loader's lock is held throughout. */
static int look_at_all(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)object;
	(void)size;
	dl_iterate_phdr(look_at, unused);
	patches_sweep();
	started_as = started_as ?: getpid();
	return 1;
}

/*
 * Each object's start-up code calls this, if it exists, before any constructor.
 * Wrapping dlopen() instead would change whose search path it goes by.
 */
EXPORTED void at_load(void) __asm__("__gmon_start__");

__attribute__((constructor)) void at_load(void)
{
	struct guard saved;

	process_is_loaded = true;
	if (!guard_enter(&saved))
		return;
	dl_iterate_phdr(look_at_all, NULL);
	guard_leave(&saved);
}

/* So that a library without start-up code is at least named. A forked child may find the lock taken. */
__attribute__((destructor)) static void at_end(void)
{
	if (trace && trace->patching && started_as == getpid())
		at_load();
}
