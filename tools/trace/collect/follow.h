/* SPDX-License-Identifier: MIT */
/* Reads the working file while it is written, hands its calls to the filter, and frees what it has read. */
#ifndef COLLECT_FOLLOW_H
#define COLLECT_FOLLOW_H

#include "filter.h"

struct follower *follower_start(struct trace_files *files, const struct filter_options *options);
void follower_catch_up(struct follower *follower);

/* Reads the rest, finishes the trace, and frees the follower. Returns 0 or -errno. */
int follower_end(struct follower *follower);

#endif
