/* SPDX-License-Identifier: MIT */
/* A running process, as /proc shows it: its status, its mappings and its memory. */
#ifndef ATTACH_TARGET_H
#define ATTACH_TARGET_H

#include <limits.h>
#include <sys/types.h>

#include "lib/base/error.h"
#include "trace/report/table.h"

struct region {
	uint64_t from, to, offset, device, inode;
	bool is_code, is_shared;
	char *path; /* as the process sees it; empty for anonymous memory */
};

struct target {
	pid_t pid;
	int memory; /* /proc/PID/mem; it still refers to this program if the PID is reused */
	ARRAY(struct region) regions; /* by address, as of the last target_read_regions() */
};

/* Returns 0 or -errno. It needs the same rights as ptrace. Close the target either way. */
int target_open(struct target *target, pid_t pid);
void target_close(struct target *target);

/* False if the process has ended. */
bool target_read_regions(struct target *target);

/*
 * Each returns null if there is no such region. region_named() finds the first region whose path
 * begins with "start".
 */
const struct region *region_at(const struct target *target, uint64_t address);
const struct region *region_named(const struct target *target, const char *start);

/* target_write() works on code too, and the kernel then does the cache maintenance. */
bool target_read(const struct target *target, uint64_t address, void *data, size_t size);
bool target_write(const struct target *target, uint64_t address, const void *data, size_t size);

/*
 * Finds a path by which we can open the region's file, even if the file is in a container or has
 * been deleted.
 */
void region_openable(const struct target *target, const struct region *region, char path[PATH_MAX]);

/*
 * Returns the last number on the line of /proc/TID/status that has this key, such as "Seccomp".
 * Returns 0 if there is no such line.
 */
uint64_t status_number(pid_t thread, const char *key, int base);

/* Returns the thread's state as ps shows it, such as 'S', or 0 if the thread is gone. */
char thread_state(pid_t thread);

struct thread_ids {
	ARRAY(pid_t) all;
};

/* Lists the process's threads. The caller must free "all.items". */
struct thread_ids threads_of(pid_t pid);

#endif
