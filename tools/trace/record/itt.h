/* SPDX-License-Identifier: MIT */
/* ITT's structures, with the same layout as in the ITT stub that programs link. */
#ifndef RECORDER_ITT_H
#define RECORDER_ITT_H

#include <pthread.h>
#include <stdint.h>

struct handle {
	const char *text;
	void *wide_text;
	int spare;
	uintptr_t number;
	struct handle *next;
};

struct domain {
	volatile int enabled;
	struct handle name;
};

struct span_id {
	unsigned long long parts[3];
};

struct table_entry {
	const char *name;
	void **pointer;
	void *initial, *absent;
	int group;
};

struct stub {
	unsigned char magic[8];
	long version_and_state[6];
	pthread_mutex_t mutex;
	void *library, *error_handler, *library_path;
	struct table_entry *table;
	void *next, *threads, *domains, *handles;
};

#endif
