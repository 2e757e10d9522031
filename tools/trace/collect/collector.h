/* SPDX-License-Identifier: MIT */
/* The thread that empties the channel into the trace while the command runs. */
#ifndef COLLECT_COLLECTOR_H
#define COLLECT_COLLECTOR_H

#include <pthread.h>

#include "streams.h"
#include "watch.h"

#define COLLECTOR_NAME "pmcyc-collector"

/* The callbacks that implement --function. They run in the collector's thread. */
struct patcher {
	/* Returns the answer to a MESSAGE_MODULE. The module's file can be opened at "path". */
	uint32_t (*plan)(void *context, const struct message *message, const char *path);
	void (*refused)(void *context, uint64_t origin, uint64_t refusal);
	void (*found_unknown)(void *context, const char *path);
	void *context;
};

struct collector;

/*
 * Runs in the collector's thread, each time that it has emptied the channel. Returns the longest
 * time, in ns, that may pass before the next round.
 */
typedef uint64_t round_hook(void *context, struct collector *collector, bool last);

struct collector {
	/* These are the result, once the collector has ended. */
	struct sink sink;
	struct gaps gaps;
	struct streams streams;
	bool was_loaded; /* the recorder has started in some process */

	/* Private. */
	struct channel *channel;
	const struct patcher *patcher;
	round_hook *after_round;
	void *context;
	uint64_t next_round_ns;
	struct watch watch;
	struct note command;
	uint64_t lost;
	size_t gaps_written;
	pthread_t thread;
	bool planning;
	uint32_t ending; /* an enum ending */
};

struct recording {
	struct channel *channel;
	int fd; /* the trace file */
	struct trace_header header;
	struct note *counted; /* describes the counted events, if header.event_count is not 0 */
	const struct filter_options *filter; /* or null */
	const struct patcher *patcher; /* or null */
	pid_t root; /* as in struct watch; 0 if the processes are already running */
	char *const *command;
	round_hook *after_round;
	void *context;
};

/*
 * Call these two in this order, on a zeroed collector, before the command starts. Notes may be
 * added between the two calls. Each returns 0 or -errno.
 */
int collector_prepare(struct collector *collector, const struct recording *recording);
int collector_start(struct collector *collector);

/*
 * Call this about once a second. While the collector is making a plan for patching, which can take
 * long, it reports progress so that the waiting threads do not give up.
 */
void collector_pulse(struct collector *collector);

enum ending {
	ENDING_NOT_YET,
	ENDING_ALL_EXITED,
	ENDING_STOPPED, /* stopped by the user or by --duration; processes may be left running */
	ENDING_KILLED /* pmcyc record has died */
};

/*
 * Ends the recording, and waits at most "ns" for the remaining marks to be written. Returns whether
 * they have been. If not, call it again.
 */
bool collector_end(struct collector *collector, enum ending ending, uint64_t ns);

#endif
