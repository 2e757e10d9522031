/* SPDX-License-Identifier: MIT */
/* What the threads of a recorded process share. */
#ifndef RECORDER_PROCESS_H
#define RECORDER_PROCESS_H

#include "outbox.h"

/*
 * The recorder uses at most this many mappings for the threads' taps, and as many again for their
 * events. By default, Linux allows a process 65,530 mappings.
 */
#define MOST_MAPPINGS 1024

enum holding {
	HOLDS_TAP,
	HOLDS_EVENTS,
	HOLDINGS
};

/* The state that a forked child finds zeroed, because it is mapped with MADV_WIPEONFORK. */
struct process {
	uint64_t image; /* 0 in a forked child, until it first needs one */
	uint64_t pid_namespace; /* the namespace's inode, or 0 if that cannot be read */
	uint32_t pid, next_owner;
	/* The first image since the fork or the exec. Each later attach makes another image. */
	uint64_t first_image;
	uintptr_t held_pages[HOLDINGS * MOST_MAPPINGS]; /* see held_pages.h */

	/*
	 * Each thread owns one of these words. Its quick reads succeed only while the word holds
	 * its thread pointer, so they fail in a forked child, where the word is zero.
	 */
	uintptr_t owners[MAX_STREAMS + 1];
};

/* Null until the recorder has started. It is still null while the loader runs ifunc resolvers. */
extern struct process *process HIDDEN;

extern struct pmcyc_tap_shared_ shared_taps HIDDEN;

/*
 * The ticks at which the loaded files were last described. A forked child inherits the files that
 * its parent had at that time.
 */
extern uint64_t described_at HIDDEN;

/* Starts the recorder, if this process is to be recorded and it has not been tried yet. */
void process_start(void);

/*
 * Starts the recorder in a process that was already running. The channel must be mapped, and pmcyc
 * record must have written the note for "image". Returns 0 or -errno.
 */
int process_adopt(const char *program, uint64_t image);

/* Makes every thread's quick reads fail until that thread's next sync. */
void process_stop_quick_reads(void);

/* Returns the ID of the current image: this process since its last exec or fork. */
uint64_t process_image(void);

/* The program's name, without its folder. */
const char *process_name(void);

/* The value of a variable in an environment, or null. "assignment" ends with "=". */
const char *variable_in(char *const *environment, const char *assignment);

/* The value of CHANNEL_VARIABLE, with which this process started. */
extern char channel_name[40] HIDDEN;

/*
 * holder_take() returns whether one more thread may hold descriptors or mappings. Each call that
 * returns true must be paired with holder_give_back().
 */
bool holder_take(enum holding what);
void holder_give_back(enum holding what);

static inline uint64_t process_new_id(void)
{
	return __atomic_add_fetch(&channel->last_id, 1, __ATOMIC_RELAXED);
}

static inline const char *base_name(const char *path)
{
	for (const char *at = path; *at; at++)
		path = *at == '/' ? at + 1 : path;
	return path;
}

#endif
