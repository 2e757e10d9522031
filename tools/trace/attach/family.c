// SPDX-License-Identifier: MIT
#include "family.h"

#include <stdio.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/now.h"
#include "loaded.h"

#define LOOK_NS NS_PER_S

static bool is_named(const struct attachment *attachment, pid_t pid)
{
	array_for_each(named, attachment->pids) {
		if (*named == pid)
			return true;
	}
	return false;
}

static bool descends(const struct attachment *attachment, const struct descendants *everyone,
		     const struct descendant *process)
{
	/* PIDs that were reused during the listing could form a cycle, so the steps are limited. */
	for (size_t steps = 0; process && steps < everyone->all.count; steps++) {
		if (is_named(attachment, process->pid))
			return true;
		process = descendants_get(everyone, process->parent);
	}
	return false;
}

static uint64_t program_of(pid_t pid)
{
	char path[32];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return stat(path, &status) ? 0 : status.st_ino;
}

static bool runs_a_named_program(const struct attachment *attachment, pid_t pid)
{
	return map_get(&attachment->programs, program_of(pid), 0);
}

void family_note_program(struct attachment *attachment, pid_t pid)
{
	if (program_of(pid))
		map_set(&attachment->programs, program_of(pid), 0, 1);
}

struct descendants family_find(const struct attachment *attachment)
{
	const struct descendants everyone = descendants_everyone();
	struct descendants family = { 0 };

	array_for_each(process, everyone.all) {
		struct descendant member = *process;

		/*
		 * In the result, a parent of 0 means that the process does not descend from any
		 * that --pid names.
		 */
		member.parent = descends(attachment, &everyone, process) ? member.parent ?: 1 : 0;
		if (member.parent || runs_a_named_program(attachment, member.pid))
			*APPEND(family.all) = member;
	}
	free(everyone.all.items);
	return family;
}

bool is_recorded(const struct attachment *attachment, const struct target *target)
{
	const struct region *channel = region_named(target, "/memfd:" CHANNEL_NAME);

	return channel && channel->inode == attachment->channel_inode;
}

bool has_live_channel(const struct target *target)
{
	const struct region *channel = region_named(target, "/memfd:" CHANNEL_NAME);
	uint32_t ended = 1, collector = 0;
	char name[32];

	if (!channel)
		return false;
	target_read(target, channel->from + offsetof(struct channel, ended), &ended, sizeof(ended));
	target_read(target, channel->from + offsetof(struct channel, collector), &collector,
		    sizeof(collector));
	return !ended && thread_state((pid_t)collector) != 'Z' &&
	       !read_line(name, sizeof(name), "/proc/%u/comm", collector) &&
	       !strcmp(name, COLLECTOR_NAME);
}

static void name_later_files(struct attachment *attachment, const struct target *target)
{
	struct loaded_files files;

	loaded_files_find(&files, target, attachment->planner);
	array_for_each(file, files.all)
		planner_refuse_unloaded(attachment->planner, file->planned, REFUSAL_LOADED_LATER);
	free(files.all.items);
}

static bool look_at(struct attachment *attachment, const struct descendant *process,
		    struct gaps *gaps)
{
	struct target target;
	const bool lives = !target_open(&target, process->pid),
		   recorded = lives && is_recorded(attachment, &target);

	if (recorded)
		name_later_files(attachment, &target);
	else if (lives && process->parent && attachment->looked_at)
		gaps_add(
			gaps, GAP_PROCESS,
			"it was started with exec after pmcyc had attached, and only forks are followed; attach to it with --pid",
			"%s", process->name);
	else if (lives && process->parent && runs_a_named_program(attachment, process->pid))
		gaps_add(gaps, GAP_PROCESS,
			 "it is a child that was already running; add its ID to --pid",
			 "%s (process %d)", process->name, process->pid);
	target_close(&target);
	return recorded;
}

/*
 * A process's mappings are read again only if the size of its code has changed. The old and the new
 * list of processes are both sorted by PID.
 */
void attach_look(struct attachment *attachment, struct collector *collector, bool last)
{
	__typeof__(attachment->relatives) before = attachment->relatives;
	struct map inner_pids = { 0 };
	struct descendants family;
	size_t old = 0;

	if (!last && attachment->looked_at && now_ns() < attachment->looked_at + LOOK_NS)
		return;
	family = family_find(attachment);
	memset(&attachment->relatives, 0, sizeof(attachment->relatives));
	array_for_each(process, family.all) {
		struct relative *relative = APPEND(attachment->relatives);

		while (old < before.count && before.items[old].pid < process->pid)
			old++;
		if (old < before.count && before.items[old].pid == process->pid &&
		    before.items[old].code_kib == process->code_kib)
			*relative = before.items[old];
		else
			*relative =
				(struct relative){ process->pid, process->code_kib,
						   look_at(attachment, process, &collector->gaps) };
		if (relative->is_recorded)
			map_set(&inner_pids, (uint64_t)process->inner_pid, 0, 1);
	}
	streams_find_absent(&collector->streams, &inner_pids);
	__atomic_store_n(&attachment->all_have_ended, !inner_pids.count, __ATOMIC_RELAXED);
	attachment->looked_at = now_ns();
	free(inner_pids.slots);
	free(family.all.items);
	free(before.items);
}
