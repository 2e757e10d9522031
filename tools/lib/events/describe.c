// SPDX-License-Identifier: MIT
#include "describe.h"

#include <stdio.h>
#include <string.h>

/*
 * A name is translated from left to right, and the first matching entry wins. So a phrase must come
 * before any shorter phrase that it begins with.
 */
static const char *const phrases[][2] = {
	{ "sw_incr", "writes to the software increment register" },
	{ "cpu_cycles", "CPU cycles" },
	{ "bus_cycles", "bus cycles" },
	{ "cnt_cycles", "cycles at the generic timer's rate" },
	{ "chain", "overflows of the neighbouring counter" },
	{ "memory_error", "local memory errors" },
	{ "exc_taken", "exceptions taken" },
	{ "exc_return", "exception returns" },
	{ "l1i", "level 1 instruction" },
	{ "l1d", "level 1 data" },
	{ "l2i", "level 2 instruction" },
	{ "l2d", "level 2 data" },
	{ "l3d", "level 3 data" },
	{ "ll", "last-level" },
	{ "cache_refill", "cache refills" },
	{ "cache_wb", "cache write-backs" },
	{ "cache_allocate", "cache allocations without a refill" },
	{ "cache_miss", "cache misses" },
	{ "cache_lmiss", "cache misses with long latency" },
	{ "cache", "cache accesses" },
	{ "tlb_refill", "TLB refills" },
	{ "tlb", "TLB accesses" },
	{ "dtlb_walk", "page table walks for data" },
	{ "itlb_walk", "page table walks for instructions" },
	{ "inst", "instructions" },
	{ "op", "micro-operations" },
	{ "ldst", "loads and stores" },
	{ "ld", "loads" },
	{ "st", "stores" },
	{ "cid_write", "writes to CONTEXTIDR" },
	{ "ttbr_write", "writes to a TTBR" },
	{ "pc_write", "changes of the program counter" },
	{ "br_immed", "immediate branches" },
	{ "br_return", "returns" },
	{ "br_mis_pred", "mispredicted branches" },
	{ "br_pred", "predictable branches" },
	{ "br", "branches" },
	{ "mem_access", "data memory accesses" },
	{ "bus_access", "bus accesses" },
	{ "remote_access", "accesses to another socket" },
	{ "stall_slot", "empty issue slots" },
	{ "stall", "stalled cycles" },
	{ "frontend", "due to the front end" },
	{ "backend", "due to the back end" },
	{ "mem", "waiting for memory" },
	{ "sample_pop", "operations that profiling could sample" },
	{ "sample_feed", "profiling samples taken" },
	{ "sample_filtrate", "profiling samples that passed the filter" },
	{ "sample_collision", "profiling samples that collided" },
	{ "align_lat", "slowed by their alignment" },
	{ "checked", "checked by memory tagging" },
	{ "spec", "executed, speculatively too" },
	{ "rd", "on reads" },
	{ "wr", "on writes" },
};

struct description describe_common_event(const char *name)
{
	struct description description = { "" };
	char *text = description.text;

	while (*name) {
		size_t length = strcspn(name, "_");
		const char *words = NULL;

		for (size_t i = 0; i < sizeof(phrases) / sizeof(phrases[0]) && !words; i++) {
			const size_t own = strlen(phrases[i][0]);

			if (!strncmp(name, phrases[i][0], own) &&
			    (!name[own] || name[own] == '_')) {
				words = phrases[i][1];
				length = own;
			}
		}
		snprintf(text + strlen(text), sizeof(description.text) - strlen(text), "%s%.*s",
			 *text ? " " : "", (int)(words ? strlen(words) : length), words ?: name);
		name += length + (name[length] == '_');
	}
	return description;
}
