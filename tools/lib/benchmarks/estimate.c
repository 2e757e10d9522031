// SPDX-License-Identifier: MIT
#include "estimate.h"

#include <math.h>
#include <stdlib.h>

#include "interval.h"

/*
 * Two distances in a normal distribution, in standard deviations: the width of a 95% interval, and
 * the distance from the median to the 90th percentile.
 */
#define WIDTH_95 3.92
#define TO_P90 1.28

/*
 * If a side has at least this many processes, each process counts as one observation, however many
 * repetitions it made.
 */
#define ENOUGH_PROCESSES 3

/* An event's count can be 0, which has no logarithm. Smaller counts are raised to this value. */
#define LEAST_COUNT 0.001

/*
 * If an estimate exceeds the limit by more than this factor, but its interval is too wide to prove
 * a regression, the outcome is undecided.
 */
#define FAR_ABOVE 1.1

/*
 * If a gap of more than this factor separates at least a third of a side's runs from the rest,
 * those runs are treated as a second group and not as chance outliers.
 */
#define SECOND_GROUP 1.8

/* The slowdown, in percent, that the runs should be able to show if the limit is 0. */
#define LEAST_LIMIT 1

struct side {
	struct observations runs;
	size_t usable; /* how many of the saved runs are usable */
	struct run_set set;
	bool timed;
};

static struct observation observe(const struct saved_figures *f, enum statistic statistic)
{
	const double least = f->is_count ? LEAST_COUNT : 1e-9;
	const double median = fmax(f->median, least);
	const double value = statistic == STATISTIC_MEAN ? fmax(f->mean, least) : median;
	const double error = fmax(fabs(f->high - f->low) / WIDTH_95,
				  statistic == STATISTIC_MEAN ? f->mean_error : 0);

	return (struct observation){ .value = log(fmin(value, 1e18)),
				     .error = fmin(error / value, 10),
				     .spread = fmin(log(fmax(f->p90 / median, 1)) / TO_P90, 10) };
}

static size_t process_of(const struct saved_benchmark *saved, const struct observation *run)
{
	return saved->runs.items[run->run].process;
}

/*
 * Repetitions in one process are more alike than separate processes are. So if there are enough
 * processes, keep only the median repetition of each.
 */
static void merge_repetitions(struct observations *runs, const struct saved_benchmark *saved,
			      struct judging *judging)
{
	size_t processes = runs->count > 0, kept = 0;

	for (size_t i = 1; i < runs->count; i++)
		processes +=
			process_of(saved, &runs->all[i]) != process_of(saved, &runs->all[i - 1]);
	if (processes < ENOUGH_PROCESSES) {
		judging->few_processes |= processes < runs->count;
		return;
	}
	for (size_t from = 0, to = 0; from < runs->count; from = to) {
		while (to < runs->count &&
		       process_of(saved, &runs->all[to]) == process_of(saved, &runs->all[from]))
			to++;
		qsort(runs->all + from, to - from, sizeof(*runs->all), ascending);
		runs->all[kept++] = runs->all[(from + to - 1) / 2];
	}
	runs->count = kept;
}

static bool gather(struct side *side, const struct saved_benchmark *saved, const char *unit,
		   enum statistic statistic, struct judging *judging)
{
	side->runs.all = calloc(saved ? saved->runs.count + 1 : 1, sizeof(*side->runs.all));
	if (!side->runs.all || !saved)
		return side->runs.all;
	array_for_each(run, saved->runs) {
		const struct saved_figures *f = saved_figures(run, unit);

		if (run_fault(run, unit) || (statistic == STATISTIC_MEAN && isnan(f->mean)))
			continue;
		side->timed |= f->timed;
		side->runs.all[side->runs.count] = observe(f, statistic);
		side->runs.all[side->runs.count++].run = (size_t)(run - saved->runs.items);
	}
	side->usable = side->runs.count;
	merge_repetitions(&side->runs, saved, judging);
	return true;
}

/*
 * Converts a difference of logarithms to a change in percent. The cap keeps the widest intervals
 * finite.
 */
static double percent_of(double difference)
{
	return 100 * expm1(fmin(difference, 100));
}

/*
 * A side's only run may be an aggregate of several repetitions. In that case, use the number of
 * repetitions and the standard deviation that were saved with it.
 */
static void use_aggregates(struct run_set *set, const struct saved_run *run, const char *unit,
			   struct judging *judging)
{
	if (run->aggregated < 2)
		return;
	set->count = run->aggregated;
	set->variance = pow(fmin(fabs(saved_figures(run, unit)->deviation), 10), 2);
	judging->few_processes = true;
}

static bool sum_up(struct side *side, struct change *change, struct estimate *estimate,
		   size_t which, struct judging *judging)
{
	const struct saved_benchmark *saved = change->saved[which];

	if (!saved)
		return true;
	side->set = run_set_of(side->runs);
	estimate->sides[which].left_out =
		saved->runs.count - side->usable + side->runs.count - side->set.count;
	if (side->runs.count == 1)
		use_aggregates(&side->set, &saved->runs.items[side->runs.all->run], change->unit,
			       judging);
	estimate->sides[which].runs = side->set.count;
	estimate->sides[which].value = exp(side->set.mean);
	for (const struct observation *run = side->runs.all;
	     run < side->runs.all + side->runs.count; run++) {
		struct odd_run *odd;

		if (!run->odd)
			continue;
		odd = TRY_APPEND(estimate->sides[which].odd);
		if (!odd)
			return false;
		*odd = (struct odd_run){ run->run, percent_of(run->value - side->set.mean) };
	}
	return true;
}

static bool has_second_group(const struct side *side)
{
	const size_t count = side->runs.count, least = count < 6 ? 2 : (count + 2) / 3;

	for (size_t i = least; i + least <= count; i++) {
		if (side->runs.all[i].value - side->runs.all[i - 1].value > log(SECOND_GROUP))
			return true;
	}
	return false;
}

static void compare_sides(struct estimate *estimate, const struct side *old, const struct side *new,
			  struct judging *judging)
{
	const double assumed = old->timed || new->timed ? ASSUMED_FOR_TIME : ASSUMED_FOR_COUNTS;
	const double difference = new->set.mean - old->set.mean,
		     limit = log1p(judging->limit / 100);
	const double wanted = limit > 0 ? limit : log1p(LEAST_LIMIT / 100.0);
	/* The 1e-9 allows for rounding errors when all runs agree exactly. */
	const double half = half_interval(&old->set, &new->set, judging->chance, assumed) + 1e-9;

	estimate->known = true;
	estimate->percent = percent_of(difference);
	estimate->low = percent_of(difference - half);
	estimate->high = percent_of(difference + half);
	estimate->smallest = percent_of(half);
	judging->few_runs |= runs_are_few(&old->set, &new->set);
	if (isinf(limit))
		return;
	if (difference - half > limit) {
		estimate->outcome = OUTCOME_REGRESSION;
		return;
	}
	estimate->has_two_groups = has_second_group(old) || has_second_group(new);
	if (estimate->has_two_groups) {
		estimate->outcome = OUTCOME_UNDECIDED;
		return;
	}
	if (difference > limit + log(FAR_ABOVE))
		estimate->outcome = OUTCOME_UNDECIDED;
	if (half > wanted && difference + half > limit)
		estimate->runs_needed =
			fmax(runs_needed(&old->set, &new->set, judging->chance, assumed, wanted),
			     fmin((double)old->runs.count, (double)new->runs.count) + 1);
}

bool estimate_change(struct change *change, enum statistic statistic, struct judging *judging)
{
	struct estimate *estimate = &change->estimates[statistic];
	struct side sides[SIDES] = { 0 };
	bool fine = true;

	for (size_t i = 0; i < SIDES; i++)
		fine = fine &&
		       gather(&sides[i], change->saved[i], change->unit, statistic, judging);
	if (fine)
		mark_odd_runs(sides[OLD].runs, sides[NEW].runs);
	for (size_t i = 0; i < SIDES; i++)
		fine = fine && sum_up(&sides[i], change, estimate, i, judging);
	if (fine && sides[OLD].set.count && sides[NEW].set.count)
		compare_sides(estimate, &sides[OLD], &sides[NEW], judging);
	for (size_t i = 0; i < SIDES; i++)
		free(sides[i].runs.all);
	return fine;
}
