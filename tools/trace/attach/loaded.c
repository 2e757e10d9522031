// SPDX-License-Identifier: MIT
#include "loaded.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/file.h"

#define OURS "/memfd:pmcyc-"

/* A file without a build ID is identified by a checksum of this many bytes of its code. */
#define CHECKED_BYTES 65536

/*
 * Finds the file's load bias and address range from its program headers. "first" is the region that
 * holds those headers.
 */
static bool read_place(struct loaded_file *file, const struct target *target,
		       const struct region *first)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (first->offset || !target_read(target, first->from, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	for (size_t i = 0; i < header.e_phnum &&
			   target_read(target, first->from + header.e_phoff + i * sizeof(segment),
				       &segment, sizeof(segment));
	     i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!file->high)
			file->bias = first->from - (segment.p_vaddr - segment.p_offset);
		file->high = file->bias + segment.p_vaddr + segment.p_memsz;
	}
	file->low = first->from;
	return file->high;
}

static void take_landmarks(struct loaded_files *files, const struct loaded_file *file,
			   const char *path)
{
	const uint64_t *at = file->planned->landmarks;
	struct loader_calls *calls = &files->calls;

	if (fnmatch("lib@(c|dl)[-.][s0-9]*", basename(path), FNM_EXTMATCH)) {
		if (at[LANDMARK_MALLOC] && !*files->allocator &&
		    strncmp(basename(path), "ld-", 3) != 0)
			snprintf(files->allocator, sizeof(files->allocator), "%s", path);
		return;
	}
	if (at[LANDMARK_DLOPEN] || (at[LANDMARK_OLD_DLOPEN] && !calls->dlopen))
		calls->dlopen = file->bias + (at[LANDMARK_DLOPEN] ?: at[LANDMARK_OLD_DLOPEN]);
	if (at[LANDMARK_DLERROR])
		calls->dlerror = file->bias + at[LANDMARK_DLERROR];
	if (at[LANDMARK_ERRNO])
		calls->errno_location = file->bias + at[LANDMARK_ERRNO];
}

void loaded_files_find(struct loaded_files *files, const struct target *target,
		       struct planner *planner)
{
	const struct region *first = NULL, *taken = NULL;

	*files = (struct loaded_files){ 0 };
	array_for_each(region, target->regions) {
		struct loaded_file file = { .code_offset = region->offset,
					    .is_shared = region->is_shared };
		char path[PATH_MAX], name[NAME_MAX + 1];

		if (region->inode &&
		    (!first || first->inode != region->inode || first->device != region->device))
			first = region;
		if (!region->inode || !region->is_code || first == taken ||
		    !strncmp(region->path, OURS, strlen(OURS)) || !read_place(&file, target, first))
			continue;
		taken = first;
		region_openable(target, region, path);
		/* In /proc/PID/maps, the name of a deleted file is followed by " (deleted)". */
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(basename(region->path), " "),
			 basename(region->path));
		file.planned = planner_file(planner, &(struct binary){ .path = path }, name);
		take_landmarks(files, &file, region->path);
		*APPEND(files->all) = file;
	}
}

void loaded_file_describe(const struct loaded_file *file, struct note *note)
{
	FILE *stream = *file->planned->build_id ? NULL : open_regular("%s", file->planned->path);
	static char code[CHECKED_BYTES];

	note->head.module.bias = file->bias;
	note->head.module.low = file->low;
	note->head.module.high = file->high;
	snprintf(note->text, sizeof(note->text), "%.200s %.4096s", file->planned->build_id,
		 file->planned->path);
	if (!stream)
		return;
	if (!fseek(stream, (long)file->code_offset, SEEK_SET)) {
		note->head.module.code_offset = file->code_offset;
		note->head.module.code_size = fread(code, 1, sizeof(code), stream);
		note->head.module.code_check = checksum(code, note->head.module.code_size);
	}
	fclose(stream);
}
