// SPDX-License-Identifier: MIT
/* One interval's counts. */
#include <math.h>
#include <pmcyc.h>
#include <unistd.h>

#include "watched.h"

static bool read_tally(int fd, struct pmcyc_tally_ *tally)
{
	return fd >= 0 && read(fd, tally, sizeof(*tally)) == sizeof(*tally);
}

/* Returns whether the CPU stayed online. If not, its events are dead for good, and their time stands still. */
static bool read_cpu(struct monitor *m, struct watched_cpu *watched)
{
	bool first = true, stayed = true;

	for (size_t e = 0; e < m->specs.count; e++) {
		struct series *series = series_of(m, watched->group, e);
		struct counter *counter = &watched->counters[e];
		struct pmcyc_tally_ now, again;
		struct advance step;

		if (!read_tally(counter->fd, &now))
			continue;
		step = counter_advance(counter, now);
		if (first && step.enabled_ns < m->interval_ns - m->interval_ns / 256)
			stayed = read_tally(counter->fd, &again) && again.enabled != now.enabled;
		first = false;

		series->total += (uint64_t)(step.total + 0.5);
		series->count += step.count;
		series->enabled_ns += step.enabled_ns;
		series->running_ns += step.running_ns;
		series->counted |= step.running_ns > 0;
		series->whole &= step.running_ns > 0 || !step.enabled_ns;
	}
	return stayed;
}

/*
 * Events a second and CPU, or NaN unless the whole group has a count. We can be
 * preempted between two reads, so each event goes by its own time.
 */
static double rate_of(const struct monitor *m, size_t group, size_t event)
{
	const struct series *series = event < m->specs.count ? series_of(m, group, event) : NULL;

	return series && series->whole ? series->count * 1e9 / (double)series->enabled_ns : NAN;
}

void monitor_read(struct monitor *m)
{
	const uint64_t now = pmcyc_kernel_now_();

	m->interval_ns = now - m->read_at;
	m->read_at = now;
	memset(m->states, 0, m->groups.count * sizeof(*m->states));
	for (struct series *s = m->series; s < m->series + m->groups.count * m->specs.count; s++) {
		s->count = 0;
		s->enabled_ns = s->running_ns = 0;
		s->whole = true;
	}
	for (struct watched_cpu *watched = m->cpus; watched < m->cpus + m->cpu_count; watched++) {
		if (watched->open && read_cpu(m, watched)) {
			m->states[watched->group].online++;
			continue;
		}
		watched_close(m, watched);
		watched_open(m, watched);
	}

	for (size_t g = 0; g < m->groups.count; g++) {
		for (size_t e = 0; e < m->specs.count; e++)
			series_of(m, g, e)->whole &= series_of(m, g, e)->running_ns > 0;
		m->states[g].hz = rate_of(m, g, m->cycles);
		m->states[g].ipc = m->states[g].hz > 0 ?
					   rate_of(m, g, m->instructions) / m->states[g].hz :
					   NAN;
	}
}

void monitor_restart(struct monitor *m)
{
	m->read_at = pmcyc_kernel_now_();
	monitor_read(m);
	for (struct series *s = m->series; s < m->series + m->groups.count * m->specs.count; s++)
		*s = (struct series){ .opened = s->opened, .unverified = s->unverified };
}
