/* SPDX-License-Identifier: MIT */
/* Getting the recorder and its descriptors into a running process, on a borrowed thread. */
#ifndef ATTACH_LOADER_H
#define ATTACH_LOADER_H

#include "borrow.h"
#include "request.h"

enum handed_file {
	FILE_RECORDER,
	FILE_CHANNEL,
	FILE_TRAMPOLINES,
	FILE_DEVICE, /* our descriptor is -1 if the source is not the module */
	HANDED_FILES
};

/* The addresses of the C library's functions. */
struct loader_calls {
	uint64_t dlopen, dlerror, errno_location;
};

/*
 * Gives the process a copy of each of our descriptors. This needs no path that both processes can
 * open, so it works for a process in a container or of another user.
 */
bool hand_over_files(struct borrowed *thread, const int ours[HANDED_FILES],
		     int theirs[HANDED_FILES], struct error *error);
void close_in_process(struct borrowed *thread, int fd);

/*
 * Makes the process dlopen() the recorder from the descriptor "fd". "version" is any number that
 * differs between versions of the recorder.
 */
bool load_recorder(struct borrowed *thread, const struct loader_calls *calls, int fd,
		   uint64_t version, struct error *error);

/*
 * Returns the entry point of the recorder that /proc/PID/maps lists under this path, or 0 if that
 * recorder is not loaded.
 */
uint64_t recorder_entry(const struct target *target, const char *path);

/*
 * Calls the recorder's entry point, and reads its answer back into the request. Returns 0 or
 * -errno.
 */
long call_recorder(struct borrowed *thread, uint64_t entry, struct attach_request *request);

#endif
