/* SPDX-License-Identifier: MIT */
/* What a trace's notes say: its programs, files and threads, and what each mark stands for. */
#ifndef REPORT_PROCESSES_H
#define REPORT_PROCESSES_H

#include "chunks.h"
#include "table.h"

struct binary {
	char *path, *build_id;
	uint64_t code_offset, code_size, code_check; /* in place of a build ID */
};

struct mapping {
	uint64_t ticks, bias, low, high;
	uint32_t binary;
};

/* A process between one exec or fork and the next exec. */
struct image {
	uint32_t parent, pid;
	uint64_t ticks;
	char *name;
	ARRAY(struct mapping) mappings;
};

struct thread {
	uint32_t image, pid, tid, source;
	char *name;
	uint64_t pid_namespace, stream;
};

/* A function, a region, a task or a frame. */
struct function {
	enum mark_kind kind;
	uint32_t binary; /* or 0 */
	uint64_t address; /* within that */
	char *name, *file; /* null until symbols_resolve(), for those with an address */
	int line;
	bool patched;
};

/* The answer for an address, and when it holds. */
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
	size_t bad_notes;
	char *command, *filter_options; /* null if the trace has none */
	struct filter_counts filter;
};

/* For a trace that is still being written: begins with no notes, and takes the current chunk if it is one. */
void processes_init(struct processes *processes);
void processes_take(struct processes *processes, struct trace_file *file);

/* Reads every note. */
void processes_read(struct processes *processes, struct trace_file *file);
void processes_free(struct processes *processes);

/* Each gives an index, and makes up an entry where the note is missing. */
uint32_t thread_index(struct processes *processes, uint64_t stream);
uint32_t name_index(struct processes *processes, uint64_t number);
uint32_t function_index(struct processes *processes, uint32_t image, uint64_t address,
			uint64_t ticks, enum mark_kind kind);

const char *kind_name(enum mark_kind kind);

#endif
