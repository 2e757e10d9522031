// SPDX-License-Identifier: MIT
/* From names to open events. */
#include <sys/resource.h>
#include <unistd.h>

#include "../file.h"
#include "watched.h"

#define SPARE_DESCRIPTORS 64

static int open_in_kernel(const struct pmcyc_perf_attr_ *attr, int cpu, int leader)
{
	return (int)pmcyc_sys_(SYS_perf_event_open, (long)attr, -1, cpu, leader,
			       PMCYC_PERF_FD_CLOEXEC_);
}

void watched_close(const struct monitor *m, struct watched_cpu *watched)
{
	for (size_t e = m->specs.count; watched->open && e-- > 0;) {
		if (watched->counters[e].fd >= 0)
			close(watched->counters[e].fd);
	}
	watched->open = false;
}

static int open_one(struct monitor *m, struct watched_cpu *watched, size_t e, int *leader)
{
	struct planned_event *plan = &m->plan[e];
	const struct pmcyc_perf_attr_ *attr = &plan->attrs[watched->pmu];
	int fd;

	*leader = m->specs.events[e].follows ? *leader : -1;
	if (plan->support[watched->pmu] == PMCYC_LACKS_)
		return -ENOENT;
	fd = m->open_event(attr, watched->cpu, *leader);
	if (fd == -EINVAL && *leader >= 0) {
		fd = m->open_event(attr, watched->cpu, -1);
		plan->crowded |= fd >= 0;
	}
	if (fd >= 0) {
		series_of(m, watched->group, e)->opened = true;
		series_of(m, watched->group, e)->unverified |=
			plan->support[watched->pmu] == PMCYC_MAY_HAVE_;
		*leader = *leader < 0 ? fd : *leader;
	}
	return fd;
}

int watched_open(struct monitor *m, struct watched_cpu *watched)
{
	int leader = -1, err = 0;

	watched->open = true;
	for (size_t e = 0; e < m->specs.count; e++) {
		const int fd = err ?: open_one(m, watched, e, &leader);

		watched->counters[e] = (struct counter){ .fd = fd < 0 ? -1 : fd };
		if (fd == -ENODEV || (fd < 0 && !pmcyc_no_such_event_(fd)))
			err = fd;
	}
	if (err)
		watched_close(m, watched);
	return err == -ENODEV ? 0 : err;
}

static bool plan_event(struct monitor *m, struct catalog *catalog, size_t e,
		       struct problem *problem)
{
	const struct event_spec *spec = &m->specs.events[e];
	struct meaning meanings[PMCYC_MAX_PMUS_];
	bool any = false;

	if (!catalog_resolve(catalog, spec->name, meanings, problem))
		return false;
	for (size_t p = 0; p < catalog->count; p++) {
		const char *name = catalog->pmus[p].id.name;
		/* As perf does, it takes armv8_pmuv3 for armv8_pmuv3_0. */
		const bool meant =
			!strncmp(name, spec->pmu, strlen(spec->pmu)) || !strcmp(spec->pmu, "cpu");

		meanings[p].id.only = spec->only;
		pmcyc_describe_event_(&meanings[p].id, pmu_id(&catalog->pmus[p]),
				      &m->plan[e].attrs[p]);
		m->plan[e].support[p] = meant ? meanings[p].support : PMCYC_LACKS_;
		any |= meant;
	}
	if (!spec->only && !*spec->pmu && meanings[0].id.code == PMCYC_EVENT_CYCLES_ &&
	    m->cycles > e)
		m->cycles = e;
	if (!spec->only && !*spec->pmu && meanings[0].id.code == PMCYC_EVENT_INSTRUCTIONS_ &&
	    m->instructions > e)
		m->instructions = e;
	return any || refuse(problem, "event '%s': there is no such PMU; pmcyc events lists them",
			     spec->label);
}

static bool plan_cpus(struct monitor *m, const struct catalog *catalog)
{
	for (size_t g = 0; g < m->groups.count; g++) {
		cpuset_for_each(cpu, &m->groups.groups[g].cpus) {
			struct watched_cpu *watched = &m->cpus[m->cpu_count++];

			*watched = (struct watched_cpu){ .cpu = cpu, .group = g };
			while (watched->pmu + 1 < catalog->count &&
			       !cpuset_has(&catalog->pmus[watched->pmu].cpus, cpu))
				watched->pmu++;
			watched->counters = calloc(m->specs.count, sizeof(*watched->counters));
			if (!watched->counters)
				return false;
		}
	}
	return true;
}

/* Root may raise the hard limit too. */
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

static bool explain(const struct monitor *m, int err, struct problem *problem)
{
	if (err == -EACCES || err == -EPERM)
		return refuse(
			problem,
			"no right to count on CPUs, with kernel.perf_event_paranoid=%lld: run as root, or sudo sysctl kernel.perf_event_paranoid=0%s",
			read_number(0, "/proc/sys/kernel/perf_event_paranoid"),
			err == -EPERM ? "; a container must allow perf_event_open too" : "");
	if (err == -EMFILE)
		return refuse(
			problem,
			"%zu events on %zu CPUs need more descriptors than the hard limit allows; raise it (ulimit -Hn, LimitNOFILE) to %zu",
			m->specs.count, m->cpu_count,
			m->specs.count * m->cpu_count + SPARE_DESCRIPTORS);
	return refuse(problem, "perf cannot count: %s", strerror(-err));
}

/* Returns whether the event is counted anywhere. */
static bool comment_on(const struct monitor *m, size_t e)
{
	bool opened = false, unverified = false, lacking = false;
	struct problem remark = { "" };

	for (size_t i = 0; i < m->cpu_count; i++) {
		const struct watched_cpu *watched = &m->cpus[i];

		opened |= watched->open && watched->counters[e].fd >= 0;
		lacking |= watched->open && watched->counters[e].fd < 0;
		unverified |= series_of(m, watched->group, e)->unverified;
	}
	if (lacking)
		refuse(&remark, "event '%s' is unsupported %s", m->specs.events[e].label,
		       opened ? "on some CPUs, which its sums leave out" :
				"here, and is not counted");
	else if (unverified)
		refuse(&remark,
		       "whether the core has event '%s' cannot be known without its list; if not, it counts 0",
		       m->specs.events[e].label);
	else if (m->plan[e].crowded)
		refuse(&remark, "event '%s' does not fit into its group, and is counted apart",
		       m->specs.events[e].label);
	if (*remark.text && !m->specs.events[e].hidden)
		m->warn(remark.text);
	return opened && !m->specs.events[e].hidden;
}

bool monitor_open(struct monitor *m, struct catalog *catalog, struct problem *problem)
{
	bool any_event = false, any_cpu = false;

	m->open_event = m->open_event ?: open_in_kernel;
	m->cycles = m->instructions = SIZE_MAX;
	m->cpu_count = 0;
	m->plan = calloc(m->specs.count, sizeof(*m->plan));
	m->cpus = calloc(cpuset_count(&m->groups.all), sizeof(*m->cpus));
	m->series = calloc(m->groups.count, m->specs.count * sizeof(*m->series));
	m->states = calloc(m->groups.count, sizeof(*m->states));
	if (!m->plan || !m->cpus || !m->series || !m->states || !plan_cpus(m, catalog))
		return refuse(problem, "out of memory");
	for (size_t e = 0; e < m->specs.count; e++) {
		if (plan_event(m, catalog, e, problem))
			continue;
		if (!m->skips_unknown)
			return false;
		m->warn(problem->text);
		m->specs.events[e].hidden = true;
	}

	raise_descriptor_limit(m->specs.count * m->cpu_count + SPARE_DESCRIPTORS);
	for (size_t i = 0; i < m->cpu_count; i++) {
		const int err = watched_open(m, &m->cpus[i]);

		if (err)
			return explain(m, err, problem);
		any_cpu |= m->cpus[i].open;
	}
	for (size_t e = 0; e < m->specs.count; e++)
		any_event |= comment_on(m, e);
	if (any_cpu && !any_event)
		return refuse(
			problem,
			"none of the events is supported here; pmcyc events lists those that are");
	monitor_restart(m);
	return true;
}

void monitor_close(struct monitor *m)
{
	for (size_t i = 0; i < m->cpu_count; i++) {
		watched_close(m, &m->cpus[i]);
		free(m->cpus[i].counters);
	}
	free(m->cpus);
	free(m->plan);
	free(m->series);
	free(m->states);
	free(m->specs.events);
	groups_free(&m->groups);
	memset(m, 0, sizeof(*m));
}
