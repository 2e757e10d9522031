// SPDX-License-Identifier: MIT
/* Reads the counts of one interval. */
#include <math.h>
#include <pmcyc/uapi.h>
#include <string.h>
#include <unistd.h>

#include "busy.h"
#include "cpu_events.h"
#include "lib/base/now.h"

/* Many times longer than perf's multiplexing takes to give every group of events its turn. */
#define STARVED_NS NS_PER_S

static bool read_totals(int fd, struct pmcyc_event_totals *totals)
{
	return fd >= 0 && read(fd, totals, sizeof(*totals)) == sizeof(*totals);
}

/*
 * Reads one CPU's events, and returns whether the CPU stayed online. Once a CPU has gone offline,
 * its events never count again and their enabled time stops, which is how this is detected.
 */
static bool read_cpu(struct monitor *m, struct cpu_events *on_cpu)
{
	bool first = true, stayed = true;

	for (size_t e = 0; e < m->specs.count; e++) {
		struct series *series = series_of(m, on_cpu->group, e);
		struct counter *counter = &on_cpu->counters[e];
		struct pmcyc_event_totals now, again;
		struct advance step;

		if (!read_totals(counter->fd, &now))
			continue;
		step = counter_advance(counter, now);
		if (first && step.enabled_ns < m->interval_ns - m->interval_ns / 256)
			stayed = read_totals(counter->fd, &again) && again.enabled != now.enabled;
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
 * Returns the events per second and per CPU, or NaN unless every CPU in the group has counted the
 * event. This thread can be preempted between reading two events, so each count is divided by its
 * own enabled time.
 */
static double rate_of(const struct monitor *m, size_t group, size_t event)
{
	const struct series *series = event < m->specs.count ? series_of(m, group, event) : NULL;

	return series && series->whole ? series->count * 1e9 / (double)series->enabled_ns : NAN;
}

void tell_of_starved_groups(struct monitor *m, uint64_t waited_ns)
{
	for (const struct cpu_events *on_cpu = m->cpus; on_cpu < m->cpus + m->cpu_count; on_cpu++) {
		for (size_t e = 0; on_cpu->open && e + 1 < m->specs.count; e++) {
			const struct counter *counter = &on_cpu->counters[e];
			struct error said;

			if (m->plan[e].starved || m->specs.events[e].spec.follows ||
			    !m->specs.events[e + 1].spec.follows || counter->owed_ns < waited_ns)
				continue;
			m->plan[e].starved = true;
			set_error(
				&said,
				"the group that begins with '%s' is never counted on CPU %d: it needs more counters at once than are free, as %s; take an event out of it",
				m->specs.events[e].spec.label, on_cpu->cpu,
				access(PMCYC_SYSFS, F_OK) ?
					"the NMI watchdog or another pinned event holds one" :
					"the pmcyc module holds the cycle counter");
			m->warn(said.text);
		}
	}
}

void monitor_read(struct monitor *m)
{
	const uint64_t now = now_ns();

	m->interval_ns = now - m->read_at;
	m->read_at = now;
	memset(m->states, 0, m->groups.count * sizeof(*m->states));
	for (struct series *s = m->series; s < m->series + m->groups.count * m->specs.count; s++) {
		s->count = 0;
		s->enabled_ns = s->running_ns = 0;
		s->whole = true;
	}
	for (struct cpu_events *on_cpu = m->cpus; on_cpu < m->cpus + m->cpu_count; on_cpu++) {
		if (on_cpu->open && read_cpu(m, on_cpu)) {
			m->states[on_cpu->group].online++;
			continue;
		}
		cpu_events_close(m, on_cpu);
		cpu_events_open(m, on_cpu);
	}

	for (size_t g = 0; g < m->groups.count; g++) {
		for (size_t e = 0; e < m->specs.count; e++)
			series_of(m, g, e)->whole &= series_of(m, g, e)->running_ns > 0;
		m->states[g].hz = rate_of(m, g, m->cycles);
		m->states[g].ipc = m->states[g].hz > 0 ?
					   rate_of(m, g, m->instructions) / m->states[g].hz :
					   NAN;
	}
	busy_read(m);
	tell_of_starved_groups(m, STARVED_NS);
	m->readings++;
}

void monitor_restart(struct monitor *m)
{
	m->read_at = now_ns();
	monitor_read(m);
	for (struct series *s = m->series; s < m->series + m->groups.count * m->specs.count; s++)
		*s = (struct series){ .opened = s->opened, .unverified = s->unverified };
}
