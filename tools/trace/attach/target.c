// SPDX-License-Identifier: MIT
#include "target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"

int target_open(struct target *target, pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	*target = (struct target){ .pid = pid, .memory = open(path, O_RDWR | O_CLOEXEC) };
	if (target->memory < 0)
		return -errno;
	return target_read_regions(target) ? 0 : -ESRCH;
}

static void forget_regions(struct target *target)
{
	array_for_each(region, target->regions)
		free(region->path);
	target->regions.count = 0;
}

void target_close(struct target *target)
{
	if (target->memory >= 0)
		close(target->memory);
	forget_regions(target);
	free(target->regions.items);
	*target = (struct target){ .memory = -1 };
}

/* A line is "FROM-TO PERMISSIONS OFFSET DEVICE INODE PATH". */
bool target_read_regions(struct target *target)
{
	FILE *maps = open_regular("/proc/%d/maps", target->pid);
	char line[PATH_MAX + 128], *at;

	forget_regions(target);
	while (maps && fgets(line, sizeof(line), maps)) {
		struct region *region = APPEND(target->regions);

		line[strcspn(line, "\n")] = '\0';
		region->from = strtoull(line, &at, 16);
		region->to = strtoull(at + 1, &at, 16);
		region->is_code = at[3] == 'x';
		region->is_shared = at[4] == 's';
		region->offset = strtoull(at + 5, &at, 16);
		region->device = strtoull(at, &at, 16) << 32;
		region->device |= strtoull(at + 1, &at, 16);
		region->inode = strtoull(at, &at, 10);
		region->path = copy_text(at + strspn(at, " "));
	}
	if (maps)
		fclose(maps);
	return target->regions.count;
}

static int holds_address(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct region *region = item;

	return (address >= region->to) - (address < region->from);
}

const struct region *region_at(const struct target *target, uint64_t address)
{
	return target->regions.count ?
		       bsearch(&address, target->regions.items, target->regions.count,
			       sizeof(struct region), holds_address) :
		       NULL;
}

const struct region *region_named(const struct target *target, const char *start)
{
	array_for_each(region, target->regions) {
		if (!strncmp(region->path, start, strlen(start)))
			return region;
	}
	return NULL;
}

bool target_read(const struct target *target, uint64_t address, void *data, size_t size)
{
	return pread(target->memory, data, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *data, size_t size)
{
	return pwrite(target->memory, data, size, (off_t)address) == (ssize_t)size;
}

static bool is_its_file(const struct region *region, const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_ino == region->inode;
}

/*
 * Prefer the plain path to one under /proc/PID, because a report can still open it after the
 * process has exited.
 */
void region_openable(const struct target *target, const struct region *region, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "/proc/%d/root%s", target->pid, region->path);
	if (is_same_file(path, region->path) ||
	    (access(path, R_OK) && is_its_file(region, region->path))) {
		snprintf(path, PATH_MAX, "%s", region->path);
	} else if (access(path, R_OK)) {
		snprintf(path, PATH_MAX, "/proc/%d/exe", target->pid);
		if (!is_its_file(region, path))
			snprintf(path, PATH_MAX, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
				 target->pid, region->from, region->to);
	}
}

uint64_t status_number(pid_t thread, const char *key, int base)
{
	FILE *file = open_regular("/proc/%d/status", thread);
	uint64_t value = 0;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key)) && !strncmp(line + strlen(key), ":\t", 2))
			value = strtoull(strrchr(line, '\t'), NULL, base);
	}
	if (file)
		fclose(file);
	return value;
}

char thread_state(pid_t thread)
{
	char line[256];
	const char *name_end =
		read_line(line, sizeof(line), "/proc/%d/task/%d/stat", thread, thread) ?
			NULL :
			strrchr(line, ')');

	return name_end && name_end[1] ? name_end[2] :
					 0; /* NOLINT(bugprone-narrowing-conversions) */
}

struct thread_ids threads_of(pid_t pid)
{
	struct thread_ids threads = { 0 };
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (*entry->d_name != '.')
			*APPEND(threads.all) = (pid_t)strtol(entry->d_name, NULL, 10);
	}
	if (folder)
		closedir(folder);
	return threads;
}
