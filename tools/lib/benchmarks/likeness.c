// SPDX-License-Identifier: MIT
#include "likeness.h"

#include <math.h>
#include <string.h>

/* The factor by which the sides' speeds may differ. An estimated speed is less exact. */
#define COUNTED_SPEED_TOLERANCE 1.02
#define ESTIMATED_SPEED_TOLERANCE 1.1

struct survey {
	const char *first[TRAITS], *other[TRAITS];
	double slowest, fastest; /* the lowest and the highest of the sides' mean speeds */
	bool estimated;
};

static void add_traits(struct survey *survey, const struct saved_run *run)
{
	const struct saved_figures *cycles = saved_figures(run, "cycles");

	for (size_t i = 0; i < TRAITS; i++) {
		if (!*run->traits[i])
			continue;
		if (!survey->first[i])
			survey->first[i] = run->traits[i];
		else if (strcmp(survey->first[i], run->traits[i]) != 0)
			survey->other[i] = run->traits[i];
	}
	survey->estimated |= cycles && cycles->timed;
}

static void add_side(struct survey *survey, const struct saved_side *side)
{
	double hz = 0, runs = 0;

	array_for_each(benchmark, side->benchmarks) {
		array_for_each(run, benchmark->runs) {
			add_traits(survey, run);
			hz += fmax(run->hz, 0);
			runs += run->hz > 0;
		}
	}
	if (runs > 0) {
		survey->slowest = fmin(survey->slowest, hz / runs);
		survey->fastest = fmax(survey->fastest, hz / runs);
	}
}

bool warn_if_unlike(struct warnings *warnings, const struct saved_side *sides, size_t count)
{
	static const struct {
		const char *code, *fix;
	} unlike[TRAITS] = {
		[TRAIT_SOURCE] = { "unlike_source", "set PMCYC_SOURCE to the same for all runs" },
		[TRAIT_CORE] = { "unlike_core", "use one machine, and one CPU of it with taskset" },
		[TRAIT_GOVERNOR] = { "unlike_governor",
				     "use the same governor for all runs: sudo cpupower frequency-set -g performance" },
		[TRAIT_KERNEL] = { "unlike_kernel", "run the old build again on this kernel" },
		[TRAIT_COMPILER] = { "unlike_compiler",
				     "build both sides with the same compiler, unless the compiler is what you are comparing" },
	};
	struct survey survey = { .slowest = INFINITY };

	for (size_t i = 0; i < count; i++)
		add_side(&survey, &sides[i]);
	for (size_t i = 0; i < TRAITS; i++) {
		if (survey.other[i] &&
		    !warning_add(warnings, unlike[i].code, unlike[i].fix,
				 "the runs differ in their %s: %s, and %s", trait_names[i],
				 survey.first[i], survey.other[i]))
			return false;
	}
	return survey.fastest <= survey.slowest * (survey.estimated ? ESTIMATED_SPEED_TOLERANCE :
								      COUNTED_SPEED_TOLERANCE) ||
	       warning_add(
		       warnings, "unlike_speed",
		       "hold the core at one speed; waits for memory take more cycles on a faster core",
		       "the sides differ in their speed: %.0f MHz, and %.0f MHz",
		       survey.slowest / 1e6, survey.fastest / 1e6);
}
