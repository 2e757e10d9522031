// SPDX-License-Identifier: MIT
#include "family.h"

#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/launch.h"
#include "lib/base/now.h"
#include "pmcyc/cli.h"

/*
 * Processes that the command leaves running get this long to exit, before we report them or stop
 * waiting for them.
 */
#define GRACE_NS (300 * NS_PER_MS)

struct descendants find_strangers(void)
{
	siginfo_t unused;

	if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT))
		return (struct descendants){ 0 };
	return descendants_find(getpid(), NULL, NULL);
}

static void note_a_signal(const struct launch_event *event)
{
	struct error said;

	if (!event->ended || !WIFSIGNALED(event->status))
		return;
	set_error(&said, "%s (process %d) was killed by signal %d: %s", event->name, event->ended,
		  WTERMSIG(event->status), strsignal(WTERMSIG(event->status)));
	note(said.text);
}

/* Returns how many processes the command has left running, and stores the first in "first". */
static size_t find_daemons(pid_t collector, const struct descendants *strangers,
			   struct descendant *first)
{
	const struct descendants left = descendants_find(getpid(), strangers, NULL);
	size_t count = 0;

	array_for_each(process, left.all) {
		if (process->pid != collector && !count++)
			*first = *process;
	}
	free(left.all.items);
	return count;
}

static void note_daemons(const struct descendant *first, size_t count)
{
	char others[64] = "";
	struct error said;

	if (count > 1)
		snprintf(others, sizeof(others), " and %zu more", count - 1);
	set_error(
		&said,
		"the command has ended; waiting for %s (process %d)%s, which it left running. Ctrl-C ends the recording, and leaves them running",
		first->name, first->pid, others);
	note(said.text);
}

int wait_for_family(pid_t command, pid_t collector, const struct descendants *strangers,
		    enum ending *ending)
{
	uint64_t grace_until = UINT64_MAX;
	bool stopping = false, told = false;
	struct descendant first;
	int status = 0;

	for (;;) {
		const struct launch_event event =
			launch_next_event(command, told ? UINT64_MAX : grace_until);
		size_t count;

		note_a_signal(&event);
		stopping |= event.asked_to_stop;
		if (command && event.ended == command) {
			status = launch_exit_status(event.status);
			grace_until = now_ns() + GRACE_NS;
			command = 0;
		}
		if (command || event.more_have_ended)
			continue;
		/*
		 * One scan can miss a daemon that is just forking again, so an empty scan is
		 * repeated.
		 */
		count = find_daemons(collector, strangers, &first) ?:
				find_daemons(collector, strangers, &first);
		*ending = count ? ENDING_STOPPED : ENDING_ALL_EXITED;
		if (!count || (stopping && now_ns() >= grace_until))
			return status;
		if (!told && now_ns() >= grace_until) {
			note_daemons(&first, count);
			told = true;
		}
	}
}

void wait_for_collector(pid_t collector)
{
	struct launch_event event = { 0 };

	while (!event.asked_to_stop && event.ended != collector)
		event = launch_next_event(0, UINT64_MAX);
}
