// SPDX-License-Identifier: MIT
#include "rate.h"

#define STEP_READS 512
#define MAX_ESTIMATES 1024

#define QUICK_NS 4000000
#define QUICK_SAMPLES 128

PMCYC_INLINE_ uint64_t read_timer(void *clock)
{
	(void)clock;
	return pmcyc_ticks_ordered();
}

PMCYC_INLINE_ uint64_t read_module(void *clock)
{
	(void)clock;
	return pmcyc_read_ordered();
}

/* The CPU's counter keeps running while another thread has the CPU, so it never misses time. */
PMCYC_INLINE_ uint64_t module_switches(void *clock)
{
	(void)clock;
	return 0;
}

PMCYC_INLINE_ uint64_t read_perf(void *clock)
{
	struct pmcyc_clock *c = clock;
	struct pmcyc_reading_ now;

	PMCYC_TRY_READ_(PMCYC_READ_ORDERED_COUNT_, &c->reader, now);
	return now.cycles != PMCYC_READ_FAILED_ ? now.cycles : pmcyc_source_read_(c).cycles;
}

PMCYC_INLINE_ uint64_t perf_switches(void *clock)
{
	struct pmcyc_clock *c = clock;

	pmcyc_catch_up_(c, 0);
	return c->switches.epoch;
}

void timer_check_begin(struct rate_meter *meter)
{
	meter->first = pmcyc_stamp_after_(0);
}

double timer_check_end(const struct rate_meter *meter, double *error)
{
	return pmcyc_timer_rate_(meter->first, 0, error);
}

bool cntfrq_agrees(uint64_t stated, double measured, double error)
{
	return pmcyc_stated_rate_holds_(stated, measured, error);
}

uint64_t measure_step(const struct pmcyc_clock *clock)
{
	double differences[STEP_READS];

	for (size_t i = 0; i < STEP_READS; i++) {
		const uint64_t first = pmcyc_source_ticks_(clock);

		sampler_delay(i / 2 % 32, i & 1);
		pmcyc_barrier_();
		differences[i] = (double)(pmcyc_source_ticks_(clock) - first);
	}
	/*
	 * A very slow timer may not have moved at all. In that case, use the step that was found
	 * when the clock was opened, which waited for the timer to move.
	 */
	return timer_step(differences, STEP_READS) ?: clock->timer.step;
}

/*
 * perf counts only this thread's cycles, so the samples lie on one line only between two context
 * switches. Try several times, and keep the longest stretch.
 */
static void sample_perf(struct rate_meter *meter, struct plan plan)
{
	const struct counters from = { read_perf, read_timer, perf_switches, sampler_delay,
				       &meter->clock };
	bool whole = false;

	meter->trace.count = meter->trace.misreads = 0;
	for (int tries = 0; tries < 10 && !whole && meter->trace.count < plan.samples / 2;
	     tries++) {
		whole = sampler_run(from, plan, &meter->stretch);
		if (meter->stretch.count > meter->trace.count)
			meter->trace = meter->stretch;
	}
}

/*
 * Whether the clock's cycles grow linearly with time. They do not if they leave out interrupts or
 * time spent in a hypervisor, or if they are only estimated.
 */
static bool lies_on_a_line(const struct pmcyc_clock *clock)
{
	return pmcyc_counts(clock) & PMCYC_COUNTS_KERNEL && !clock->source.trapped;
}

static struct fit fit_line(struct rate_meter *meter, uint64_t ns, size_t samples,
			   struct residual *residuals)
{
	struct plan plan = { pmcyc_ns_to_ticks(&meter->clock, ns), meter->step, 0, samples };

	/*
	 * step_cycles must be an upper bound. Add a tick, because a step of 41.7 ticks is sometimes
	 * 42, and add 2%, because the clock's estimate of the rate is rough.
	 */
	pmcyc_probe_(&meter->clock);
	plan.step_cycles = (uint64_t)(1.02 * (double)(plan.step + (plan.step > 1)) *
					      meter->clock.speed.rate.ratio +
				      1);
	if (pmcyc_source_of(&meter->clock) == PMCYC_SOURCE_MODULE)
		sampler_run((struct counters){ read_module, read_timer, module_switches,
					       sampler_delay, NULL },
			    plan, &meter->trace);
	else
		sample_perf(meter, plan);
	meter->misreads = meter->trace.misreads;
	return fit_samples(meter->trace.samples, meter->trace.count, meter->step, residuals);
}

/* The accuracy of one estimate from pmcyc_recalibrate(), in ppm. */
static double floor_ppm(const struct pmcyc_clock *clock)
{
	return pmcyc_counts(clock) && !clock->source.trapped ? 200 : 5000;
}

static struct fit repeat_estimates(struct rate_meter *meter, uint64_t ns,
				   struct residual *residuals)
{
	const uint64_t start = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_), every = ns / MAX_ESTIMATES;
	const uint64_t first_tick = pmcyc_source_ticks_(&meter->clock);
	double ratios[MAX_ESTIMATES];
	uint64_t elapsed = 0, last_tick = first_tick;
	size_t count = 0;
	struct fit fit;

	meter->misreads = 0;
	for (size_t tries = 0; tries < 3 || elapsed < ns; tries++) {
		const int err = pmcyc_recalibrate(&meter->clock);

		for (int reads = 0; reads < 256; reads++) {
			const uint64_t now = pmcyc_source_ticks_(&meter->clock);

			meter->misreads += now < last_tick;
			last_tick = now;
		}
		elapsed = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_) - start;
		if (err || count == MAX_ESTIMATES || elapsed < count * every)
			continue;
		ratios[count] = meter->clock.speed.rate.ratio;
		residuals[count] =
			(struct residual){ (double)(last_tick - first_tick), ratios[count] };
		count++;
	}
	fit = fit_estimates(ratios, count, floor_ppm(&meter->clock));
	/* Convert each residual from a ratio to cycles, over the time that one estimate covers. */
	for (size_t i = 0; i < count; i++)
		residuals[i].cycles = (residuals[i].cycles - fit.ratio) *
				      (double)(last_tick - first_tick) / (double)count;
	return fit;
}

struct fit measure_rate(struct rate_meter *meter, uint64_t ns, struct residual *residuals)
{
	return lies_on_a_line(&meter->clock) ? fit_line(meter, ns, FIT_MAX_SAMPLES, residuals) :
					       repeat_estimates(meter, ns, residuals);
}

struct fit measure_rate_quickly(struct rate_meter *meter)
{
	const uint64_t start = pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_);
	struct residual residuals[QUICK_SAMPLES];
	double ratio;
	int err;

	if (lies_on_a_line(&meter->clock))
		return fit_line(meter, QUICK_NS, QUICK_SAMPLES, residuals);
	err = pmcyc_recalibrate(&meter->clock);
	ratio = meter->clock.speed.rate.ratio;
	while (pmcyc_kernel_ns_(PMCYC_CLOCK_RAW_) - start < QUICK_NS)
		sampler_delay(10000, 0);
	/* Triple the error bound, because this is a single estimate and not a median. */
	return fit_estimates(&ratio, !err, 3 * floor_ppm(&meter->clock));
}
