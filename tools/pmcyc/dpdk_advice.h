/* SPDX-License-Identifier: MIT */
/* The messages that explain why pmcyc dpdk has no figures, or only some, and what to do. */
#ifndef DPDK_ADVICE_H
#define DPDK_ADVICE_H

#include "lib/dpdk/reader.h"

/* Exits if the command cannot be measured. */
void dpdk_check_command(const char *command);

/*
 * Prints each problem that was reported from inside the application, once. Returns true if there
 * has been no problem so far.
 */
bool dpdk_tell_events(const struct dpdk_reader *reader);

/*
 * Explains why no poll was seen. Call it if the application has ended without a poll, and
 * dpdk_tell_events() has found no problem.
 */
void dpdk_tell_why_nothing(const struct dpdk_reader *reader);

#endif
