// SPDX-License-Identifier: MIT
#include "changes.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "interval.h"
#include "likeness.h"

/* How much runs are taken to differ, if they are too few to show it. */
#define ASSUMED_FOR_CYCLES 0.005
#define ASSUMED_FOR_TIME 0.05

/* In deviations of a normal distribution: the width of a 95% interval, and from the median to p90. */
#define WIDTH_95 3.92
#define TO_P90 1.28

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

const char *run_fault(const struct saved_run *run, enum unit unit)
{
	if (*run->error)
		return run->error;
	if (run->spoiled)
		return "hardly a sample was clean";
	if (run->below_noise || !(run->in[unit].median >= 1e-9 && run->in[unit].median <= 1e18))
		return "it is too short or too long for its source";
	return NULL;
}

/* What the usable runs of one side come to. */
struct summary {
	struct run_set set;
	bool empty, estimated;
};

static struct summary sum_up(struct change *change, size_t side)
{
	const struct saved_benchmark *saved = change->sides[side].saved;
	struct summary sum = { .empty = true };
	const char *fault = NULL;
	bool rate_changed = false;

	if (!saved)
		return sum;
	array_for_each(run, saved->runs) {
		const struct saved_figures *f = &run->in[change->unit];

		fault = run_fault(run, change->unit) ?: fault;
		if (run_fault(run, change->unit))
			continue;
		run_set_add(&sum.set, log(f->median),
			    fmin(fabs(f->high - f->low) / f->median / WIDTH_95, 10),
			    fmin(log(fmax(f->p90 / f->median, 1)) / TO_P90, 10));
		sum.empty &= run->empty;
		sum.estimated |= run->estimated;
		rate_changed |= run->rate_changed;
	}
	change->sides[side].runs = sum.set.count;
	change->sides[side].median = exp(sum.set.mean);
	if (fault)
		add_note(change, "%zu of %zu %s runs left out: %s",
			 saved->runs.count - sum.set.count, saved->runs.count, side_names[side],
			 fault);
	if (sum.set.count && sum.empty)
		add_note(change, "the %s one is no slower than an empty loop", side_names[side]);
	if (rate_changed && (change->unit == UNIT_NS || sum.estimated))
		add_note(change, "the core's speed changed in the %s runs", side_names[side]);
	return sum;
}

/* A logarithm as a change in percent. The limit keeps the widest intervals finite. */
static double percent_of(double difference)
{
	return 100 * expm1(fmin(difference, 100));
}

/* Returns whether it had to assume how much runs differ. */
static bool judge(struct change *change, double chance)
{
	const struct summary old = sum_up(change, OLD), new = sum_up(change, NEW);
	const bool timed = change->unit == UNIT_NS || old.estimated || new.estimated;
	const double difference = new.set.mean - old.set.mean;
	double half;

	if (!change->sides[OLD].saved || !change->sides[NEW].saved) {
		change->verdict = change->sides[OLD].saved ? VERDICT_ONLY_OLD : VERDICT_ONLY_NEW;
		return false;
	}
	/* Work that the compiler has newly removed must not pass for a gain. */
	if (!old.set.count || !new.set.count || (new.empty && !old.empty)) {
		change->verdict = VERDICT_SPOILED;
		return false;
	}
	/* The constant covers rounding, where all runs agree exactly. */
	half = half_interval(&old.set, &new.set, chance,
			     timed ? ASSUMED_FOR_TIME : ASSUMED_FOR_CYCLES) +
	       1e-9;
	change->percent = percent_of(difference);
	change->low = percent_of(difference - half);
	change->high = percent_of(difference + half);
	change->verdict = change->low > 0  ? VERDICT_SLOWER :
			  change->high < 0 ? VERDICT_FASTER :
					     VERDICT_NO_EVIDENCE;
	return runs_are_few(&old.set, &new.set);
}

static bool is_estimated(const struct saved_benchmark *saved)
{
	for (size_t i = 0; saved && i < saved->runs.count; i++) {
		if (saved->runs.items[i].estimated)
			return true;
	}
	return false;
}

static bool add_change(struct changes *changes, const char *name,
		       const struct saved_side sides[SIDES], enum unit unit)
{
	const struct saved_benchmark *old = saved_find(&sides[OLD], name),
				     *new = saved_find(&sides[NEW], name);
	struct change *change = TRY_APPEND(changes->all);

	if (!change)
		return false;
	*change = (struct change){ .name = name,
				   .unit = unit,
				   .sides = { { .saved = old }, { .saved = new } } };
	if (unit == UNITS)
		change->unit = is_estimated(old) || is_estimated(new) ? UNIT_NS : UNIT_CYCLES;
	return true;
}

bool changes_find(struct changes *changes, const struct saved_side sides[SIDES], enum unit unit)
{
	size_t pairs = sides[NEW].benchmarks.count;
	bool few = false;

	array_for_each(saved, sides[OLD].benchmarks) {
		if (!add_change(changes, saved->name, sides, unit))
			return false;
	}
	array_for_each(saved, sides[NEW].benchmarks) {
		if (saved_find(&sides[OLD], saved->name))
			continue;
		pairs--;
		if (!add_change(changes, saved->name, sides, unit))
			return false;
	}
	/* Each takes a share of the chance, so that a large suite has no more false alarms than a small one. */
	array_for_each(change, changes->all)
		few |= judge(change, CHANCE_OF_ERROR / (double)(pairs ?: 1));
	if (few &&
	    !warning_add(
		    &changes->warnings, "few_runs",
		    "save five runs or more of each side, taking turns",
		    "too few runs to see how much they differ; it is taken to be %g%% in counted cycles and %g%% in time",
		    100 * ASSUMED_FOR_CYCLES, 100 * ASSUMED_FOR_TIME))
		return false;
	return warn_if_unlike(&changes->warnings, sides, SIDES);
}

void changes_free(struct changes *changes)
{
	free(changes->all.items);
	warnings_free(&changes->warnings);
}
