/* SPDX-License-Identifier: MIT */
/*
 * The process that writes the trace. It is separate from the command and from pmcyc record, and has
 * its own session. So killing or stopping either of those loses no mark that has been made.
 */
#ifndef RECORD_COLLECTOR_PROCESS_H
#define RECORD_COLLECTOR_PROCESS_H

#include "request.h"
#include "trace/collect/files.h"

struct collector_process {
	pid_t pid;
	/*
	 * A socket to the collector's process. End of file tells either side that the other has
	 * died.
	 */
	int socket;
};

/*
 * Starts the collector's process. If it cannot start or attach, prints the reason and returns
 * false. "files" is null if no trace is written.
 */
bool collector_process_start(struct collector_process *process,
			     const struct record_request *request, struct trace_files *files,
			     struct recording recording);

/*
 * Tells the collector to finish the trace and print its summary, and waits for it. Returns true if
 * nothing went wrong.
 */
bool collector_process_end(const struct collector_process *process, enum ending ending);

/* Kills the collector's process. This is for when the command could not be run. */
void collector_process_kill(const struct collector_process *process);

#endif
