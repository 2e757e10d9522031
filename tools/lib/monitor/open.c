// SPDX-License-Identifier: MIT
/* Resolves the events' names, and opens the events on each CPU. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/base/file.h"
#include "cpu_events.h"

#define SPARE_DESCRIPTORS 64
#define STARVED_AT_END_NS 40000000

static struct perf_event_attr attr_for(const struct pmcyc_event_id *id, const struct pmcyc_pmu *pmu,
				       unsigned int only)
{
	struct pmcyc_event_id request;

	pmcyc_event_for_pmu(id, pmu, &request);
	return (struct perf_event_attr){
		.type = request.type,
		.size = PERF_ATTR_SIZE_VER0,
		.config = request.config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = only == PMCYC_ONLY_KERNEL,
		.exclude_kernel = only == PMCYC_ONLY_USER,
		.exclude_hv = only != 0,
	};
}

static bool plan_event(struct monitor *m, struct catalog *catalog, size_t e, struct error *error)
{
	const struct pmcyc_event_spec *spec = &m->specs.events[e].spec;
	struct meaning meanings[PMCYC_MAX_PMUS];
	bool any = false;

	if (!catalog_resolve(catalog, spec->name, meanings, error))
		return false;
	for (size_t p = 0; p < catalog->count; p++) {
		const struct pmcyc_pmu *pmu = pmu_id(&catalog->pmus[p]);
		const bool meant = pmcyc_event_is_for(spec, pmu);

		m->plan[e].attrs[p] = attr_for(&meanings[p].id, pmu, spec->only);
		m->plan[e].support[p] = meant ? meanings[p].support : PMCYC_UNSUPPORTED;
		any |= meant;
	}
	if (!spec->only && !*spec->pmu && meanings[0].id.code == PMCYC_CODE_CYCLES && m->cycles > e)
		m->cycles = e;
	if (!spec->only && !*spec->pmu && meanings[0].id.code == PMCYC_CODE_INSTRUCTIONS &&
	    m->instructions > e)
		m->instructions = e;
	return any || set_error(error, "event '%s': there is no such PMU; pmcyc events lists them",
				spec->label);
}

static bool plan_cpus(struct monitor *m, const struct catalog *catalog)
{
	for (size_t g = 0; g < m->groups.count; g++) {
		cpuset_for_each(cpu, &m->groups.groups[g].cpus) {
			struct cpu_events *on_cpu = &m->cpus[m->cpu_count++];

			*on_cpu = (struct cpu_events){ .cpu = cpu, .group = g };
			while (on_cpu->pmu + 1 < catalog->count &&
			       !cpuset_has(&catalog->pmus[on_cpu->pmu].cpus, cpu))
				on_cpu->pmu++;
			on_cpu->counters = calloc(m->specs.count, sizeof(*on_cpu->counters));
			if (!on_cpu->counters)
				return false;
		}
	}
	return true;
}

/*
 * Raises the soft limit by "more". If that exceeds the hard limit, which only root may raise, an
 * ordinary user gets the hard limit.
 */
static void raise_descriptor_limit(rlim_t more)
{
	struct rlimit limit, wanted;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return;
	wanted.rlim_cur = limit.rlim_cur + more;
	wanted.rlim_max = limit.rlim_max > wanted.rlim_cur ? limit.rlim_max : wanted.rlim_cur;
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &wanted))
		setrlimit(RLIMIT_NOFILE, &limit);
}

static bool explain(const struct monitor *m, int err, struct error *error)
{
	if (err == -EACCES || err == -EPERM)
		return set_error(
			error,
			"no right to count on CPUs, with kernel.perf_event_paranoid=%lld; run as root, or with CAP_PERFMON if that setting is 2 or less, or run sudo sysctl kernel.perf_event_paranoid=0%s",
			read_number(0, "/proc/sys/kernel/perf_event_paranoid"),
			err == -EPERM ? "; a container must allow perf_event_open too" : "");
	if (err == -EMFILE)
		return set_error(
			error,
			"%zu events on %zu CPUs need more descriptors than the hard limit allows; raise it (ulimit -Hn, LimitNOFILE) to %zu",
			m->specs.count, m->cpu_count,
			m->specs.count * m->cpu_count + SPARE_DESCRIPTORS);
	return set_error(error, "perf cannot count: %s", strerror(-err));
}

/*
 * Warns if the event is unsupported, unverified or split from its group. Returns whether the event
 * is reported and is open on any CPU.
 */
static bool comment_on(const struct monitor *m, size_t e)
{
	bool opened = false, unverified = false, lacking = false;
	struct error remark = { "" };

	for (size_t i = 0; i < m->cpu_count; i++) {
		const struct cpu_events *on_cpu = &m->cpus[i];

		opened |= on_cpu->open && on_cpu->counters[e].fd >= 0;
		lacking |= on_cpu->open && on_cpu->counters[e].fd < 0;
		unverified |= series_of(m, on_cpu->group, e)->unverified;
	}
	if (lacking)
		set_error(&remark, "event '%s' is unsupported %s", m->specs.events[e].spec.label,
			  opened ? "on some CPUs, which its sums leave out" :
				   "here, and is not counted");
	else if (unverified)
		set_error(
			&remark,
			"cannot tell whether this core has event '%s', which counts 0 if it does not; import the core's list with pmcyc events import",
			m->specs.events[e].spec.label);
	else if (m->plan[e].crowded)
		set_error(&remark, "event '%s' does not fit into its group, and is counted apart",
			  m->specs.events[e].spec.label);
	if (*remark.text && !m->specs.events[e].hidden)
		m->warn(remark.text);
	return opened && !m->specs.events[e].hidden;
}

bool monitor_open(struct monitor *m, struct catalog *catalog, struct error *error)
{
	bool any_event = false, any_cpu = false;

	m->cycles = m->instructions = SIZE_MAX;
	m->cpu_count = 0;
	m->plan = calloc(m->specs.count, sizeof(*m->plan));
	m->cpus = calloc(cpuset_count(&m->groups.all), sizeof(*m->cpus));
	m->series = calloc(m->groups.count, m->specs.count * sizeof(*m->series));
	m->states = calloc(m->groups.count, sizeof(*m->states));
	if (!m->plan || !m->cpus || !m->series || !m->states || !plan_cpus(m, catalog))
		return set_error(error, "out of memory");
	for (size_t e = 0; e < m->specs.count; e++) {
		if (plan_event(m, catalog, e, error))
			continue;
		if (!m->skips_unknown)
			return false;
		m->warn(error->text);
		m->specs.events[e].hidden = true;
	}

	raise_descriptor_limit(m->specs.count * m->cpu_count + SPARE_DESCRIPTORS);
	for (size_t i = 0; i < m->cpu_count; i++) {
		const int err = cpu_events_open(m, &m->cpus[i]);

		if (err)
			return explain(m, err, error);
		any_cpu |= m->cpus[i].open;
	}
	for (size_t e = 0; e < m->specs.count; e++)
		any_event |= comment_on(m, e);
	if (any_cpu && !any_event)
		return set_error(
			error,
			"none of the events is supported here; pmcyc events lists those that are");
	monitor_restart(m);
	return true;
}

void monitor_close(struct monitor *m)
{
	/*
	 * A short run can end before monitor_read() has waited long enough to warn about a group
	 * that never gets its counters. So check once more, with a shorter threshold.
	 */
	if (m->readings > 1)
		tell_of_starved_groups(m, STARVED_AT_END_NS);
	for (size_t i = 0; i < m->cpu_count; i++) {
		cpu_events_close(m, &m->cpus[i]);
		free(m->cpus[i].counters);
	}
	free(m->cpus);
	free(m->plan);
	free(m->series);
	free(m->states);
	free(m->idle_seconds);
	free(m->specs.events);
	groups_free(&m->groups);
	memset(m, 0, sizeof(*m));
}
