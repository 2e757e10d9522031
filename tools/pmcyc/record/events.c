// SPDX-License-Identifier: MIT
#include "events.h"

#include "pmcyc/cli.h"
#include "pmcyc/show/times.h"

#define ALLOW_USER_READS "sudo sysctl kernel.perf_user_access=1, which needs ARM64 and Linux 5.17"

static void note_cost(const struct event_plan *plan)
{
	const bool for_kernels_events = plan->calls_for_software || plan->calls_for_usage;
	struct error said;

	if (!plan->calls_for_pmus && !for_kernels_events)
		return;
	set_error(
		&said,
		"reading these events takes system calls, which add %s to each call; that is left out of the call's figures. To make it cheap, %s%s%s",
		time_text(2 * plan->mark_ns).text,
		plan->calls_for_pmus ? "run " ALLOW_USER_READS : "",
		plan->calls_for_pmus && for_kernels_events ? ", and " : "",
		for_kernels_events ? "leave out page faults and the other software events" : "");
	note(said.text);
}

void events_plan(struct event_plan *plan, const struct record_request *request)
{
	struct catalog catalog;
	struct error error;

	if (!catalog_open(&catalog, request->event_list, note, &error) ||
	    !event_plan_make(plan, &request->events, &catalog, &error))
		fail("%s", error.text);
	catalog_close(&catalog);
	/*
	 * Events that are read by system calls need descriptors in each thread, and those of an
	 * idle thread could not be closed when we detach.
	 */
	if (!request->command && plan->calls_for_pmus)
		fail("with --pid, the PMU's events must be read in user space; run " ALLOW_USER_READS);
	if (!request->command && plan->calls_for_software)
		fail("with --pid, the only software events are page-faults, minor-faults, major-faults and context-switches, with no :u or :k");
	note_cost(plan);
}
