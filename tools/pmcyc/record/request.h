/* SPDX-License-Identifier: MIT */
/* One recording, of a command or of running processes. pmcyc record and pmcyc latency share it. */
#ifndef RECORD_REQUEST_H
#define RECORD_REQUEST_H

#include "lib/base/launch.h"
#include "lib/events/spec.h"
#include "trace/collect/collector.h"

struct record_request {
	const char *output; /* null to write no trace */
	char **command; /* null for running processes */
	ARRAY(pid_t) pids;
	uint64_t duration_ns; /* or 0 */
	struct filter_options filter;
	struct event_specs events;
	const char *event_list; /* or null */
	bool patches, list;

	/*
	 * The callbacks of a live view, or null. Both run in the collector's process. "view" is
	 * called after each round, and its result is that of a round_hook.
	 */
	uint64_t (*view)(const struct collector *collector, bool last);
	bool (*view_has_failed)(void);
};

/* Parses the value of --pid: process IDs, separated by commas or blanks. It exits on an error. */
void request_add_pids(struct record_request *request, const char *list);

/* Makes the recording. Returns the exit status. */
int record_run(const struct record_request *request);

#endif
