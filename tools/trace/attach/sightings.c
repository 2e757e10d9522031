// SPDX-License-Identifier: MIT
#include "sightings.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/now.h"
#include "system_calls.h"

#define COLLECT_NS (20 * NS_PER_MS)
#define COLLECT_PAUSE_US 200

/*
 * A thread that made one call with two first arguments within this time, as on two sockets, may
 * have yet another when the stop reaches it. For as long again, none of its sightings is trusted:
 * EINTR does less harm than a call with the wrong argument.
 */
#define MOVING_NS NS_PER_S

static ARRAY(struct sleeping_call) sightings;
static struct map by_thread;

/* How often the thread has gone to sleep or has been stopped. */
static uint64_t sleeps_of(pid_t thread)
{
	return status_number(thread, "voluntary_ctxt_switches", 10);
}

static const struct sleeping_call *sighting_of(pid_t thread)
{
	const uint32_t index = map_get(&by_thread, (uint64_t)thread, 0);

	return index ? &sightings.items[index - 1] : NULL;
}

static uint64_t last_move(const struct sleeping_call *before, const struct sleeping_call *call)
{
	if (!before)
		return 0;
	if (before->pc == call->pc && before->sp == call->sp &&
	    before->arguments[0] != call->arguments[0] &&
	    call->seen_at < before->seen_at + MOVING_NS)
		return call->seen_at;
	return before->moved_at;
}

/* The sleeps are counted before the call is read, so that a later call cannot have this count. */
static struct sleeping_call look_at(pid_t pid, pid_t thread)
{
	struct sleeping_call call = { .number = -1,
				      .sleeps =
					      sighted_on_a_socket(thread) ? sleeps_of(thread) : 0 };
	char line[256], *at;

	if (read_line(line, sizeof(line), "/proc/%d/task/%d/syscall", pid, thread) || *line < '0' ||
	    *line > '9')
		return call;
	call.seen_at = now_ns();
	call.number = strtol(line, &at, 10);
	for (size_t i = 0; i < 6; i++)
		call.arguments[i] = strtoull(at, &at, 16);
	call.sp = strtoull(at, &at, 16);
	call.pc = strtoull(at, &at, 16);
	if (!call_fails_at_a_stop(call.number))
		return call;
	call.moved_at = last_move(sighting_of(thread), &call);
	if (!map_get(&by_thread, (uint64_t)thread, 0)) {
		(void)APPEND(sightings);
		map_set(&by_thread, (uint64_t)thread, 0, sightings.count);
	}
	return sightings.items[map_get(&by_thread, (uint64_t)thread, 0) - 1] = call;
}

/*
 * Counting the sleeps of every thread would lengthen the pause. So a thread that turns out to be on
 * a socket is looked at again, this time with the count.
 */
struct sleeping_call sighting_take(pid_t pid, pid_t thread)
{
	const bool counts_sleeps = sighted_on_a_socket(thread);
	const struct sleeping_call call = look_at(pid, thread);

	return !counts_sleeps && sighted_on_a_socket(thread) ? look_at(pid, thread) : call;
}

void sightings_collect(pid_t pid)
{
	struct thread_ids threads = threads_of(pid);

	for (const uint64_t until = now_ns() + COLLECT_NS; threads.all.count && now_ns() < until;
	     usleep(COLLECT_PAUSE_US)) {
		size_t watched = 0;

		array_for_each(thread, threads.all) {
			if (sighting_take(pid, *thread).number < 0 || sighted_on_a_socket(*thread))
				threads.all.items[watched++] = *thread;
		}
		threads.all.count = watched;
	}
	free(threads.all.items);
}

bool sighted_on_a_socket(pid_t thread)
{
	return sighting_of(thread) && call_is_on_a_socket(sighting_of(thread)->number);
}

/* Finds the process's epoll descriptor, provided that it has exactly one, as many servers do. */
static bool find_only_epoll(pid_t pid, uint64_t *fd)
{
	char path[32];
	size_t count = 0;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	folder = opendir(path);
	for (const struct dirent *entry; folder && count < 2 && (entry = readdir(folder));) {
		char name[32] = "";

		if (readlinkat(dirfd(folder), entry->d_name, name, sizeof(name) - 1) > 0 &&
		    !strcmp(name, "anon_inode:[eventpoll]")) {
			*fd = strtoull(entry->d_name, NULL, 10);
			count++;
		}
	}
	if (folder)
		closedir(folder);
	return count == 1;
}

bool sighted_argument(pid_t pid, pid_t thread, const struct user_regs_struct *registers,
		      uint64_t stopped_at, uint64_t *argument)
{
	const struct sleeping_call *seen = sighting_of(thread);
	const long number = (long)registers->regs[8];

	if (!seen || seen->number != number || seen->sp != registers->sp ||
	    seen->pc != registers->pc ||
	    (seen->moved_at && stopped_at < seen->moved_at + MOVING_NS))
		return call_is_epoll_wait(number) && find_only_epoll(pid, argument);
	*argument = seen->arguments[0];
	if (!call_is_on_a_socket(number))
		return true;
	/*
	 * A thread that has slept again since the sighting may be on another socket, however little
	 * time has passed. Our own stop counts as one sleep.
	 */
	return !memcmp(seen->arguments + 1, registers->regs + 1, 5 * sizeof(uint64_t)) &&
	       sleeps_of(thread) == seen->sleeps + 1;
}
