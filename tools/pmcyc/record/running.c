// SPDX-License-Identifier: MIT
#include "running.h"

#include <pmcyc.h>
#include <unistd.h>

#include "functions.h"
#include "lib/base/file.h"
#include "pmcyc/cli.h"
#include "pmcyc/show/times.h"

extern const char recorder_start[] __attribute__((weak)), recorder_end[] __attribute__((weak));

const struct preload recorder_library = { "libpmcyc-record.so", recorder_start, recorder_end };

#if PMCYC_HAVE_COUNTER && !defined(WITHOUT_REPORT)

#include "trace/attach/attach.h"
#include "trace/patch/planner.h"

static struct attachment attachment;

/* Takes only the first word of the process's command line, because an argument may be a secret. */
static char **command_of(pid_t pid)
{
	static char text[NAME_MAX_BYTES], *words[] = { text, NULL };
	char name[NAME_MAX];

	read_line(name, sizeof(name), "/proc/%d/cmdline", pid);
	snprintf(text, sizeof(text), "%s (process %d)", name, pid);
	return words;
}

char **running_survey(const struct record_request *request)
{
	struct error error;

	attachment.planner = functions_planner();
	attachment.planner->attaches = true;
	array_for_each(pid, request->pids) {
		*APPEND(attachment.pids) = *pid;
		if (*pid == getpid())
			fail("cannot attach to process %d: that is this pmcyc", *pid);
		if (!attach_survey(&attachment, *pid, &error))
			fail("cannot attach to process %d: %s", *pid, error.text);
	}
	functions_check_running(request->list);
	return command_of(request->pids.items[0]);
}

struct channel *running_make_channel(const struct pmcyc_clock *clock, bool opens_events)
{
	struct channel *channel;
	struct error error;

	attachment.uses_perf = opens_events || pmcyc_source_of(clock) == PMCYC_SOURCE_PERF;
	array_for_each(pid, attachment.pids) {
		if (!attach_is_allowed(&attachment, *pid, &error))
			fail("cannot attach to process %d: %s", *pid, error.text);
	}
	channel = attach_create_channel(&attachment, clock, &error);
	if (!channel)
		fail("%s", error.text);
	return channel;
}

static void note_hold_up(const char *done, const struct hold_up *hold_up)
{
	struct error said;

	set_error(&said, "%s; all threads were paused for %s%s%s", done,
		  time_text((double)hold_up->pause_ns).text,
		  hold_up->borrowed_ns ? ", and one thread ran pmcyc's code for " : "",
		  hold_up->borrowed_ns ? time_text((double)hold_up->borrowed_ns).text : "");
	note(said.text);
}

void running_attach(struct collector *collector)
{
	struct hold_up hold_up = { 0 };
	struct error error, unused;

	if (!attach_begin(&attachment, &recorder_library, collector, &hold_up, &error)) {
		attach_end(&attachment, &hold_up, &unused);
		fail("cannot attach to %s", error.text);
	}
	note_hold_up("attached", &hold_up);
}

void running_look(struct collector *collector, bool last)
{
	attach_look(&attachment, collector, last);
}

bool running_have_ended(void)
{
	return __atomic_load_n(&attachment.all_have_ended, __ATOMIC_RELAXED);
}

bool running_detach(void)
{
	struct hold_up hold_up = { 0 };
	struct error error, said;
	const bool done = attach_end(&attachment, &hold_up, &error);

	if (done && hold_up.pause_ns) {
		note_hold_up("detached", &hold_up);
		return true;
	}
	if (done)
		set_error(
			&said,
			"there is nothing to detach from: the program has ended, or has run another with exec");
	else
		set_error(&said, "cannot detach from %.900s; attach again to clean up", error.text);
	note(said.text);
	return done;
}

#else

char **running_survey(const struct record_request *request)
{
	(void)request;
	fail("--pid patches ARM64 code, and needs a pmcyc that was built for ARM64 with libdw; here, use a uprobe");
}

struct channel *running_make_channel(const struct pmcyc_clock *clock, bool opens_events)
{
	(void)clock;
	(void)opens_events;
	return NULL;
}

void running_attach(struct collector *collector)
{
	(void)collector;
}

void running_look(struct collector *collector, bool last)
{
	(void)collector;
	(void)last;
}

bool running_have_ended(void)
{
	return true;
}

bool running_detach(void)
{
	return true;
}

#endif
