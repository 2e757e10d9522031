/* SPDX-License-Identifier: MIT */
/* The files that the loader has loaded: the program and its libraries. */
#ifndef RECORDER_OBJECTS_H
#define RECORDER_OBJECTS_H

#include "stubs.h"

#include <link.h>

struct object {
	const ElfW(Phdr) * segments; /* null if this entry is free */
	size_t segment_count;
	uintptr_t bias;
	const char *name; /* empty for the program */
	uint64_t name_check;
	bool present, described, bound;
	bool apart; /* the object is in another namespace, from dlmopen() */

	/* patch.c maintains these fields. */
	struct trampoline *trampolines;
	size_t patch_count;
};

#define for_each_segment(segment, object)                    \
	for (const ElfW(Phdr) *segment = (object)->segments; \
	     (segment) < (object)->segments + (object)->segment_count; (segment)++)

/* The name by which the loader knows the recorder. */
extern const char *recorder_path HIDDEN;

/*
 * bind.c: returns whether the object has compiled-in marks. If "bind" is set, it also binds the
 * object's calls of the hooks to the recorder.
 */
bool look_at_hooks(const struct object *object, bool bind);

/*
 * patch.c: call these with the loader's lock held. "place" is the offset of a plan in the channel.
 * "timely" means that none of the object's code can have run yet. patch_object() returns whether
 * any of the object's functions is now recorded.
 */
bool patch_object(struct object *object, uint32_t place, bool timely, watcher *on_change);
bool is_still_patched(const struct object *object);
void patches_free(struct object *object);

#endif
