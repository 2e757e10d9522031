/* SPDX-License-Identifier: MIT */
/* What pmcyc record asks of the recorder that it has loaded into a running process. */
#ifndef ATTACH_REQUEST_H
#define ATTACH_REQUEST_H

#include <stdint.h>

#include "trace/patch/plan.h"

enum attach_action {
	ATTACH_BEGIN,
	ATTACH_END /* releases the counters that the threads hold */
};

/* The recorder's entry point takes the address of this, and returns 0 or -errno. */
struct attach_request {
	uint32_t action;
	int32_t channel_fd; /* pmcyc record closes it again */
	int32_t device_fd; /* the module's device, or -1; the recorder takes ownership */
	uint32_t keeps_sve; /* a file that will be patched uses SVE */
	uint64_t image, ticks; /* as in the notes that pmcyc record has written for the process */
	char name[64];

	/*
	 * The recorder fills this in: a trampoline's "enter" and "head" for each role. "head" stays
	 * 0 for ROLE_RECORD, because each recorded function has its own.
	 */
	struct {
		uint64_t enter, head;
	} roles[ROLES];
};

#endif
