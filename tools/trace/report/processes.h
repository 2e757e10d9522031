/* SPDX-License-Identifier: MIT */
/*
 * The contents of a trace's notes: its programs, files and threads, and the function or region that
 * each mark stands for.
 */
#ifndef REPORT_PROCESSES_H
#define REPORT_PROCESSES_H

#include "chunks.h"
#include "gaps.h"

struct binary {
	char *path, *build_id;
	/* These three identify a file that has no build ID. */
	uint64_t code_offset, code_size, code_check;
};

struct mapping {
	uint64_t ticks, bias, low, high;
	uint32_t binary;
};

/* A process between one exec or fork and the next exec. */
struct image {
	uint32_t parent, pid;
	uint64_t ticks;
	/*
	 * Set if the process was forked or attached to. Calls may then end whose beginning was not
	 * recorded.
	 */
	bool began_in_calls;
	char *name;
	ARRAY(struct mapping) mappings;
};

struct thread {
	uint32_t image, pid, tid, source;
	char *name;
	uint64_t named_at; /* the ticks of its newest note */
};

/* A function, a region, a task or a frame. */
struct function {
	enum mark_kind kind;
	uint32_t binary; /* an index in "binaries", or 0 */
	uint64_t address; /* the address within the binary */
	/* For a function with an address, these are null until symbols_resolve(). */
	char *name, *file;
	int line;
	bool patched;
};

/* A cached look-up: the function at an address, and the range of ticks in which that is valid. */
struct sighting {
	uint32_t function;
	uint64_t from, until;
};

/* In each array, item 0 stands for none. */
struct processes {
	ARRAY(struct binary) binaries;
	ARRAY(struct image) images;
	ARRAY(struct thread) threads;
	ARRAY(struct function) functions;
	ARRAY(struct sighting) sightings;
	struct map by_id, by_place, by_address;
	uint64_t first_tick;
	struct wall_time {
		uint64_t ticks, ns;
	} first_wall, last_wall; /* zeros if the trace does not have the wall clock */
	size_t bad_notes;
	char *command, *machine, *filter_options; /* null if the trace has none */
	struct filter_counts filter;
	char *event_names[MOST_EVENTS]; /* null where the trace has none */
	struct counted_events counted;
	struct gaps gaps;
};

/* Reads every note. */
void processes_read(struct processes *processes, struct trace_file *file);
void processes_free(struct processes *processes);

/* Each of these returns an index. If the trace lacks the note, it creates a placeholder entry. */
uint32_t thread_index(struct processes *processes, uint64_t stream);
uint32_t name_index(struct processes *processes, uint64_t number);
uint32_t function_index(struct processes *processes, uint32_t image, uint64_t address,
			uint64_t ticks, enum mark_kind kind);

/*
 * Returns the index of the function that a tally describes. "note" must contain the text that
 * follows the tally in its chunk. This call modifies the note.
 */
uint32_t tallied_function_index(struct processes *processes, const struct tally *tally,
				struct note *note);

/*
 * Returns the file that a module note describes. The note's text is split in place, and the
 * result's strings point into it.
 */
struct binary binary_in(struct note *note);

const char *kind_name(enum mark_kind kind);

#endif
