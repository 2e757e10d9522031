/* SPDX-License-Identifier: MIT */
/* The processes that we have attached to, and those that they have forked or started. */
#ifndef ATTACH_FAMILY_H
#define ATTACH_FAMILY_H

#include "attach.h"
#include "target.h"

#define CHANNEL_NAME "pmcyc-channel"

struct relative {
	pid_t pid;
	uint64_t code_kib;
	bool is_recorded;
};

/*
 * Lists the processes that may be recorded: those that --pid names, their descendants, and all that
 * run the same program as a named one. The caller must free "all.items".
 */
struct descendants family_find(const struct attachment *attachment);

/*
 * Remembers which program a named process runs, so that its forked children can still be found
 * after it has exited.
 */
void family_note_program(struct attachment *attachment, pid_t pid);

/* Whether the process maps this recording's channel. */
bool is_recorded(const struct attachment *attachment, const struct target *target);

/* Whether the process maps the channel of any recording that is still running. */
bool has_live_channel(const struct target *target);

#endif
