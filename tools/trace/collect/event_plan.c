// SPDX-License-Identifier: MIT
#include "event_plan.h"

#include <linux/perf_event.h>
#include <pmcyc.h>
#include <stdio.h>

#include "lib/base/file.h"
#include "lib/base/now.h"

#define TRIAL_MARKS 21

struct planner {
	struct event_plan *plan;
	struct catalog *catalog;
	struct error *error;
	/* One group for each PMU, and then one group for the software events. */
	struct pmcyc_tap_events_plan_ all;
	uint32_t pmu_count;
	bool reads_directly;
	int32_t codes[MOST_EVENTS];
	unsigned int only[MOST_EVENTS];
};

/*
 * Opens and reads the events. If "mark_ns" is not null, it gets the median time of one mark's
 * reads. Returns 0, -errno, or -EBUSY if the events open but do not count.
 */
static int try_out(const struct pmcyc_tap_events_plan_ *plan, double *mark_ns)
{
	struct pmcyc_tap_events_ events = { 0 };
	uint64_t counts[MOST_EVENTS];
	double times[TRIAL_MARKS] = { 0 };
	int err = pmcyc_tap_open_all_events_(&events, plan, 0);

	for (size_t i = 0; !err && i < (mark_ns ? TRIAL_MARKS : 1); i++) {
		const uint64_t start = now_ns();

		if (!pmcyc_tap_read_events_(&events, plan, true, counts) ||
		    !pmcyc_tap_read_events_(&events, plan, false, counts))
			err = -EBUSY;
		times[i] = (double)(now_ns() - start);
	}
	pmcyc_tap_close_events_(&events, false);
	qsort(times, TRIAL_MARKS, sizeof(*times), ascending);
	if (mark_ns)
		*mark_ns = times[TRIAL_MARKS / 2];
	return err;
}

/* Returns the plan for the first "count" events, without any empty group. */
static struct pmcyc_tap_events_plan_ plan_for_first(const struct planner *planner, uint32_t count)
{
	struct pmcyc_tap_events_plan_ plan = { .count = count };

	memcpy(plan.from_usage, planner->all.from_usage, sizeof(plan.from_usage));
	for (uint32_t g = 0; g <= planner->catalog->count; g++) {
		struct pmcyc_tap_group_plan_ group = planner->all.groups[g];
		const bool is_software = g == planner->catalog->count;

		while (group.count && group.members[group.count - 1].event >= count)
			group.count--;
		group.by_call = is_software || !planner->reads_directly;
		if (group.count)
			plan.groups[plan.group_count++] = group;
	}
	return plan;
}

/*
 * Returns the fields of getrusage() whose sum gives this software event, or 0 if there are none.
 * Unlike perf, getrusage() needs no permission.
 */
static uint32_t usage_words(const struct pmcyc_event_id *id)
{
	switch (id->config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return PMCYC_TAP_MINOR_FAULTS_ | PMCYC_TAP_MAJOR_FAULTS_;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return PMCYC_TAP_MINOR_FAULTS_;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return PMCYC_TAP_MAJOR_FAULTS_;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return PMCYC_TAP_SWITCHES_;
	default:
		return 0;
	}
}

/*
 * Adds an event to group "g" if the event can be opened alone. If we may not count in the kernel,
 * the event falls back to counting user space only. Returns 0 or -errno.
 */
static int add_member(struct planner *planner, uint32_t g, struct pmcyc_tap_member_ member)
{
	struct pmcyc_tap_events_plan_ alone = { .count = 1, .group_count = 1 };
	struct pmcyc_tap_group_plan_ *group = &planner->all.groups[g];
	/* Migrations happen only in the kernel, so a count of user space would always be 0. */
	const bool needs_kernel =
		member.type == PMCYC_TYPE_SOFTWARE && member.config == PERF_COUNT_SW_CPU_MIGRATIONS;
	int err;

	alone.groups[0] = (struct pmcyc_tap_group_plan_){ 1, true, { member } };
	err = try_out(&alone, NULL);
	if (err == -EACCES && !member.only && !needs_kernel) {
		alone.groups[0].members[0].only = member.only = PMCYC_ONLY_USER;
		err = try_out(&alone, NULL);
	}
	/* -EBUSY means that no counter is free. The later trial of the whole list reports that. */
	if (err && err != -EBUSY)
		return err;
	planner->only[member.event] = member.only;
	group->members[group->count++] = member;
	return 0;
}

/*
 * The catalog lists a PMU once for each of its core types, but the PMU's events must be opened only
 * once.
 */
static bool is_listed_earlier(const struct catalog *catalog, size_t index)
{
	for (size_t i = 0; i < index; i++) {
		if (catalog->pmus[i].id.type == catalog->pmus[index].id.type)
			return true;
	}
	return false;
}

static int add_to_each_pmu(struct planner *planner, const struct pmcyc_event_spec *spec,
			   const struct meaning *meanings)
{
	const uint32_t index = planner->all.count;
	const size_t pmus = planner->pmu_count;
	struct error remark;
	size_t added = 0;

	for (uint32_t p = 0; p < planner->catalog->count; p++) {
		const struct pmcyc_pmu *pmu = pmu_id(&planner->catalog->pmus[p]);
		struct pmcyc_event_id request;
		int err;

		if (is_listed_earlier(planner->catalog, p) ||
		    meanings[p].support == PMCYC_UNSUPPORTED || !pmcyc_event_is_for(spec, pmu))
			continue;
		pmcyc_event_for_pmu(&meanings[p].id, pmu, &request);
		/* A generic perf event selects its PMU in the upper 32 bits of "config". */
		if (pmu && pmus > 1 && request.type != pmu->type)
			request.config |= (uint64_t)pmu->type << 32;
		err = add_member(planner, p,
				 (struct pmcyc_tap_member_){ (uint16_t)index, (uint16_t)spec->only,
							     request.type, request.config });
		if (err && !pmcyc_is_no_such_event(err))
			return err;
		added += !err;
		planner->plan->note.head.counted.unverified |=
			(uint64_t)(meanings[p].support == PMCYC_UNVERIFIED) << index;
	}
	set_error(&remark, "event '%s' counts only while a thread is on some of the core types",
		  spec->label);
	if (added && added < pmus)
		planner->catalog->warn(remark.text);
	planner->codes[index] = added == pmus ? meanings[0].id.code : -1;
	return added ? 0 : -ENOENT;
}

static bool add_event(struct planner *planner, const struct pmcyc_event_spec *spec)
{
	const uint32_t index = planner->all.count;
	struct meaning meanings[PMCYC_MAX_PMUS];
	const struct pmcyc_event_id *id = &meanings[0].id;
	int err = 0;

	if (index == MOST_EVENTS)
		return set_error(planner->error, "--events takes at most %d events", MOST_EVENTS);
	if (!catalog_resolve(planner->catalog, spec->name, meanings, planner->error))
		return false;
	planner->codes[index] = -1;
	if (id->type != PMCYC_TYPE_SOFTWARE)
		err = add_to_each_pmu(planner, spec, meanings);
	else if (usage_words(id) && !spec->only)
		planner->all.from_usage[index] = usage_words(id);
	else
		err = add_member(planner, (uint32_t)planner->catalog->count,
				 (struct pmcyc_tap_member_){ (uint16_t)index, (uint16_t)spec->only,
							     id->type, id->config });
	planner->all.count++;
	if (err == -EACCES || err == -EPERM)
		return set_error(
			planner->error,
			"no right to count event '%s', with kernel.perf_event_paranoid=%lld: run as root, or sudo sysctl kernel.perf_event_paranoid=1%s",
			spec->label, read_number(0, "/proc/sys/kernel/perf_event_paranoid"),
			err == -EPERM ? "; a container must allow perf_event_open too" : "");
	if (pmcyc_is_no_such_event(err))
		return set_error(
			planner->error,
			"event '%s' is unsupported here; pmcyc events lists those that are",
			spec->label);
	return !err ||
	       set_error(planner->error, "cannot open event '%s': %s", spec->label, strerror(-err));
}

/* Returns how many events, from the start of the list, can be counted at the same time. */
static uint32_t events_that_fit(const struct planner *planner)
{
	uint32_t count = planner->all.count;

	for (; count; count--) {
		const struct pmcyc_tap_events_plan_ plan = plan_for_first(planner, count);

		if (!try_out(&plan, NULL))
			break;
	}
	return count;
}

/*
 * In user space, a group that has lost its counters looks the same as a group of another PMU. So a
 * direct read can be checked only if some group must be on the counters wherever the thread runs.
 */
static bool has_a_group_on_each_pmu(const struct planner *planner)
{
	uint32_t groups = 0;

	for (uint32_t g = 0; g < planner->catalog->count; g++)
		groups += planner->all.groups[g].count != 0;
	return groups == planner->pmu_count;
}

static bool refuse_for_size(const struct planner *planner, uint32_t fit)
{
	uint32_t wanted = 0, counters = 0;

	for (uint32_t g = 0; g < planner->catalog->count; g++) {
		const struct pmcyc_tap_group_plan_ *group = &planner->all.groups[g];
		uint32_t within = 0;

		while (within < group->count && group->members[within].event < fit)
			within++;
		wanted = group->count > wanted ? group->count : wanted;
		counters = within > counters ? within : counters;
	}
	return set_error(
		planner->error,
		"only %u of these %u PMU events fit on the free counters together, and a single call's count cannot be scaled; name fewer, and record again for the rest",
		counters, wanted);
}

/*
 * Finds the first event that has this code, and whose scope (user, kernel or both) is "only" or
 * "or_only". Returns its index plus 1, or 0 if there is none.
 */
static uint32_t find_event(const struct planner *planner, int32_t code, unsigned int only,
			   unsigned int or_only)
{
	for (uint32_t i = 0; i < planner->all.count; i++) {
		if (planner->codes[i] == code &&
		    (planner->only[i] == only || planner->only[i] == or_only))
			return i + 1;
	}
	return 0;
}

static void add_name(struct note *note, const char *name)
{
	const size_t used = strlen(note->text);

	snprintf(note->text + used, sizeof(note->text) - used, "%s\n", name);
}

/*
 * The IPC needs cycles that were counted over the same stretch as the instructions, and with the
 * same scope: both with the kernel, or both without. The cycles in the marks will not do. They are
 * read at another moment, so an interrupt can fall between the two, and they are an estimate for a
 * call that left its CPU. So if the list has no suitable event for cycles, this adds one.
 */
static void plan_ipc(struct planner *planner)
{
	const uint32_t instructions =
		find_event(planner, PMCYC_CODE_INSTRUCTIONS, 0, PMCYC_ONLY_USER);
	const unsigned int only = instructions ? planner->only[instructions - 1] : 0;
	struct counted_events *counted = &planner->plan->note.head.counted;
	struct planner with_cycles = *planner;
	struct pmcyc_event_spec cycles = { .name = "cpu-cycles", .only = only };

	if (!instructions)
		return;
	counted->cycles = find_event(planner, PMCYC_CODE_CYCLES, only, only);
	snprintf(cycles.label, sizeof(cycles.label), "cpu-cycles%s", only ? ":u" : "");
	if (!counted->cycles && add_event(&with_cycles, &cycles) &&
	    events_that_fit(&with_cycles) == with_cycles.all.count) {
		*planner = with_cycles;
		add_name(&planner->plan->note, cycles.label);
		counted->cycles = planner->all.count;
	}
	if (counted->cycles)
		counted->instructions = instructions;
	else
		planner->catalog->warn(
			"there is no counter left for cycles, so the report will have no IPC; to get it, name one PMU event fewer");
}

bool event_plan_make(struct event_plan *plan, const struct event_specs *specs,
		     struct catalog *catalog, struct error *error)
{
	struct planner planner = { .plan = plan, .catalog = catalog, .error = error };
	uint32_t fit;

	*plan = (struct event_plan){ 0 };
	for (size_t i = 0; i < catalog->count; i++)
		planner.pmu_count += !is_listed_earlier(catalog, i);
	for (size_t i = 0; i < specs->count; i++) {
		if (specs->events[i].hidden)
			continue;
		if (!add_event(&planner, &specs->events[i].spec))
			return false;
		add_name(&plan->note, specs->events[i].spec.label);
	}
	fit = events_that_fit(&planner);
	if (fit < planner.all.count)
		return refuse_for_size(&planner, fit);
	/* Some PMUs cannot be read from user space even where the kernel allows it. */
	planner.reads_directly = PMCYC_HAVE_COUNTER && has_a_group_on_each_pmu(&planner) &&
				 read_number(0, "/proc/sys/kernel/perf_user_access") == 1;
	planner.reads_directly = planner.reads_directly && events_that_fit(&planner) == fit;
	plan_ipc(&planner);

	plan->tap = plan_for_first(&planner, planner.all.count);
	try_out(&plan->tap, &plan->mark_ns);
	plan->calls_for_software = planner.all.groups[catalog->count].count;
	plan->calls_for_pmus =
		!planner.reads_directly && plan->tap.group_count > plan->calls_for_software;
	for (uint32_t i = 0; i < planner.all.count; i++) {
		const bool counts_a_system_call =
			plan->calls_for_pmus && planner.only[i] != PMCYC_ONLY_USER;

		if (planner.codes[i] == PMCYC_CODE_INSTRUCTIONS && !counts_a_system_call)
			plan->note.head.counted.exact |= UINT64_C(1) << i;
		plan->calls_for_usage |= planner.all.from_usage[i] != 0;
		plan->note.head.counted.user_only |= (uint64_t)(planner.only[i] == PMCYC_ONLY_USER)
						     << i;
	}
	return true;
}
