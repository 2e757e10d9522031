// SPDX-License-Identifier: MIT
#include "descendants.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file.h"

/*
 * Fills in a process from /proc/PID/status, and returns whether it is alive. A zombie counts as
 * alive only if other threads of its process are still running.
 */
static bool read_status(struct descendant *process)
{
	FILE *file = open_regular("/proc/%d/status", process->pid);
	bool lives = false;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		const char *value = line + strcspn(line, "\t");

		if (!strncmp(line, "Name:\t", 6))
			snprintf(process->name, sizeof(process->name), "%.*s",
				 (int)strcspn(value + 1, "\n"), value + 1);
		lives |= (!strncmp(line, "State:\t", 7) && value[1] != 'Z') ||
			 (!strncmp(line, "Threads:", 8) && strtol(value, NULL, 10) > 1);
		if (!strncmp(line, "Pid:\t", 5) || !strncmp(line, "NSpid:\t", 7))
			process->inner_pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
		if (!strncmp(line, "PPid:", 5))
			process->parent = (pid_t)strtol(value, NULL, 10);
		if (!strncmp(line, "VmExe:", 6) || !strncmp(line, "VmLib:", 6))
			process->code_kib += strtoull(value, NULL, 10);
	}
	if (file)
		fclose(file);
	return lives;
}

static int by_pid(const void *a, const void *b)
{
	return ((const struct descendant *)a)->pid - ((const struct descendant *)b)->pid;
}

const struct descendant *descendants_get(const struct descendants *list, pid_t pid)
{
	const struct descendant key = { .pid = pid };

	return list && list->all.count ?
		       bsearch(&key, list->all.items, list->all.count, sizeof(key), by_pid) :
		       NULL;
}

static bool descends(const struct descendants *everyone, const struct descendants *strangers,
		     const struct descendant *process, pid_t root)
{
	/*
	 * If process IDs were reused while /proc was being listed, the chain of parents could form
	 * a cycle. The limit on the steps ends the loop in that case.
	 */
	for (size_t steps = 0; process && steps < everyone->all.count; steps++) {
		if (process->pid == getpid() || descendants_get(strangers, process->pid))
			return false;
		if (process->parent == root)
			return true;
		process = descendants_get(everyone, process->parent);
	}
	return false;
}

static void add(struct descendants *list, const struct descendant *process)
{
	struct descendant *place = list ? TRY_APPEND(list->all) : NULL;

	if (place)
		*place = *process;
}

/*
 * Lists the processes in /proc, sorted by ID. A stranger gets only its ID, because its status file
 * is not read. With "ids_only", the same applies to every process.
 */
static struct descendants list_processes(const struct descendants *strangers, bool ids_only)
{
	struct descendants everyone = { 0 };
	DIR *folder = opendir("/proc");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct descendant process = { .pid = (pid_t)strtol(entry->d_name, NULL, 10) };

		if (process.pid > 0 &&
		    (ids_only || descendants_get(strangers, process.pid) || read_status(&process)))
			add(&everyone, &process);
	}
	if (folder)
		closedir(folder);
	if (everyone.all.count)
		qsort(everyone.all.items, everyone.all.count, sizeof(struct descendant), by_pid);
	return everyone;
}

struct descendants descendants_everyone(void)
{
	return list_processes(NULL, false);
}

struct descendants descendants_find(pid_t root, const struct descendants *strangers,
				    struct descendants *others)
{
	const struct descendants everyone = list_processes(strangers, !root);
	struct descendants found = { 0 };

	array_for_each(process, everyone.all)
		add(root && descends(&everyone, strangers, process, root) ? &found : others,
		    process);
	free(everyone.all.items);
	return found;
}
