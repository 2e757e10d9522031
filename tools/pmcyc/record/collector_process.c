// SPDX-License-Identifier: MIT
#include "collector_process.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "functions.h"
#include "lib/base/now.h"
#include "pmcyc/cli.h"
#include "running.h"
#include "trace/report/chunks.h"

#define PULSE_MS 200

static void say(void *unused, const char *line)
{
	(void)unused;
	note(line);
}

/* Prints a summary of the recording. Returns true if no marks were lost. */
static bool conclude(const struct collector *collector, const struct record_request *request)
{
	const struct trace_header *header = &collector->sink.header;
	const bool whole = !header->lost && !collector->sink.error;
	struct error said;

	if (!whole)
		set_error(&said, "%s is incomplete: %" PRIu64 " marks were lost: %s",
			  request->output ?: "the count", header->lost, why_lost(header->error));
	else if (collector->streams.marked && !request->output)
		return true;
	else if (collector->streams.marked)
		set_error(&said, "recorded %.0f KiB with the source %s; see pmcyc report %s",
			  (double)header->end / 1024,
			  pmcyc_name_of((enum pmcyc_source)header->source), request->output);
	else if (collector->gaps.count)
		set_error(&said, "nothing was recorded");
	else if (collector->was_loaded && request->patches)
		set_error(&said, "nothing was recorded: no patched function was called");
	else
		set_error(&said, "nothing was recorded: %s", why_no_marks(collector->was_loaded));
	note(said.text);
	return whole;
}

static bool is_over(const struct record_request *request)
{
	return !request->command &&
	       (running_have_ended() || (request->view_has_failed && request->view_has_failed()));
}

static enum ending wait_for_the_end(struct collector *collector,
				    const struct record_request *request, int socket)
{
	const uint64_t until = request->duration_ns ? now_ns() + request->duration_ns : UINT64_MAX;
	struct pollfd from_record = { socket, POLLIN, 0 };
	uint8_t ending = ENDING_KILLED;

	for (uint64_t now; (now = now_ns()) < until && !is_over(request);
	     collector_pulse(collector)) {
		if (poll(&from_record, 1, (int)MIN((until - now) / NS_PER_MS + 1, PULSE_MS)) > 0)
			return read(socket, &ending, 1) == 1 ? (enum ending)ending : ENDING_KILLED;
	}
	return ENDING_STOPPED;
}

static uint64_t after_round(void *context, struct collector *collector, bool last)
{
	const struct record_request *request = context;

	if (!request->command)
		running_look(collector, last);
	return request->view ? request->view(collector, last) : UINT64_MAX;
}

static bool collect(int socket, const struct record_request *request, struct trace_files *files,
		    struct recording recording)
{
	static struct collector collector;
	bool matched, detached = true;
	struct error error;
	enum ending ending;
	int err;

	recording.filter = *request->filter.text || request->view ? &request->filter : NULL;
	recording.patcher =
		request->patches ? functions_patcher(recording.channel, &collector.gaps) : NULL;
	recording.after_round = after_round;
	recording.context = (void *)request;
	err = collector_prepare(&collector, &recording);
	if (!err && !request->command)
		running_attach(&collector);
	err = err ?: collector_start(&collector);
	if (err)
		fail("cannot record into %s: %s", request->output ?: "memory", strerror(-err));
	send(socket, "", 1, 0);

	ending = wait_for_the_end(&collector, request, socket);
	if (!request->command)
		detached = running_detach();
	while (!collector_end(&collector, ending, 100 * NS_PER_MS)) {
		if (isatty(STDERR_FILENO))
			show_progress("Writing the trace: %.1f MiB of marks are left",
				      (double)(inbox_backlog(recording.channel) * BLOCK_BYTES) /
					      (1 << 20));
	}
	clear_progress();
	inbox_close(recording.channel);
	if (files && !files_finish(files, &error)) {
		note(error.text);
		return false;
	}
	if (ending == ENDING_KILLED)
		return false;
	gaps_summarise(&collector.gaps, say, NULL);
	matched = !request->patches || !collector.was_loaded || functions_conclude();
	return conclude(&collector, request) && matched && detached &&
	       !(request->view_has_failed && request->view_has_failed());
}

bool collector_process_start(struct collector_process *process,
			     const struct record_request *request, struct trace_files *files,
			     struct recording recording)
{
	struct error error;
	int sockets[2];
	sigset_t all;
	char ready;

	process->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) ? -1 : fork();
	if (process->pid < 0) {
		set_error(&error, "cannot start a process: %s", strerror(errno));
		note(error.text);
		return false;
	}
	process->socket = sockets[!process->pid];
	close(sockets[!!process->pid]);
	if (process->pid)
		return read(process->socket, &ready, 1) == 1;

	/*
	 * Block all signals. That includes SIGXFSZ and SIGPIPE, so a file that is too large or a
	 * closed pipe gives an ordinary error.
	 */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, COLLECTOR_NAME);
	send(process->socket, &(char){ collect(process->socket, request, files, recording) }, 1, 0);
	exit(EXIT_SUCCESS);
}

bool collector_process_end(const struct collector_process *process, enum ending ending)
{
	char good = false;

	send(process->socket, &(uint8_t){ (uint8_t)ending }, 1, MSG_NOSIGNAL);
	if (read(process->socket, &good, 1) != 1)
		note("the process that writes the trace has died, so the trace lacks the later marks");
	waitpid(process->pid, NULL, 0);
	return good;
}

void collector_process_kill(const struct collector_process *process)
{
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
}
