// SPDX-License-Identifier: MIT
#include "request.h"

#include <fcntl.h>
#include <pmcyc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector_process.h"
#include "events.h"
#include "family.h"
#include "functions.h"
#include "lib/base/units.h"
#include "lib/machine/cost.h"
#include "lib/machine/direct_clock.h"
#include "lib/status/advice.h"
#include "pmcyc/cli.h"
#include "running.h"

void request_add_pids(struct record_request *request, const char *list)
{
	char *copy = copy_text(list), *rest = copy;
	bool any = false;

	for (const char *word; (word = strsep(&rest, ", \t\n"));) {
		bool is_new = *word;
		uint64_t pid = 0;

		if (*word)
			check_value("pid", word,
				    parse_count(word, &pid) ?:
					    pid > INT32_MAX ? "it is too large" :
							      NULL);
		any |= is_new;
		array_for_each(known, request->pids)
			is_new &= *known != (pid_t)pid;
		if (is_new)
			*APPEND(request->pids) = (pid_t)pid;
	}
	if (!any)
		usage_error(
			"--pid is empty; if it came from pidof or pgrep, that found no process");
	free(copy);
}

/* Sets the environment so that every program from now on records into the channel. */
static bool preload_recorder(const char *channel_name, struct error *error)
{
	char path[PATH_MAX];

	if (!launch_preload(&recorder_library, path, error))
		return false;
	return (!setenv(CHANNEL_VARIABLE, channel_name, 1) &&
		!setenv(sizeof(void *) == 8 ? "INTEL_LIBITTNOTIFY64" : "INTEL_LIBITTNOTIFY32", path,
			1)) ||
	       set_error(error, "out of memory");
}

/*
 * Opens a clock with the recording's source. While the clock is open, the kernel module stays
 * loaded and enabled.
 */
static void open_clock(struct pmcyc_clock *clock, bool attaches)
{
	/*
	 * Avoid perf-syscall when attaching. It needs descriptors in each thread, and those of an
	 * idle thread could not be closed when we detach.
	 */
	const int err = attaches ? open_without_system_calls(clock) : pmcyc_open(clock, 0);

	if (!err && attaches && pmcyc_source_of(clock) == PMCYC_SOURCE_PERF_SYSCALL)
		usage_error(
			"--pid cannot use the source perf-syscall; load the module, or set PMCYC_SOURCE=timer");
	if (err)
		fail("the source %s is not available: %s", pmcyc_source_name(clock),
		     source_fix(pmcyc_source_of(clock), err));
}

/*
 * Runs the command, and waits for the recording to end. Returns the exit status. "files" is null if
 * no trace is written.
 */
static int follow_command(const struct record_request *request, struct trace_files *files,
			  const struct collector_process *collector,
			  const struct descendants *strangers)
{
	struct error error;
	enum ending ending;
	pid_t child;
	int status;

	/*
	 * As a subreaper, we adopt a daemon when its parent exits, and so can wait for the daemon.
	 */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child = launch(request->command);
	if (child < 0) {
		collector_process_kill(collector);
		if (files)
			files_undo(files);
		set_error(&error, "cannot run %s: %s", request->command[0], strerror(-child));
		note(error.text);
		return child == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	if (files)
		files_keep_old(files);
	status = wait_for_family(child, collector->pid, strangers, &ending);
	return collector_process_end(collector, ending) || status ? status : EXIT_FAILURE;
}

static struct channel *make_channel(const struct record_request *request,
				    const struct pmcyc_clock *clock, bool opens_events)
{
	struct channel *channel;
	struct error error;
	char name[32];

	if (!request->command)
		return running_make_channel(clock, opens_events);
	channel = inbox_create(clock, name, sizeof(name), &error);
	if (!channel || (!launch_word_size(request->command[0]) && !preload_recorder(name, &error)))
		fail("%s", error.text);
	return channel;
}

int record_run(const struct record_request *request)
{
	static struct trace_files trace;
	static struct descendants strangers;
	static struct event_plan events;
	struct trace_files *files = request->output ? &trace : NULL;
	struct recording recording = { .root = request->command ? getpid() : 0,
				       .command = request->command };
	struct collector_process collector;
	struct pmcyc_clock clock;
	struct error error;
	int status;

	if (request->command && request->pids.count)
		usage_error(
			"give --pid or a command, and not both; '%.100s' was taken for a command",
			request->command[0]);
	check_source_variable();
	if (!request->command)
		recording.command = running_survey(request);
	else if (request->patches)
		functions_check(request->command[0], request->list);
	strangers = find_strangers();
	open_clock(&clock, !request->command);
	if (request->events.count)
		events_plan(&events, request);
	recording.header = trace_header_for(&clock, cost_ns(COST_TIMER), events.tap.count);
	recording.channel = make_channel(request, &clock, events.tap.group_count);
	recording.channel->events = events.tap;
	recording.counted = &events.note;
	if (files && !files_create(files, request->output, &recording.header, &error))
		fail("%s", error.text);
	recording.fd = files ? files->working_fd : open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (!request->command)
		launch_hold_signals();
	if (!collector_process_start(&collector, request, files, recording)) {
		if (files)
			files_undo(files);
		return EXIT_FAILURE;
	}
	if (request->command) {
		status = follow_command(request, files, &collector, &strangers);
	} else {
		if (files)
			files_keep_old(files);
		wait_for_collector(collector.pid);
		status = collector_process_end(&collector, ENDING_STOPPED) ? EXIT_SUCCESS :
									     EXIT_FAILURE;
	}
	pmcyc_close(&clock);
	return status;
}
