// SPDX-License-Identifier: MIT
/* The sampler and the fit, on a simulated CPU with the faults that QEMU lacks. */
#include "lib/calibration/sampler/edges.h"
#include "suite.h"

#define RUNS 8

struct cpu {
	double hz, timer_hz; /* timer_hz counts steps */
	uint64_t step;
	double read_ns, jitter_ns;
	double interrupt_every_ns, interrupt_ns;
	double change_at_ns, later_hz;
	double wander, wander_period_ns;
	double pause_at_ns, pause_ns, pause_every_ns; /* the counter stops */
	uint64_t misread_mask; /* the timer is off by this much when these bits roll over */
	bool stuck;

	double ns, cycles;
};

static void pass_time(struct cpu *cpu)
{
	double ns = cpu->read_ns + cpu->jitter_ns * uniform();

	if (cpu->interrupt_ns > 0 && uniform() < ns / cpu->interrupt_every_ns)
		ns += cpu->interrupt_ns * (0.5 + uniform());
	cpu->cycles +=
		ns * (cpu->later_hz > 0 && cpu->ns > cpu->change_at_ns ? cpu->later_hz : cpu->hz) /
		1e9;
	if (cpu->wander > 0)
		cpu->cycles += ns * cpu->hz / 1e9 * cpu->wander *
			       sin(2 * M_PI * cpu->ns / cpu->wander_period_ns);
	if (cpu->ns < cpu->pause_at_ns && cpu->ns + ns >= cpu->pause_at_ns) {
		ns += cpu->pause_ns;
		cpu->pause_at_ns += cpu->pause_every_ns;
	}
	cpu->ns += ns;
}

static uint64_t read_cycles(void *context)
{
	pass_time(context);
	return (uint64_t)((struct cpu *)context)->cycles + (UINT64_C(1) << 60);
}

static uint64_t read_ticks(void *context)
{
	struct cpu *cpu = context;
	uint64_t ticks;

	pass_time(cpu);
	ticks = (uint64_t)(cpu->ns * cpu->timer_hz / 1e9) * cpu->step + (UINT64_C(1) << 55);
	if (cpu->misread_mask && !(ticks & cpu->misread_mask) && uniform() < 0.3)
		return random_bits() & 1 ? ticks + cpu->misread_mask : ticks - cpu->misread_mask;
	return cpu->stuck ? 7 : ticks;
}

static uint64_t never_leaves(void *context)
{
	(void)context;
	return 0;
}

static void no_delay(uint64_t rounds, uint64_t odd)
{
	(void)rounds;
	(void)odd;
}

static struct trace trace;
static struct residual residuals[FIT_MAX_SAMPLES];

static double true_ratio(struct cpu cpu)
{
	return cpu.hz / cpu.timer_hz / (double)cpu.step;
}

static struct fit calibrate(struct cpu cpu)
{
	const struct plan plan = { (uint64_t)(cpu.timer_hz / 100) * cpu.step, cpu.step,
				   (uint64_t)(1.02 * cpu.hz / cpu.timer_hz + 1), FIT_MAX_SAMPLES };

	cpu.ns = 1000 * uniform();
	ck_assert(sampler_run(
		(struct counters){ read_cycles, read_ticks, never_leaves, no_delay, &cpu }, plan,
		&trace));
	return fit_samples(trace.samples, trace.count, cpu.step, residuals);
}

static double off_ppm(struct fit fit, double ratio)
{
	return fabs(fit.ratio / ratio - 1) * 1e6;
}

static void expect_within(struct cpu cpu, double off, double bound)
{
	for (int run = 0; run < RUNS; run++) {
		const struct fit fit = calibrate(cpu);

		ck_assert_double_le(off_ppm(fit, true_ratio(cpu)), fmin(off, fit.error_ppm));
		ck_assert_double_le(fit.error_ppm, bound);
		ck_assert(!fit.moved && !fit.noisy);
	}
}

static const struct cpu plain = {
	.hz = 2399999123, .timer_hz = 25e6, .step = 1, .read_ns = 9, .jitter_ns = 1
};

START_TEST(quiet_cpu)
{
	expect_within(plain, 0.2, 3);
}

START_TEST(jitter)
{
	struct cpu cpu = plain;

	cpu.jitter_ns = 60;
	expect_within(cpu, 1, 10);
}

START_TEST(interrupts)
{
	struct cpu cpu = plain;

	cpu.interrupt_every_ns = 5000;
	cpu.interrupt_ns = 4000;
	expect_within(cpu, 0.3, 3);
}

START_TEST(slow_timer)
{
	struct cpu cpu = plain;

	cpu.timer_hz = 1e6;
	expect_within(cpu, 0.2, 3);
}

START_TEST(timer_that_moves_42_at_a_time)
{
	struct cpu cpu = plain;

	cpu.timer_hz = 24e6;
	cpu.step = 42;
	expect_within(cpu, 0.2, 3);
}

START_TEST(timer_that_misreads)
{
	struct cpu cpu = plain;

	cpu.misread_mask = 0x1ff;
	expect_within(cpu, 0.3, 3);
	ck_assert_uint_gt(trace.misreads, 0);
}

START_TEST(stuck_timer_ends_the_run)
{
	struct cpu cpu = plain;

	cpu.stuck = true;
	ck_assert(calibrate(cpu).ratio == 0 && trace.stuck);
}

START_TEST(stuck_counter_gives_no_ratio)
{
	struct cpu cpu = plain;

	cpu.hz = 0;
	ck_assert(calibrate(cpu).ratio == 0);
}

START_TEST(change_of_speed_is_reported)
{
	static const double factors[] = { 0.4, 0.95, 0.9999, 1.001, 1.5 };

	for (size_t i = 0; i < 4 * COUNT(factors); i++) {
		struct cpu cpu = plain;
		struct fit fit;

		cpu.change_at_ns = 2e6 + 6e6 * uniform();
		cpu.later_hz = cpu.hz * factors[i / 4];
		fit = calibrate(cpu);
		/* A healthy clock wanders by 100 ppm. */
		ck_assert_msg(fit.moved == (factors[i / 4] != 0.9999), "factor %g", factors[i / 4]);
		/* The bound covers both speeds. */
		ck_assert_double_le(fabs(true_ratio(cpu) / fit.ratio - 1) * 1e6, fit.error_ppm);
		ck_assert_double_le(fabs(true_ratio(cpu) * factors[i / 4] / fit.ratio - 1) * 1e6,
				    fit.error_ppm);
	}
}

/* Wander that is slower than one run is for the warm-up to see. */
START_TEST(wander_widens_the_bound_and_is_no_disturbance)
{
	static const double periods_ns[] = { 33e3, 1e6, 7e6 };

	for (size_t i = 0; i < COUNT(periods_ns); i++) {
		struct cpu cpu = plain;

		cpu.wander = 1e-4;
		cpu.wander_period_ns = periods_ns[i];
		expect_within(cpu, 100, 400);
	}
}

START_TEST(pause_of_the_counter_is_reported)
{
	for (int run = 0; run < RUNS; run++) {
		struct cpu cpu = plain;
		struct fit fit;

		cpu.pause_at_ns = 1e6 + 8e6 * uniform();
		cpu.pause_ns = 200 + 20000 * uniform();
		fit = calibrate(cpu);
		ck_assert(fit.moved);
		ck_assert_double_le(off_ppm(fit, true_ratio(cpu)), fit.error_ppm);
	}
}

/* These average out within a block. Samples are 2.4 us apart. */
START_TEST(even_pauses_are_reported)
{
	static const double periods_ns[] = { 43e3, 53e3, 67e3, 83e3, 127e3, 3100, 11e3 };

	for (size_t i = 0; i < COUNT(periods_ns); i++) {
		struct cpu cpu = plain;
		struct fit fit;

		cpu.pause_at_ns = cpu.pause_every_ns = periods_ns[i];
		cpu.pause_ns = 200;
		fit = calibrate(cpu);
		ck_assert_msg(fit.moved, "every %g ns", periods_ns[i]);
		if (periods_ns[i] > 40e3)
			ck_assert_double_le(off_ppm(fit, true_ratio(cpu)), fit.error_ppm);
	}
}

static uint64_t step_of(double per_read, double step)
{
	double differences[512];

	for (size_t i = 0; i < COUNT(differences); i++) {
		const double start = 1000 * step * uniform();
		const double end =
			start + per_read * (1 + (double)(i % 64) / 16) + (i % 50 ? 0 : 9000);

		differences[i] =
			floor(floor(end / step) * step) - floor(floor(start / step) * step);
	}
	return timer_step(differences, COUNT(differences));
}

START_TEST(step_is_measured)
{
	ck_assert_uint_eq(step_of(0.2, 1), 1);
	ck_assert_uint_eq(step_of(12, 1), 1);
	ck_assert_uint_eq(step_of(12, 17), 17);
	ck_assert_uint_eq(step_of(40, 17), 17);
	ck_assert_uint_eq(step_of(12, 125.0 / 3), 41);
}

/* As when another CPU contends for the timer during some of the reads. */
START_TEST(reads_of_two_speeds_are_no_step)
{
	double differences[512];

	for (size_t i = 0; i < COUNT(differences); i++)
		differences[i] = (double)(i % 3 + (i < 200 ? 3 : 13));
	ck_assert_uint_eq(timer_step(differences, COUNT(differences)), 1);
}

START_TEST(estimates_give_their_spread)
{
	double steady[] = { 100.1, 99.9, 100 }, moving[] = { 100, 60, 100 };
	const struct fit fit = fit_estimates(steady, 3, 200);

	ck_assert(fit.ratio == 100 && !fit.moved);
	ck_assert_double_eq_tol(fit.error_ppm, 1200, 1e-3);
	ck_assert(fit_estimates(moving, 3, 200).moved);
	ck_assert(fit_estimates(moving, 0, 200).ratio == 0);
}

SUITE(quiet_cpu, jitter, interrupts, slow_timer, timer_that_moves_42_at_a_time, timer_that_misreads,
      stuck_timer_ends_the_run, stuck_counter_gives_no_ratio, change_of_speed_is_reported,
      wander_widens_the_bound_and_is_no_disturbance, pause_of_the_counter_is_reported,
      even_pauses_are_reported, step_is_measured, reads_of_two_speeds_are_no_step,
      estimates_give_their_spread)
