// SPDX-License-Identifier: MIT
#include "changes.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "estimate.h"
#include "likeness.h"
#include "pairs.h"

/* A note names at most this many odd runs of each side. The JSON output lists them all. */
#define MOST_NAMED_RUNS 3

static const char *const side_names[] = { "old", "new" };

__attribute__((format(printf, 2, 3))) static void add_note(struct change *change,
							   const char *format, ...)
{
	char *end = change->note + strlen(change->note);
	const size_t room = sizeof(change->note) - (size_t)(end - change->note);
	const size_t comma = end > change->note && room > 2 ? 2 : 0;
	va_list args;

	memcpy(end, "; ", comma);
	va_start(args, format);
	vsnprintf(end + comma, room - comma, format, args);
	va_end(args);
}

/* What all usable runs of one side have in common. */
struct common {
	bool empty, user_only;
	bool skipped; /* unlike the fields above, this covers the unusable runs too */
};

static struct common look_over(struct change *change, size_t side)
{
	const struct saved_benchmark *saved = change->saved[side];
	struct common common = { true, true, true };
	const char *fault = NULL;
	bool rate_changed = false;
	size_t faulty = 0;

	if (!saved)
		return common;
	array_for_each(run, saved->runs) {
		const struct saved_figures *f = saved_figures(run, change->unit);

		common.skipped &= run->skipped;
		if (run_fault(run, change->unit)) {
			fault = run_fault(run, change->unit);
			faulty++;
			continue;
		}
		common.empty &= run->empty;
		common.user_only &= f->user_only;
		rate_changed |= run->rate_changed && f->timed;
	}
	if (fault)
		add_note(change, "%zu of %zu %s runs left out: %s", faulty, saved->runs.count,
			 side_names[side], fault);
	if (faulty < saved->runs.count && common.empty)
		add_note(change, "the %s one is no slower than an empty loop", side_names[side]);
	if (rate_changed)
		add_note(change, "the core's speed changed in the %s runs", side_names[side]);
	return common;
}

static void name_odd_runs(struct change *change, size_t side)
{
	const size_t count = estimate_of(change)->sides[side].odd.count;

	for (size_t i = 0; i < count && i < MOST_NAMED_RUNS; i++) {
		const struct odd_run *odd = &estimate_of(change)->sides[side].odd.items[i];

		add_note(change, "%s run %zu (%s) is odd, at %+.1f%%, and was left out",
			 side_names[side], odd->index + 1,
			 change->saved[side]->runs.items[odd->index].place, odd->percent);
	}
	if (count > MOST_NAMED_RUNS)
		add_note(change, "so were %zu more %s runs", count - MOST_NAMED_RUNS,
			 side_names[side]);
}

/* A step that is rare but costly raises the mean and leaves the median unchanged. */
static bool mean_says_worse(const struct change *change)
{
	const struct estimate *mean = &change->estimates[STATISTIC_MEAN];
	const struct estimate *median = &change->estimates[STATISTIC_MEDIAN];

	return mean->known &&
	       (mean->outcome > median->outcome ||
		(mean->outcome == median->outcome && mean->low > fmax(median->high, 0)));
}

static void give_verdict(struct change *change)
{
	const struct estimate *estimate;

	if (mean_says_worse(change)) {
		change->statistic = STATISTIC_MEAN;
		add_note(
			change,
			"this is the mean, which counts rare and costly calls; the median changed by %+.2f%%",
			change->estimates[STATISTIC_MEDIAN].percent);
	}
	estimate = estimate_of(change);
	change->verdict = estimate->low > 0  ? VERDICT_SLOWER :
			  estimate->high < 0 ? VERDICT_FASTER :
					       VERDICT_NO_EVIDENCE;
	for (size_t side = 0; side < SIDES; side++)
		name_odd_runs(change, side);
	if (estimate->runs_needed > 0)
		add_note(
			change,
			"too noisy: these runs could show no slowdown under %.1f%%; the limit needs about %.0f runs a side",
			estimate->smallest, estimate->runs_needed);
	if (estimate->has_two_groups)
		add_note(change, "the runs are of two kinds, as if from two programs");
}

static bool judge(struct change *change, struct judging *judging)
{
	const struct common old = look_over(change, OLD), new = look_over(change, NEW);

	for (int statistic = 0; statistic < STATISTICS; statistic++) {
		if (!estimate_change(change, statistic, judging))
			return false;
	}
	change->verdict = VERDICT_SPOILED;
	if (!change->saved[OLD] || !change->saved[NEW])
		change->verdict = change->saved[OLD] ? VERDICT_ONLY_OLD : VERDICT_ONLY_NEW;
	else if (!change->estimates[STATISTIC_MEDIAN].known)
		change->verdict = old.skipped && new.skipped ? VERDICT_SKIPPED : VERDICT_SPOILED;
	else if (old.user_only != new.user_only)
		add_note(change, "only one side counted the event in the kernel too");
	/*
	 * If only the new benchmark is as fast as an empty loop, the compiler has removed its work.
	 * That must not be reported as a gain, so the verdict stays "spoiled".
	 */
	else if (!new.empty || old.empty)
		give_verdict(change);
	return true;
}

static bool has_counted_cycles(const struct saved_benchmark *saved)
{
	for (size_t i = 0; saved && i < saved->runs.count; i++) {
		const struct saved_figures *f = saved_figures(&saved->runs.items[i], "cycles");

		if (!*saved->runs.items[i].error && (!f || f->timed))
			return false;
	}
	return true;
}

static bool add_change(struct changes *changes, const struct saved_side sides[SIDES],
		       const struct saved_benchmark *old, const struct saved_benchmark *new)
{
	const struct saved_benchmark *either = old ?: new;
	const bool shared = is_shared_name(&sides[OLD], either->name) ||
			    is_shared_name(&sides[NEW], either->name);
	struct change *change = TRY_APPEND(changes->all);
	char *name;

	if (!change || (shared ? asprintf(&name, "%s [%s]", either->name, either->program) :
				 asprintf(&name, "%s", either->name)) < 0)
		return false;
	*change = (struct change){ .name = name, .unit = changes->unit, .saved = { old, new } };
	if (!change->unit)
		change->unit = has_counted_cycles(old) && has_counted_cycles(new) ? "cycles" : "ns";
	if (shared && (!old || !new))
		add_note(
			change,
			"several programs have this name, and none on the other side is clearly this one; give each program the same file name on both sides");
	return true;
}

static bool warn_of_doubts(struct changes *changes, const struct judging *judging)
{
	struct warnings *warnings = &changes->warnings;
	double smallest = 0, needed = 0;
	size_t noisy = 0;

	array_for_each(change, changes->all) {
		if (!has_percent(change) || !(estimate_of(change)->runs_needed > 0))
			continue;
		noisy++;
		smallest = fmax(smallest, estimate_of(change)->smallest);
		needed = fmax(needed, estimate_of(change)->runs_needed);
	}
	return (!judging->few_runs ||
		warning_add(
			warnings, "few_runs", "save five runs or more of each side, taking turns",
			"there are too few runs to measure the variation between them, so it is assumed to be %g%% in counts and %g%% in time",
			100 * ASSUMED_FOR_COUNTS, 100 * ASSUMED_FOR_TIME)) &&
	       (!judging->few_processes ||
		warning_add(
			warnings, "few_processes",
			"run each side's program five times or more, taking turns",
			"repetitions in one process were taken for runs; separate processes differ more, so the intervals may be too narrow")) &&
	       (!noisy ||
		warning_add(
			warnings, "too_noisy",
			"save more runs, raise the limit, or gate on --unit instructions",
			"for %zu of %zu benchmarks, the runs are too noisy to show a slowdown of %g%%; the noisiest could show none under %.1f%%, and needs about %.0f runs a side",
			noisy, changes->all.count, changes->limit, smallest, needed));
}

bool changes_find(struct changes *changes, const struct saved_side sides[SIDES])
{
	struct judging judging = { .limit = changes->limit };
	size_t pairs = 0;

	array_for_each(old, sides[OLD].benchmarks) {
		const struct saved_benchmark *new = partner_of(old, &sides[OLD], &sides[NEW]);

		pairs += new != NULL;
		if (!add_change(changes, sides, old, new))
			return false;
	}
	array_for_each(new, sides[NEW].benchmarks) {
		if (!partner_of(new, &sides[NEW], &sides[OLD]) &&
		    !add_change(changes, sides, NULL, new))
			return false;
	}
	/*
	 * Divide the chance of error among all the intervals (the Bonferroni correction), so that a
	 * large suite has no more false alarms than a small one.
	 */
	judging.chance = CHANCE_OF_ERROR / STATISTICS / (double)(pairs ?: 1);
	array_for_each(change, changes->all) {
		if (!judge(change, &judging))
			return false;
	}
	return warn_of_doubts(changes, &judging) &&
	       warn_if_unlike(&changes->warnings, sides, SIDES);
}

void changes_free(struct changes *changes)
{
	array_for_each(change, changes->all) {
		for (int statistic = 0; statistic < STATISTICS; statistic++) {
			for (size_t side = 0; side < SIDES; side++)
				free(change->estimates[statistic].sides[side].odd.items);
		}
		free(change->name);
	}
	free(changes->all.items);
	warnings_free(&changes->warnings);
}
