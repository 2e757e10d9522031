/* SPDX-License-Identifier: MIT */
/* Private: perf's interface, without kernel headers, and the PMUs that it offers. */
#ifndef PMCYC_PMU_H
#define PMCYC_PMU_H

#include <stdlib.h>
#include <string.h>

#include "clock.h"

#define PMCYC_PMU_FOLDER_ "/sys/bus/event_source/devices"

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
	volatile uint64_t offset, enabled, running, capabilities;
	volatile uint16_t width, time_shift;
	volatile uint32_t time_mult;
	volatile uint64_t time_offset, time_zero, size, time_cycles, time_mask;
};

enum {
	PMCYC_PERF_PINNED_ = 1 << 2,
	PMCYC_PERF_USER_ONLY_ = 1 << 5 | 1 << 6, /* exclude_kernel, exclude_hv */
	PMCYC_PERF_KERNEL_ONLY_ = 1 << 4 | 1 << 6, /* exclude_user, exclude_hv */
	PMCYC_PERF_WITH_TIMES_ = 3, /* in read_format: enabled and running */
	PMCYC_PERF_HAS_TIME_ = 1 << 3 | 1 << 5, /* cap_user_time, cap_user_time_short */
	PMCYC_PERF_USER_READ_ = 1 << 1, /* in config1 */
	PMCYC_PERF_FD_CLOEXEC_ = 1 << 3,
	PMCYC_PERF_IOC_ENABLE_ = 0x2400,
	PMCYC_EVENT_INSTRUCTIONS_ = 0x08,
	PMCYC_EVENT_CYCLES_ = 0x11
};

/* Opens an event of this thread. Returns its descriptor, or -errno. */
static inline int pmcyc_perf_event_(struct pmcyc_perf_attr_ *attr, int leader)
{
	attr->size = sizeof(*attr);
	return (int)pmcyc_sys_(SYS_perf_event_open, (long)attr, 0, -1, leader,
			       PMCYC_PERF_FD_CLOEXEC_);
}

/* There is one for each core type. */
struct pmcyc_pmu_ {
	uint32_t type;
	char name[44];
};

/* The number in a PMU's file, after any "=", or -1. */
static inline long pmcyc_pmu_number_(const char *pmu, const char *folder, const char *file)
{
	const char *const parts[] = { PMCYC_PMU_FOLDER_, pmu, folder, file };
	int fd = PMCYC_AT_FDCWD_;
	char text[32] = { 0 };

	for (int i = 0; i < 4; i++) {
		const int next = pmcyc_open_file_(fd, parts[i]);

		if (i)
			pmcyc_close_file_(fd);
		if (next < 0)
			return -1;
		fd = next;
	}
	pmcyc_sys_(SYS_read, fd, (long)text, sizeof(text) - 1, 0, 0);
	pmcyc_close_file_(fd);
	return text[0] ? strtol(strchr(text, '=') ? strchr(text, '=') + 1 : text, NULL, 0) : -1;
}

/* Adds this entry of the PMUs' folder if it is a core's. Returns the new count. */
static inline int pmcyc_add_pmu_(struct pmcyc_pmu_ *pmus, int count, const char *name)
{
	long type;

	if ((strncmp(name, "armv8", 5) != 0 && strncmp(name, "armv9", 5) != 0) ||
	    strlen(name) >= sizeof(pmus->name))
		return count;
	type = pmcyc_pmu_number_(name, ".", "type");
	if (type >= 0 && count < PMCYC_MAX_PMUS_) {
		pmus[count].type = (uint32_t)type;
		memcpy(pmus[count].name, name, strlen(name) + 1);
	}
	return count + (type >= 0);
}

/* Returns how many there are, or -errno. */
static inline int pmcyc_find_pmus_(struct pmcyc_pmu_ pmus[PMCYC_MAX_PMUS_])
{
	const int devices = pmcyc_open_file_(PMCYC_AT_FDCWD_, PMCYC_PMU_FOLDER_);
	char entries[1024] = { 0 };
	int count = 0;
	long size;

	memset(pmus, 0, PMCYC_MAX_PMUS_ * sizeof(*pmus));
	if (devices < 0)
		return devices == -ENOENT ? -ENODEV : devices;
	while ((size = pmcyc_sys_(SYS_getdents64, devices, (long)entries, sizeof(entries), 0, 0)) >
	       0) {
		uint16_t length = 0;

		/* struct linux_dirent64 has its length at 16 and its name at 19. */
		for (long at = 0; at < size; at += length) {
			memcpy(&length, entries + at + 16, sizeof(length));
			count = pmcyc_add_pmu_(pmus, count, entries + at + 19);
		}
	}
	pmcyc_close_file_(devices);
	if (count > PMCYC_MAX_PMUS_)
		return -E2BIG;
	return count ? count : -ENODEV;
}

#if PMCYC_HAVE_COUNTER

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

#endif

#endif
