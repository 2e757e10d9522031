/* SPDX-License-Identifier: MIT */
/*
 * The parts of pmcyc record that implement --pid. On failure, each function prints the reason. The
 * first three then exit, and the others return.
 */
#ifndef RECORD_RUNNING_H
#define RECORD_RUNNING_H

#include "request.h"

/* The recorder's library. It is also what LD_PRELOAD loads into a command that record starts. */
extern const struct preload recorder_library;

/*
 * Finds the matching functions in the processes. Returns a description of the first process, which
 * stands in for the command line in the trace.
 */
char **running_survey(const struct record_request *request);

/*
 * Checks that the processes can be attached to with this clock's source, and creates their channel.
 */
struct channel *running_make_channel(const struct pmcyc_clock *clock, bool opens_events);

/* These run in the collector's process. */
void running_attach(struct collector *collector);
void running_look(struct collector *collector, bool last);
bool running_have_ended(void);
bool running_detach(void);

#endif
