/* SPDX-License-Identifier: MIT */
/*
 * The trampolines in a running process. They are never unmapped, because a thread may be running
 * one at any time, and a later recording reuses them. They are in mappings of a memfd with a known
 * name. So we can find out from the process itself what has been patched, even after pmcyc record
 * was killed.
 */
#ifndef ATTACH_TRAMPOLINES_H
#define ATTACH_TRAMPOLINES_H

#include "borrow.h"
#include "edits.h"
#include "trace/patch/arm64.h"

#define TRAMPOLINES_NAME "pmcyc-trampolines"
#define TRAMPOLINES_FILE_BYTES (8U << 20)

/* A copy of one mapping's trampolines. */
struct shelf {
	uint64_t address;
	size_t room; /* how many trampolines fit into the mapping */
	ARRAY(struct trampoline) used;
};

struct trampolines {
	const struct target *target;
	ARRAY(struct shelf) shelves;
	/*
	 * Maps a site and a shelf's index to 1 + the index of that site's newest trampoline there.
	 */
	struct map by_site;
};

void trampolines_read(struct trampolines *all, const struct target *target);
void trampolines_free(struct trampolines *all);

/* Returns the edits that restore every instruction that is now a jump to a trampoline. */
struct edits trampolines_undo(const struct trampolines *all);

/* What a trampoline is for. */
struct wanted_trampoline {
	struct patch_site site;
	uint64_t enter, head, origin;
};

/*
 * Finds the trampoline, or writes it through a stopped thread. Returns the jump to it, or 0 if no
 * mapping within branch range has room.
 */
uint32_t trampolines_place(struct trampolines *all, const struct tracee *stopped,
			   const struct wanted_trampoline *wanted);

/*
 * Maps room for "count" more trampolines near an address. "fd" is the process's descriptor of the
 * trampolines' memfd. Returns 0 or -errno.
 */
int trampolines_add_room(struct trampolines *all, struct borrowed *thread, int fd, uint64_t near,
			 size_t count);

#endif
