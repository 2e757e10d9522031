/* SPDX-License-Identifier: MIT */
/* The built-in names and codes: the architecture's common events, and perf's generic events. */
#ifndef PMCYC_IMPL_EVENT_TABLES_H
#define PMCYC_IMPL_EVENT_TABLES_H

#include "../types/pmu.h"
#include "base.h"

PMCYC_API_ const char *pmcyc_common_event_name(uint32_t code)
{
	/* clang-format off */
	static const char *const low[] = {
		"sw_incr", "l1i_cache_refill", "l1i_tlb_refill", "l1d_cache_refill",
		"l1d_cache", "l1d_tlb_refill", "ld_retired", "st_retired",
		"inst_retired", "exc_taken", "exc_return", "cid_write_retired",
		"pc_write_retired", "br_immed_retired", "br_return_retired", "unaligned_ldst_retired",
		"br_mis_pred", "cpu_cycles", "br_pred", "mem_access",
		"l1i_cache", "l1d_cache_wb", "l2d_cache", "l2d_cache_refill",
		"l2d_cache_wb", "bus_access", "memory_error", "inst_spec",
		"ttbr_write_retired", "bus_cycles", "chain", "l1d_cache_allocate",
		"l2d_cache_allocate", "br_retired", "br_mis_pred_retired", "stall_frontend",
		"stall_backend", "l1d_tlb", "l1i_tlb", "l2i_cache",
		"l2i_cache_refill", "l3d_cache_allocate", "l3d_cache_refill", "l3d_cache",
		"l3d_cache_wb", "l2d_tlb_refill", "l2i_tlb_refill", "l2d_tlb",
		"l2i_tlb", "remote_access", "ll_cache", "ll_cache_miss",
		"dtlb_walk", "itlb_walk", "ll_cache_rd", "ll_cache_miss_rd",
		"remote_access_rd", "l1d_cache_lmiss_rd", "op_retired", "op_spec",
		"stall", "stall_slot_backend", "stall_slot_frontend", "stall_slot",
	};
	static const char *const high[] = {
		"sample_pop", "sample_feed", "sample_filtrate", "sample_collision",
		"cnt_cycles", "stall_backend_mem", "l1i_cache_lmiss", NULL,
		NULL, "l2d_cache_lmiss_rd", "l2i_cache_lmiss", "l3d_cache_lmiss_rd",
	};
	static const char *const higher[] = {
		"ldst_align_lat", "ld_align_lat", "st_align_lat", NULL,
		"mem_access_checked", "mem_access_checked_rd", "mem_access_checked_wr",
	};
	/* clang-format on */

	if (code < 0x40)
		return low[code];
	if (code - 0x4000 < 12)
		return high[code - 0x4000];
	return code - 0x4020 < 7 ? higher[code - 0x4020] : NULL;
}

/*
 * Returns the next common event's code after "code". After the last one, it returns a code that has
 * no name.
 */
static inline uint32_t pmcyc_next_common_(uint32_t code)
{
	for (code = code == 0x3f ? 0x4000 : code + 1; code < 0x4027; code++) {
		if (pmcyc_common_event_name(code))
			break;
	}
	return code;
}

struct pmcyc_generic_ {
	const char *name;
	uint32_t type, config;
	int32_t code; /* the event code that the kernel tries first */
};

#define PMCYC_CACHE_OP_(cache, number, many, one, op, hits, misses)                           \
	{ cache many, PMCYC_TYPE_CACHE, (number) | (op) << 8, hits },                         \
	{                                                                                     \
		cache one "-misses", PMCYC_TYPE_CACHE, (number) | (op) << 8 | 1 << 16, misses \
	}
#define PMCYC_LOADS_(cache, number, hits, misses) \
	PMCYC_CACHE_OP_(cache, number, "-loads", "-load", 0, hits, misses)
#define PMCYC_STORES_(cache, number) PMCYC_CACHE_OP_(cache, number, "-stores", "-store", 1, -1, -1)
#define PMCYC_PREFETCHES_(cache, number) \
	PMCYC_CACHE_OP_(cache, number, "-prefetches", "-prefetch", 2, -1, -1)

/*
 * The table of perf's generic names, which ends with a null name. If an event has several names,
 * collectd uses the first.
 */
static inline const struct pmcyc_generic_ *pmcyc_generics_(void)
{
	static const struct pmcyc_generic_ names[] = {
		{ "cpu-cycles", PMCYC_TYPE_HARDWARE, 0, 0x11 },
		{ "cycles", PMCYC_TYPE_HARDWARE, 0, 0x11 },
		{ "instructions", PMCYC_TYPE_HARDWARE, 1, 0x08 },
		{ "cache-references", PMCYC_TYPE_HARDWARE, 2, 0x04 },
		{ "cache-misses", PMCYC_TYPE_HARDWARE, 3, 0x03 },
		{ "branches", PMCYC_TYPE_HARDWARE, 4, 0x21 },
		{ "branch-instructions", PMCYC_TYPE_HARDWARE, 4, 0x21 },
		{ "branch-misses", PMCYC_TYPE_HARDWARE, 5, 0x10 },
		{ "bus-cycles", PMCYC_TYPE_HARDWARE, 6, 0x1d },
		{ "stalled-cycles-frontend", PMCYC_TYPE_HARDWARE, 7, 0x23 },
		{ "stalled-cycles-backend", PMCYC_TYPE_HARDWARE, 8, 0x24 },
		{ "ref-cycles", PMCYC_TYPE_HARDWARE, 9, -1 },
		PMCYC_LOADS_("L1-dcache", 0, 0x04, 0x03),
		PMCYC_STORES_("L1-dcache", 0),
		PMCYC_PREFETCHES_("L1-dcache", 0),
		PMCYC_LOADS_("L1-icache", 1, 0x14, 0x01),
		PMCYC_PREFETCHES_("L1-icache", 1),
		PMCYC_LOADS_("LLC", 2, 0x36, 0x37),
		PMCYC_STORES_("LLC", 2),
		PMCYC_PREFETCHES_("LLC", 2),
		PMCYC_LOADS_("dTLB", 3, 0x25, 0x05),
		PMCYC_STORES_("dTLB", 3),
		PMCYC_PREFETCHES_("dTLB", 3),
		PMCYC_LOADS_("iTLB", 4, 0x26, 0x02),
		PMCYC_LOADS_("branch", 5, 0x12, 0x10),
		{ "cpu-clock", PMCYC_TYPE_SOFTWARE, 0, -1 },
		{ "task-clock", PMCYC_TYPE_SOFTWARE, 1, -1 },
		{ "page-faults", PMCYC_TYPE_SOFTWARE, 2, -1 },
		{ "faults", PMCYC_TYPE_SOFTWARE, 2, -1 },
		{ "context-switches", PMCYC_TYPE_SOFTWARE, 3, -1 },
		{ "cs", PMCYC_TYPE_SOFTWARE, 3, -1 },
		{ "cpu-migrations", PMCYC_TYPE_SOFTWARE, 4, -1 },
		{ "migrations", PMCYC_TYPE_SOFTWARE, 4, -1 },
		{ "minor-faults", PMCYC_TYPE_SOFTWARE, 5, -1 },
		{ "major-faults", PMCYC_TYPE_SOFTWARE, 6, -1 },
		{ "alignment-faults", PMCYC_TYPE_SOFTWARE, 7, -1 },
		{ "emulation-faults", PMCYC_TYPE_SOFTWARE, 8, -1 },
		{ NULL, 0, 0, 0 },
	};

	return names;
}

#endif
