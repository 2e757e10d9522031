/* SPDX-License-Identifier: MIT */
/* Finding the cores' PMUs in sysfs. */
#ifndef PMCYC_IMPL_PMU_LIST_H
#define PMCYC_IMPL_PMU_LIST_H

#include <stdlib.h>
#include <string.h>

#include "../types/clock.h"
#include "system.h"

#define PMCYC_PMU_FOLDER_ "/sys/bus/event_source/devices"

/* In the kernel's struct linux_dirent64. */
#define PMCYC_DIRENT_LENGTH_AT_ 16
#define PMCYC_DIRENT_NAME_AT_ 19

/* Reads the number in one of a PMU's sysfs files, skipping up to any "=". Returns -1 on failure. */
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

/*
 * Apple's cores have their own kind of PMU, with different event codes and no register that user
 * space may read.
 */
static inline int pmcyc_is_apples_(const char *pmu)
{
	return !strncmp(pmu, "apple_", 6) && strstr(pmu, "_pmu");
}

/* Adds this directory entry to the list if it is a core's PMU. Returns the new count. */
static inline int pmcyc_add_pmu_(struct pmcyc_pmu *pmus, int count, const char *name)
{
	long type;

	if ((strncmp(name, "armv8", 5) != 0 && strncmp(name, "armv9", 5) != 0 &&
	     !pmcyc_is_apples_(name)) ||
	    strlen(name) >= sizeof(pmus->name))
		return count;
	type = pmcyc_pmu_number_(name, ".", "type");
	if (type >= 0 && count < PMCYC_MAX_PMUS) {
		pmus[count].type = (uint32_t)type;
		memcpy(pmus[count].name, name, strlen(name) + 1);
	}
	return count + (type >= 0);
}

/* Lists the cores' PMUs. Returns how many there are, or -errno. */
static inline int pmcyc_list_pmus_(struct pmcyc_pmu pmus[PMCYC_MAX_PMUS])
{
	const int devices = pmcyc_open_file_(PMCYC_AT_FDCWD_, PMCYC_PMU_FOLDER_);
	char entries[1024] = { 0 };
	int count = 0;
	long size;

	memset(pmus, 0, PMCYC_MAX_PMUS * sizeof(*pmus));
	if (devices < 0)
		return devices == -ENOENT ? -ENODEV : devices;
	while ((size = pmcyc_sys_(SYS_getdents64, devices, (long)entries, sizeof(entries), 0, 0)) >
	       0) {
		uint16_t length = 0;

		for (long at = 0; at < size; at += length) {
			memcpy(&length, entries + at + PMCYC_DIRENT_LENGTH_AT_, sizeof(length));
			count = pmcyc_add_pmu_(pmus, count, entries + at + PMCYC_DIRENT_NAME_AT_);
		}
	}
	pmcyc_close_file_(devices);
	if (count > PMCYC_MAX_PMUS)
		return -E2BIG;
	return count ? count : -ENODEV;
}

#endif
