/* SPDX-License-Identifier: MIT */
/* What a recorded process's threads share: the trace file, and the notes in it. */
#ifndef RECORDER_PROCESS_H
#define RECORDER_PROCESS_H

#include <signal.h>
#include <stdbool.h>

#include "trace/format.h"

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* False while the loader still relocates: then ifunc resolvers run, and nothing of ours can. */
extern bool process_is_loaded __attribute__((visibility("hidden")));

/* Null if this process is not recorded. */
extern struct trace_header *trace;

/*
 * The guard: all that follows must be called between these two. They block signals
 * and cancellation, keep errno, and ignore marks in what the recorder itself calls.
 * Entering fails if the thread is inside already, or nothing is recorded.
 */
struct guard {
	uint64_t signals;
	int error, cancellation;
};

extern PER_THREAD bool inside_guard;

/* This thread's stream; and what the usual path of a mark takes for it, which inside the guard is one without room. */
extern PER_THREAD struct stream *self, *quick_stream;
extern struct stream unstarted_stream,
	ignored_stream; /* the second is for marks that must be left out */

bool guard_enter(struct guard *saved);
void guard_leave(const struct guard *saved);

/* This program, since its exec or fork. */
uint64_t process_image(void);
uint64_t process_new_id(void);
uint64_t process_ticks(void);

/* This one needs no guard. */
void process_count_lost(int error);

/* These need little stack, as they may run on a signal handler's. The text is cut at "length". Returns its place, or 0. */
uint64_t note_write(enum chunk_type type, uint64_t owner, const struct note_head *head,
		    const char *text, size_t length);

/* Offers a message to pmcyc record, and waits for the answer, as patch/plan.h says. 0 if none comes. */
uint64_t note_ask(uint64_t where);

bool trace_read(void *to, size_t size, uint64_t where);

/* Adds a chunk of events, all zeros, and maps it for writing. Sets its place, or returns null. */
struct event *chunk_map(uint64_t stream, uint32_t sequence, uint32_t size, uint64_t *where);

/* Copies a chunk that we have claimed to the end of the file, and frees it. Sets errno. */
bool chunk_drain(struct event *events);

/* Asks pmcyc record to do that with a full one. */
void chunk_offer(uint64_t where);

/* Gives back its memory. Unless it is also unmapped, a late write still lands. */
void chunk_release(struct event *events, uint32_t size, bool unmap);

/* Memory that a forked child finds zeroed. Null if there is none. */
void *map_wiped_by_fork(size_t size);

/* Ours go from here up, where the program is unlikely to close one and reuse its number. */
#define LOWEST_DESCRIPTOR 700

/* bind.c: points an object's calls of the hooks straight at ours. */
struct dl_phdr_info;
void bind_hooks(const struct dl_phdr_info *object);

/*
 * patch.c, under the loader's lock. The first patches an object, given its module note, unless
 * it is patched already. After an unload, the second comes before a pass over all objects, and
 * the third after it, to free what belonged to those that are gone.
 */
void patch_object(const struct dl_phdr_info *object, struct note_head note, const char *text,
		  bool at_start);
void patches_doubt(void);
void patches_sweep(void);

#endif
