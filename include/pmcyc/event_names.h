/* SPDX-License-Identifier: MIT */
/* Private: the events that need no list, and whether a core has them. The tool shares this. */
#ifndef PMCYC_EVENT_NAMES_H
#define PMCYC_EVENT_NAMES_H

#include "pmu.h"

/* perf's types. */
enum {
	PMCYC_GENERIC_,
	PMCYC_SOFTWARE_,
	PMCYC_CACHE_ = 3,
	PMCYC_RAW_
};

enum pmcyc_support_ {
	PMCYC_LACKS_,
	PMCYC_HAS_,
	PMCYC_MAY_HAVE_
};

struct pmcyc_event_id_ {
	uint32_t type;
	int32_t code; /* the core's own, or -1 if it is for the kernel to choose */
	uint64_t config;
	uint64_t only; /* PMCYC_PERF_USER_ONLY_, PMCYC_PERF_KERNEL_ONLY_ or 0 */
};

/* The architecture's name for a common event that every supported kernel knows, or null. */
static inline const char *pmcyc_common_name_(uint32_t code)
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

/* The common codes in order, from 0. After the last comes one that has no name. */
static inline uint32_t pmcyc_next_common_(uint32_t code)
{
	for (code = code == 0x3f ? 0x4000 : code + 1; code < 0x4027; code++) {
		if (pmcyc_common_name_(code))
			break;
	}
	return code;
}

struct pmcyc_generic_ {
	const char *name;
	uint32_t type, config;
	int32_t code; /* what the kernel tries first */
};

#define PMCYC_CACHE_OP_(cache, number, many, one, op, hits, misses)                       \
	{ cache many, PMCYC_CACHE_, (number) | (op) << 8, hits },                         \
	{                                                                                 \
		cache one "-misses", PMCYC_CACHE_, (number) | (op) << 8 | 1 << 16, misses \
	}
#define PMCYC_LOADS_(cache, number, hits, misses) \
	PMCYC_CACHE_OP_(cache, number, "-loads", "-load", 0, hits, misses)
#define PMCYC_STORES_(cache, number) PMCYC_CACHE_OP_(cache, number, "-stores", "-store", 1, -1, -1)
#define PMCYC_PREFETCHES_(cache, number) \
	PMCYC_CACHE_OP_(cache, number, "-prefetches", "-prefetch", 2, -1, -1)

/* perf's names. An event's first name is the one that collectd uses. Ends with a null name. */
static inline const struct pmcyc_generic_ *pmcyc_generics_(void)
{
	static const struct pmcyc_generic_ names[] = {
		{ "cpu-cycles", PMCYC_GENERIC_, 0, 0x11 },
		{ "cycles", PMCYC_GENERIC_, 0, 0x11 },
		{ "instructions", PMCYC_GENERIC_, 1, 0x08 },
		{ "cache-references", PMCYC_GENERIC_, 2, 0x04 },
		{ "cache-misses", PMCYC_GENERIC_, 3, 0x03 },
		{ "branches", PMCYC_GENERIC_, 4, 0x21 },
		{ "branch-instructions", PMCYC_GENERIC_, 4, 0x21 },
		{ "branch-misses", PMCYC_GENERIC_, 5, 0x10 },
		{ "bus-cycles", PMCYC_GENERIC_, 6, 0x1d },
		{ "stalled-cycles-frontend", PMCYC_GENERIC_, 7, 0x23 },
		{ "stalled-cycles-backend", PMCYC_GENERIC_, 8, 0x24 },
		{ "ref-cycles", PMCYC_GENERIC_, 9, -1 },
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
		{ "cpu-clock", PMCYC_SOFTWARE_, 0, -1 },
		{ "task-clock", PMCYC_SOFTWARE_, 1, -1 },
		{ "page-faults", PMCYC_SOFTWARE_, 2, -1 },
		{ "faults", PMCYC_SOFTWARE_, 2, -1 },
		{ "context-switches", PMCYC_SOFTWARE_, 3, -1 },
		{ "cs", PMCYC_SOFTWARE_, 3, -1 },
		{ "cpu-migrations", PMCYC_SOFTWARE_, 4, -1 },
		{ "migrations", PMCYC_SOFTWARE_, 4, -1 },
		{ "minor-faults", PMCYC_SOFTWARE_, 5, -1 },
		{ "major-faults", PMCYC_SOFTWARE_, 6, -1 },
		{ "alignment-faults", PMCYC_SOFTWARE_, 7, -1 },
		{ "emulation-faults", PMCYC_SOFTWARE_, 8, -1 },
		{ NULL, 0, 0, 0 },
	};

	return names;
}

/* Letter case aside, and "-" taken for "_". */
static inline int pmcyc_fold_(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter == '-' ? '_' : letter;
}

static inline int pmcyc_same_name_(const char *text, size_t length, const char *name)
{
	size_t i = 0;

	while (i < length && name[i] && pmcyc_fold_(text[i]) == pmcyc_fold_(name[i]))
		i++;
	return i == length && !name[i];
}

static inline struct pmcyc_event_id_ pmcyc_raw_event_(uint32_t code)
{
	const struct pmcyc_event_id_ id = { PMCYC_RAW_, (int32_t)code, code, 0 };

	return id;
}

/* r11 or 0x11. Returns the code, -ERANGE, or -ENOENT for other text. */
static inline int32_t pmcyc_raw_code_(const char *text, size_t length)
{
	const char *const digits = "0123456789abcdef";
	size_t at = length && pmcyc_fold_(text[0]) == 'r';
	int32_t code = 0;

	if (length > at + 1 && text[at] == '0' && pmcyc_fold_(text[at + 1]) == 'x')
		at += 2;
	if (!at || at == length)
		return -ENOENT;
	for (; at < length; at++) {
		const char *digit = (const char *)memchr(digits, pmcyc_fold_(text[at]), 16);

		if (!digit)
			return -ENOENT;
		code = code > 0xffff ? code : code * 16 + (int32_t)(digit - digits);
	}
	return code > 0xffff ? -ERANGE : code;
}

/* Takes ":u" or ":k" off the end of a name. Returns what it asks for. */
static inline uint64_t pmcyc_take_modifier_(const char *text, size_t *length)
{
	const int letter =
		*length > 2 && text[*length - 2] == ':' ? pmcyc_fold_(text[*length - 1]) : 0;

	if (letter != 'u' && letter != 'k')
		return 0;
	*length -= 2;
	return letter == 'u' ? PMCYC_PERF_USER_ONLY_ : PMCYC_PERF_KERNEL_ONLY_;
}

/* Returns 0, -ENOENT for an unknown name, or -ERANGE for a code above 0xffff. */
static inline int pmcyc_event_by_name_(const char *text, size_t length, struct pmcyc_event_id_ *id)
{
	const int32_t raw = pmcyc_raw_code_(text, length);

	for (const struct pmcyc_generic_ *generic = pmcyc_generics_(); generic->name; generic++) {
		if (pmcyc_same_name_(text, length, generic->name)) {
			const struct pmcyc_event_id_ found = { generic->type, generic->code,
							       generic->config, 0 };

			*id = found;
			return 0;
		}
	}
	for (uint32_t code = 0; pmcyc_common_name_(code); code = pmcyc_next_common_(code)) {
		if (pmcyc_same_name_(text, length, pmcyc_common_name_(code))) {
			*id = pmcyc_raw_event_(code);
			return 0;
		}
	}
	*id = pmcyc_raw_event_(raw < 0 ? 0 : (uint32_t)raw);
	return raw < 0 ? raw : 0;
}

/*
 * A code that a core lacks opens all the same, and counts 0. But the core tells
 * the kernel which common events it has, and sysfs lists just those.
 */
static inline enum pmcyc_support_ pmcyc_core_has_(const struct pmcyc_pmu_ *pmu, uint32_t code)
{
	const char *name = pmcyc_common_name_(code);

	if (!name)
		return PMCYC_MAY_HAVE_;
	/* Nothing in user space can move sw_incr. */
	if (code == PMCYC_EVENT_CYCLES_ ||
	    (code && pmcyc_pmu_number_(pmu->name, "events", name) >= 0))
		return PMCYC_HAS_;
	return PMCYC_LACKS_;
}

/* Fills in what to ask perf for on this PMU, or on none. Opening it has the last word. */
static inline enum pmcyc_support_ pmcyc_describe_event_(const struct pmcyc_event_id_ *id,
							const struct pmcyc_pmu_ *pmu,
							struct pmcyc_perf_attr_ *attr)
{
	enum pmcyc_support_ support = PMCYC_LACKS_;

	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->read_format = PMCYC_PERF_WITH_TIMES_;
	attr->flags = id->only;
	attr->type = id->type;
	attr->config = id->config;
	if (pmu && id->code >= 0)
		support = pmcyc_core_has_(pmu, (uint32_t)id->code);
	if (support != PMCYC_LACKS_) {
		attr->type = pmu->type;
		attr->config = (uint64_t)id->code;
	}
	/* The kernel refuses a generic event that it has no code for. */
	return id->type == PMCYC_RAW_ ? support : PMCYC_HAS_;
}

/* Whether perf_event_open() failed because there is no such event here. */
static inline int pmcyc_no_such_event_(int err)
{
	return err == -ENOENT || err == -EOPNOTSUPP || err == -EINVAL || err == -ENODEV;
}

#endif
