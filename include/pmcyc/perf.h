/* SPDX-License-Identifier: MIT */
/*
 * Private: this thread's cycles through perf. An event counts on one core type
 * only, so there is one for each PMU, and the count is their sum.
 *
 * The events are 32 bits wide. Those fit any counter, whereas before PMUv3p5 a
 * 64-bit one needs PMCCNTR, which the module or the NMI watchdog may hold.
 */
#ifndef PMCYC_PERF_H
#define PMCYC_PERF_H

#include "watch.h"

/* What a read gives when there is no count. Taken from a real one, it leaves less than 0. */
#define PMCYC_NO_CYCLES_ (UINT64_C(1) << 63)

#if PMCYC_HAVE_COUNTER

#include <stdlib.h>
#include <string.h>

/* The first version of struct perf_event_attr, which every kernel takes. */
struct pmcyc_perf_attr_ {
	uint32_t type, size;
	uint64_t config, period, sample_type, read_format, flags, wakeup, config1;
};

/* The start of struct perf_event_mmap_page. */
struct pmcyc_perf_page_ {
	uint32_t version, compat_version;
	volatile uint32_t lock; /* moves whenever the rest does */
	volatile uint32_t index; /* the counter's number plus 1; 0 if it cannot be read */
	volatile uint64_t offset;
};

enum {
	PMCYC_PERF_PINNED_ = 1 << 2,
	PMCYC_PERF_USER_ONLY_ = 1 << 5 | 1 << 6, /* exclude_kernel, exclude_hv */
	PMCYC_PERF_USER_READ_ = 1 << 1, /* in config1 */
	PMCYC_PERF_FD_CLOEXEC_ = 1 << 3,
	PMCYC_PERF_IOC_ENABLE_ = 0x2400,
	PMCYC_EVENT_CYCLES_ = 0x11
};

#ifdef __ARM_FEATURE_BTI_DEFAULT
#define PMCYC_PERF_ENTRY_ "hint #36\n\t"
#define PMCYC_PERF_ENTRY_END_ "nop\n\t"
#define PMCYC_PERF_ENTRY_SHIFT_ "4"
#else
#define PMCYC_PERF_ENTRY_ ""
#define PMCYC_PERF_ENTRY_END_ ""
#define PMCYC_PERF_ENTRY_SHIFT_ "3"
#endif

/* Each counter has an instruction of its own: jump into a table of them, 0 to 31. */
PMCYC_INLINE_ uint64_t pmcyc_perf_counter_(uint64_t number)
{
	uint64_t value;

	/* clang-format off */
	__asm__ __volatile__("adr %0, 1f\n\t"
			     "add %0, %0, %1, lsl #" PMCYC_PERF_ENTRY_SHIFT_ "\n\t"
			     "br %0\n"
			     "1:\n\t"
			     ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,"
			     "21,22,23,24,25,26,27,28,29,30\n\t"
			     PMCYC_PERF_ENTRY_ "mrs %0, pmevcntr\\n\\()_el0\n\t"
			     "b 2f\n\t" PMCYC_PERF_ENTRY_END_
			     ".endr\n\t"
			     PMCYC_PERF_ENTRY_ "mrs %0, pmccntr_el0\n"
			     "2:"
			     : "=&r"(value) : "r"(number) : "memory");
	/* clang-format on */
	return value;
}

/* Reads the count if nothing has moved since pmcyc_perf_sync_(). Returns whether. */
PMCYC_INLINE_ int pmcyc_perf_try_(const struct pmcyc_clock *c, uint64_t *cycles)
{
	const struct pmcyc_perf_page_ *page = c->perf_page;
	const uint32_t lock = (uint32_t)c->perf_lock;
	const uint64_t number = c->perf_index, base = c->perf_base;

	if (!PMCYC_LIKELY_(c->owner[PMCYC_OWNER_PERF_] == (uintptr_t)pmcyc_thread_() &&
			   page->lock == lock))
		return 0;
	*cycles = base + (uint64_t)(int64_t)(int32_t)pmcyc_perf_counter_(number);
	return (int)PMCYC_LIKELY_(page->lock == lock);
}

/* Takes in what the pages say. Returns whether one event runs and is readable. */
static inline int pmcyc_perf_sync_(struct pmcyc_clock *c)
{
	const struct pmcyc_perf_page_ *running = NULL;

	if (!pmcyc_owned_(c))
		return 0;
	/* The others cannot move without this one moving too, so it goes first. */
	for (uint32_t i = 0; i < c->perf_events && !running; i++) {
		c->perf_lock = c->perf_pages[i]->lock;
		c->perf_index = c->perf_pages[i]->index - 1U;
		running = c->perf_index < 32 ? c->perf_pages[i] : NULL;
	}
	c->perf_page = running;
	c->owner[PMCYC_OWNER_PERF_] = running ? (uintptr_t)pmcyc_thread_() : 0;
	c->perf_base = 0;
	for (uint32_t i = 0; i < c->perf_events; i++)
		c->perf_base += c->perf_pages[i]->offset;
	return running != NULL;
}

PMCYC_OUTLINE_ uint64_t pmcyc_perf_reread_(struct pmcyc_clock *c)
{
	uint64_t cycles = 0;

	/* A move between core types can hide every event from one pass. */
	for (int tries = 0; tries < 8; tries++) {
		if (pmcyc_perf_sync_(c) && pmcyc_perf_try_(c, &cycles))
			return cycles;
	}
	return PMCYC_NO_CYCLES_;
}

PMCYC_INLINE_ uint64_t pmcyc_perf_read_(struct pmcyc_clock *c)
{
	uint64_t cycles = 0;

	return pmcyc_perf_try_(c, &cycles) ? cycles : pmcyc_perf_reread_(c);
}

static inline uint64_t pmcyc_perf_read_syscall_(const struct pmcyc_clock *c)
{
	uint64_t sum = 0;

	if (!pmcyc_owned_(c) || !c->perf_events)
		return PMCYC_NO_CYCLES_;
	for (uint32_t i = 0; i < c->perf_events; i++) {
		uint64_t cycles = 0;

		/* A pinned event that found no counter reads as an empty file. */
		if (pmcyc_sys_(SYS_read, c->perf_fds[i], (long)&cycles, sizeof(cycles), 0, 0) <= 0)
			return PMCYC_NO_CYCLES_;
		sum += cycles;
	}
	return sum;
}

/* perf does not try a pinned event again until it is asked to. */
static inline void pmcyc_perf_revive_(const struct pmcyc_clock *c)
{
	for (uint32_t i = 0; i < c->perf_events; i++)
		pmcyc_sys_(SYS_ioctl, c->perf_fds[i], PMCYC_PERF_IOC_ENABLE_, 0, 0, 0);
}

/* The perf type of a core's PMU under the folder "devices", or -1 for any other entry. */
static inline long pmcyc_pmu_type_(int devices, const char *name)
{
	char text[16] = { 0 };
	int folder, file;

	if (strncmp(name, "armv8", 5) != 0 && strncmp(name, "armv9", 5) != 0)
		return -1;
	folder = pmcyc_open_file_(devices, name);
	file = pmcyc_open_file_(folder, "type");
	pmcyc_sys_(SYS_read, file, (long)text, sizeof(text) - 1, 0, 0);
	pmcyc_close_file_(file);
	pmcyc_close_file_(folder);
	return text[0] ? strtol(text, NULL, 10) : -1;
}

/* Fills in the perf type of each core type. Returns how many, or -errno. */
static inline int pmcyc_find_pmus_(uint32_t types[PMCYC_MAX_PMUS_])
{
	const int devices = pmcyc_open_file_(PMCYC_AT_FDCWD_, "/sys/bus/event_source/devices");
	char entries[1024];
	int count = 0;
	long size;

	if (devices < 0)
		return devices == -ENOENT ? -ENODEV : devices;
	while ((size = pmcyc_sys_(SYS_getdents64, devices, (long)entries, sizeof(entries), 0, 0)) >
	       0) {
		uint16_t length = 0;

		/* struct linux_dirent64 has its length at 16 and its name at 19. */
		for (long at = 0; at < size; at += length) {
			const long type = pmcyc_pmu_type_(devices, entries + at + 19);

			memcpy(&length, entries + at + 16, sizeof(length));
			if (type >= 0 && count++ < PMCYC_MAX_PMUS_)
				types[count - 1] = (uint32_t)type;
		}
	}
	pmcyc_close_file_(devices);
	if (count > PMCYC_MAX_PMUS_)
		return -E2BIG;
	return count ? count : -ENODEV;
}

/* Opens an event of this thread. Returns its descriptor, or -errno. */
static inline int pmcyc_perf_event_(struct pmcyc_perf_attr_ *attr, int leader)
{
	attr->size = sizeof(*attr);
	return (int)pmcyc_sys_(SYS_perf_event_open, (long)attr, 0, -1, leader,
			       PMCYC_PERF_FD_CLOEXEC_);
}

static inline void pmcyc_perf_close_(struct pmcyc_clock *c)
{
	for (uint32_t i = 0; i < c->perf_events; i++) {
		/* A child does not inherit the pages, and may have reused their place. */
		if (!pmcyc_forked_(c))
			pmcyc_unmap_(c->perf_pages[i]);
		pmcyc_close_file_(c->perf_fds[i]);
		c->perf_pages[i] = NULL;
	}
	if (c->perf_events)
		c->owner[PMCYC_OWNER_PERF_] = 0;
	c->perf_events = 0;
	c->stay_word = NULL;
}

/* Opens the events for c->source and c->counts. Returns 0 or -errno. */
static inline int pmcyc_perf_open_(struct pmcyc_clock *c)
{
	const int user_read = c->source == PMCYC_SOURCE_PERF;
	uint32_t types[PMCYC_MAX_PMUS_] = { 0 };
	const int pmus = pmcyc_find_pmus_(types);
	int err = pmus < 0 ? pmus : 0;

	for (int i = 0; i < pmus && !err; i++) {
		struct pmcyc_perf_attr_ attr = {
			types[i], 0, PMCYC_EVENT_CYCLES_, 0, 0, 0, 0, 0, 0
		};

		attr.flags = PMCYC_PERF_PINNED_;
		attr.flags |= c->counts & PMCYC_COUNTS_KERNEL ? 0 : PMCYC_PERF_USER_ONLY_;
		attr.config1 = user_read ? PMCYC_PERF_USER_READ_ : 0;
		c->perf_fds[i] = pmcyc_perf_event_(&attr, -1);
		if (c->perf_fds[i] < 0) {
			err = c->perf_fds[i];
			break;
		}
		c->perf_events++;
		c->perf_pages[i] =
			user_read ? (const struct pmcyc_perf_page_ *)pmcyc_map_(c->perf_fds[i]) :
				    NULL;
		if (user_read && !c->perf_pages[i])
			err = -ENOMEM;
	}
	if (err)
		pmcyc_perf_close_(c);
	return err;
}

#endif

#endif
