// SPDX-License-Identifier: MIT
#include "spin.h"

#include <math.h>
#include <pmcyc.h>
#include <pmcyc/impl/explain.h>
#include <pmcyc/impl/follow.h>
#include <sched.h>
#include <sys/param.h>

#include "lib/base/array.h"
#include "lib/base/now.h"

/*
 * A gap is the time between two readings of the clock. One that is shorter than this many rounds of
 * the loop is no stall, since the loop itself is not perfectly even.
 */
#define LEAST_ROUNDS 5
#define TIMED_ROUNDS 101

/* The module cannot see the kernel's entry and exit around a handler. They may take this long beyond the handler's own time. */
#define ENTRY_AND_EXIT_NS 10e3

/* Upper bounds for the loop's own work: noting a stall, and timing a probe of the core's speed. */
#define NOTING_NS 20e3
#define PROBING_NS 1e6

struct spinner {
	struct cpu_jitter *result;
	struct pmcyc_clock *clock;
	struct pmcyc_delays_seen_ delays;
	struct pmcyc_reading_ last;
	uint64_t epoch, interrupts; /* the counts of switches and interrupts at "last" */
	uint64_t start, threshold; /* in ticks */
	uint64_t own_work; /* at most this many ticks of the current gap are the loop's own work */
	bool keeps_stalls;
	/* A context switch came in this gap, or so late in the last one that its time counts here. */
	bool was_switched;
};

static uint64_t ticks_of(const struct spinner *spinner, uint64_t ns)
{
	return (uint64_t)((double)ns / spinner->clock->timer.ns_per_tick);
}

static uint64_t ns_of(const struct spinner *spinner, double ticks)
{
	return (uint64_t)(ticks * spinner->clock->timer.ns_per_tick + 0.5);
}

/* The whole stall goes to the cause of its largest part, if the known parts account for it. */
static struct culprit culprit_of(const struct spinner *spinner,
				 const struct pmcyc_explanation_ *found, double unexplained)
{
	const double explained = found->stretch.ticks - unexplained;
	struct culprit culprit = { PMCYC_CAUSE_UNKNOWN, -1, "" };
	struct pmcyc_stretch_ known = found->stretch;

	known.parts[PMCYC_CAUSE_UNKNOWN] = 0;
	if (unexplained <= explained + (double)ticks_of(spinner, ENTRY_AND_EXIT_NS))
		culprit.cause = pmcyc_largest_part_(&known, PMCYC_CAUSE_WORK);
	/* This thread never sleeps, so any source knows that a switch was for another task. */
	if (!found->stretch.is_tracked && spinner->was_switched)
		culprit.cause = PMCYC_CAUSE_TASK;
	if (found->largest[culprit.cause])
		culprit.irq = found->largest[culprit.cause]->irq;
	pmcyc_name_of_part_(found, culprit.cause, culprit.name, sizeof(culprit.name));
	return culprit;
}

/*
 * With perf, an interrupt can fall between a reading's counter and its timer, and would pass for a
 * pause. A second reading shows the cycles that the first one then lacks.
 */
static uint64_t checked_cycles(struct pmcyc_clock *c, struct pmcyc_reading_ now)
{
	struct pmcyc_reading_ again;
	double surplus;

	if (c->source.thread_page || !c->source.paged || now.cycles & PMCYC_NO_CYCLES_)
		return now.cycles;
	PMCYC_TRY_READ_(PMCYC_READ_LAST_, &c->reader, again);
	surplus = (double)(int64_t)(again.cycles - now.cycles) -
		  (double)(again.ticks - now.ticks) * c->speed.rate.ratio;
	return again.cycles != PMCYC_READ_FAILED_ && surplus > 0 ? now.cycles + (uint64_t)surplus :
								   now.cycles;
}

/*
 * Notes a gap that was long or disturbed. If the gap includes the loop's own work, only its known
 * parts are a stall. Returns false if another task got the CPU meanwhile: the stall is then not
 * over, and the gap goes on until the next reading.
 */
static bool take_gap(struct spinner *spinner, struct pmcyc_reading_ now)
{
	struct pmcyc_clock *c = spinner->clock;
	const uint64_t cycles = checked_cycles(c, now);
	const struct pmcyc_delays_seen_ before = spinner->delays;
	struct pmcyc_explanation_ found;
	double ticks = (double)(int64_t)(now.ticks - spinner->last.ticks), unexplained;
	struct stall stall;

	if (!c->source.paged)
		pmcyc_catch_up_(c, now.ticks);
	spinner->was_switched |= spinner->epoch != c->switches.epoch;
	pmcyc_explain_(c, &spinner->delays, spinner->epoch, spinner->last.cycles, cycles, ticks,
		       &found);
	if (spinner->delays.was_late) {
		spinner->delays = before;
		return false;
	}
	unexplained =
		found.stretch.parts[PMCYC_CAUSE_WORK] + found.stretch.parts[PMCYC_CAUSE_UNKNOWN];
	if (unexplained < (double)spinner->own_work &&
	    (found.stretch.is_tracked || !spinner->was_switched)) {
		found.stretch.ticks = ticks -= unexplained;
		unexplained = 0;
	}
	if (ticks < (double)spinner->threshold || !spinner->keeps_stalls)
		return true;
	stall = (struct stall){ ns_of(spinner, (double)(spinner->last.ticks - spinner->start)),
				ns_of(spinner, ticks), culprit_of(spinner, &found, unexplained) };
	stalls_add(&spinner->result->stalls, &stall);
	spinner->was_switched = false;
	return true;
}

static void move_on(struct spinner *spinner, struct pmcyc_reading_ now)
{
	spinner->last = now;
	spinner->epoch = spinner->clock->switches.epoch;
	spinner->interrupts = spinner->clock->switches.interrupts;
}

static bool was_disturbed(const struct spinner *spinner)
{
	return spinner->epoch != spinner->clock->switches.epoch ||
	       spinner->interrupts != spinner->clock->switches.interrupts;
}

/*
 * A pause shows as too few cycles for the core's current speed. So a source with a cycle counter
 * must measure that speed again from time to time.
 */
static bool speed_is_due(const struct pmcyc_clock *c, uint64_t ticks)
{
	return c->source.paged && c->source.has_counter && ticks >= c->speed.check_at.ticks;
}

/* The loop misses no moment: even its own work lies between two readings of the clock. */
static void spin_until(struct spinner *spinner, uint64_t end)
{
	const struct pmcyc_reading_ no_span = { PMCYC_READ_FAILED_, 0 };
	struct pmcyc_clock *c = spinner->clock;
	const uint64_t noting = ticks_of(spinner, NOTING_NS);

	spinner->own_work = ticks_of(spinner, PROBING_NS);
	while (spinner->last.ticks < end &&
	       !__atomic_load_n(&spinner->result->jitter->must_stop, __ATOMIC_RELAXED)) {
		const struct pmcyc_reading_ now = pmcyc_read_last_(c, 1);
		const uint64_t limit = MAX(spinner->threshold, MIN(spinner->own_work, noting));
		const bool is_unusual =
			now.ticks - spinner->last.ticks >= limit || was_disturbed(spinner);

		if (!is_unusual)
			spinner->was_switched = false;
		else if (!take_gap(spinner, now))
			continue;
		spinner->own_work = is_unusual ? noting : 0;
		move_on(spinner, now);
		if (is_unusual && c->switches.cpu != spinner->result->cpu) {
			spinner->result->has_moved = true;
			return;
		}
		if (speed_is_due(c, now.ticks)) {
			const uint64_t probed_at = c->speed.probed_at;

			pmcyc_follow_rate_(c, no_span, now, 0);
			spinner->own_work = c->speed.probed_at == probed_at ?
						    noting :
						    ticks_of(spinner, PROBING_NS);
		}
	}
}

/*
 * Returns the ticks that one round of the loop takes. The timer may be too coarse for a single
 * round, so each sample times several.
 */
static double time_a_round(struct pmcyc_clock *c)
{
	double samples[TIMED_ROUNDS];

	for (size_t i = 0; i < TIMED_ROUNDS; i++) {
		const uint64_t start = pmcyc_read_last_(c, 1).ticks;

		for (int round = 1; round < LEAST_ROUNDS; round++)
			pmcyc_read_last_(c, 1);
		samples[i] = (double)(pmcyc_read_last_(c, 1).ticks - start) / LEAST_ROUNDS;
	}
	qsort(samples, TIMED_ROUNDS, sizeof(*samples), ascending);
	return samples[TIMED_ROUNDS / 2];
}

void spin(struct cpu_jitter *result, struct pmcyc_clock *clock)
{
	struct spinner spinner = { .result = result, .clock = clock, .threshold = UINT64_MAX };
	double round;

	pmcyc_module_track_delays_(&clock->source);
	move_on(&spinner, pmcyc_read_last_(clock, 1));
	spin_until(&spinner, spinner.last.ticks + ticks_of(&spinner, JITTER_WARM_UP_NS));

	round = time_a_round(clock);
	result->round_ns = ns_of(&spinner, round);
	result->threshold_ns =
		ns_of(&spinner, LEAST_ROUNDS * round + 2 * (double)clock->timer.step);
	if (result->threshold_ns < result->jitter->threshold_ns)
		result->threshold_ns = result->jitter->threshold_ns;
	spinner.threshold = (uint64_t)ceil((double)result->threshold_ns / clock->timer.ns_per_tick);
	result->wall_start_ns = clock_ns(CLOCK_REALTIME);
	/* Run one round that is not kept, so that the preparations above count as no stall. */
	spin_until(&spinner, pmcyc_source_ticks_(clock));

	spinner.start = spinner.last.ticks;
	spinner.keeps_stalls = true;
	result->has_moved |= sched_getcpu() != result->cpu;
	if (!result->has_moved)
		spin_until(&spinner,
			   spinner.start + ticks_of(&spinner, result->jitter->duration_ns));
	result->measured_ns = ns_of(&spinner, (double)(spinner.last.ticks - spinner.start));
}
