// SPDX-License-Identifier: MIT
#include "monitor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common.h"
#include "prometheus.h"
#include "lib/base/text.h"
#include "lib/monitor/collectd_name.h"

#define COLLECTD_NAME_SIZE 128

static double share_of(const struct series *series)
{
	return series->enabled_ns ? (double)series->running_ns / (double)series->enabled_ns : NAN;
}

static const char *state_of(const struct monitor *m, size_t group, const struct series *series)
{
	if (series->whole)
		return series->running_ns < series->enabled_ns ? "scaled" : "counted";
	if (!m->states[group].online)
		return "offline";
	return series->opened ? "not counted" : "unsupported";
}

static void add_row(struct table *table, const struct monitor *m, size_t g)
{
	table_cell(table, "%s", m->groups.groups[g].name);
	add_decimal(table, 1, m->states[g].hz / 1e6);
	add_decimal(table, 0, m->states[g].busy_hz / 1e6);
	add_decimal(table, 2, m->states[g].ipc);
	for (size_t e = 0; e < m->specs.count; e++) {
		const struct series *series = series_of(m, g, e);
		const char *mark = share_of(series) < 1 ? "*" : series->unverified ? "?" : "";

		if (m->specs.events[e].hidden)
			continue;
		if (series->whole)
			table_cell(table, "%s%s", mark, count_text(round(series->count)).text);
		else
			table_cell(table, "%s", state_of(m, g, series));
	}
}

void output_table(FILE *out, const void *interval)
{
	const struct interval *now = interval;
	const struct monitor *m = now->monitor;
	struct table table = { .continues = true };

	fprintf(out, "At %.3f s (* scaled, ? unverified)\n", now->seconds);
	table_column(&table, "CPU", COLUMN_TEXT, RANK_ALWAYS);
	table_column(&table, "Mcycles/s", COLUMN_NUMBER, 1);
	table_column(&table, "busy MHz", COLUMN_NUMBER, 1);
	table_column(&table, "IPC", COLUMN_NUMBER, 1);
	for (size_t e = 0; e < m->specs.count; e++) {
		if (!m->specs.events[e].hidden)
			table_column(&table, m->specs.events[e].spec.label, COLUMN_NUMBER, 1);
	}
	for (size_t g = 0; g < m->groups.count; g++)
		add_row(&table, m, g);
	table_print(&table, out);
}

static json_t *group_json(const struct monitor *m, size_t g)
{
	json_t *events = json_array();

	for (size_t e = 0; e < m->specs.count; e++) {
		const struct series *s = series_of(m, g, e);

		if (m->specs.events[e].hidden)
			continue;
		json_array_append_new(
			events,
			json_pack("{so ss so so so sb}", "name",
				  json_text(m->specs.events[e].spec.label), "state",
				  state_of(m, g, s), "count",
				  s->whole ? json_integer(llround(s->count)) : json_null(), "total",
				  s->counted ? json_integer((json_int_t)s->total) : json_null(),
				  "running", real_or_null(share_of(s)), "unverified",
				  s->unverified));
	}
	return json_pack("{ss sI so so so so}", "cpus", m->groups.groups[g].name, "online",
			 (json_int_t)m->states[g].online, "hz", real_or_null(m->states[g].hz),
			 "busy_hz", real_or_null(m->states[g].busy_hz), "ipc",
			 real_or_null(m->states[g].ipc), "events", events);
}

static json_t *module_json(const struct module_state *module)
{
	json_t *cpus = module->loaded ? json_array() : json_null();

	array_for_each(one, module->cpus)
		json_array_append_new(cpus, json_pack("{si so sI}", "cpu", one->cpu, "state",
						      json_text(one->state), "repairs",
						      (json_int_t)one->repairs));
	return cpus;
}

void output_json(FILE *out, const void *interval)
{
	const struct interval *now = interval;
	json_t *groups = json_array(), *document;

	for (size_t g = 0; g < now->monitor->groups.count; g++)
		json_array_append_new(groups, group_json(now->monitor, g));
	document = json_pack("{si sf sf sf so so}", "format", 1, "time", now->time, "seconds",
			     now->seconds, "interval", (double)now->monitor->interval_ns / 1e9,
			     "groups", groups, "module", module_json(&now->module));
	json_dumpf(document, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(document);
}

static void putval_start(FILE *out, const struct interval *now, size_t g, const char *type,
			 const char *label)
{
	const char *const parts[] = { now->host, now->monitor->groups.groups[g].name, type, label };
	const char *const marks[] = { "PUTVAL \"", "/" COLLECTD_PLUGIN "-", "/", "-" };
	char name[COLLECTD_NAME_SIZE];

	for (int i = 0; i < 4; i++) {
		collectd_name(name, sizeof(name), parts[i]);
		fputs(marks[i], out);
		print_escaped(out, name);
	}
	fprintf(out, "\" interval=%.3f N:", now->planned_seconds);
}

void output_putval(FILE *out, const void *interval)
{
	const struct interval *now = interval;
	const struct monitor *m = now->monitor;

	for (size_t g = 0; g < m->groups.count; g++) {
		for (size_t e = 0; e < m->specs.count; e++) {
			if (m->specs.events[e].hidden || !series_of(m, g, e)->counted)
				continue;
			putval_start(out, now, g, "counter", m->specs.events[e].spec.label);
			fprintf(out, "%" PRIu64 "\n", series_of(m, g, e)->total);
		}
		if (!isnan(m->states[g].ipc)) {
			putval_start(out, now, g, "gauge", "ipc");
			fprintf(out, "%.6g\n", m->states[g].ipc);
		}
		if (!isnan(m->states[g].hz)) {
			putval_start(out, now, g, "frequency", "effective");
			fprintf(out, "%.0f\n", m->states[g].hz);
		}
	}
}

/* These functions return NaN if the event has no sample. */
static double total_of(const struct monitor *m, size_t g, size_t e)
{
	return series_of(m, g, e)->counted ? (double)series_of(m, g, e)->total : NAN;
}

static double running_of(const struct monitor *m, size_t g, size_t e)
{
	return share_of(series_of(m, g, e));
}

static double ipc_of(const struct monitor *m, size_t g, size_t e __attribute__((unused)))
{
	return m->states[g].ipc;
}

static double hz_of(const struct monitor *m, size_t g, size_t e __attribute__((unused)))
{
	return m->states[g].hz;
}

static double busy_hz_of(const struct monitor *m, size_t g, size_t e __attribute__((unused)))
{
	return m->states[g].busy_hz;
}

static double online_of(const struct monitor *m, size_t g, size_t e __attribute__((unused)))
{
	return (double)m->states[g].online;
}

static const struct metric {
	struct metric_name name;
	bool per_event;
	double (*value)(const struct monitor *m, size_t group, size_t event);
} metrics[] = {
	{ { "pmcyc_events_total", "counter", "Events since the start, scaled for multiplexing." },
	  true,
	  total_of },
	{ { "pmcyc_event_running_ratio", "gauge",
	    "Share of the last interval in which the event had a counter." },
	  true,
	  running_of },
	{ { "pmcyc_instructions_per_cycle", "gauge", "IPC over the last interval." },
	  false,
	  ipc_of },
	{ { "pmcyc_effective_rate_hertz", "gauge",
	    "Cycles a second and CPU over the last interval." },
	  false,
	  hz_of },
	{ { "pmcyc_busy_speed_hertz", "gauge",
	    "The speed while not idle, over the last interval." },
	  false,
	  busy_hz_of },
	{ { "pmcyc_online_cpus", "gauge", "CPUs that were online for all of the last interval." },
	  false,
	  online_of },
};

static void print_samples(const struct exposition *to, const struct monitor *m,
			  const struct metric *metric, size_t g)
{
	for (size_t e = 0; e < (metric->per_event ? m->specs.count : 1); e++) {
		if (!metric->per_event || !m->specs.events[e].hidden)
			print_sample(to, metric->value(m, g, e),
				     (const char *[]){ "cpus", m->groups.groups[g].name, "event",
						       metric->per_event ?
							       m->specs.events[e].spec.label :
							       NULL,
						       NULL });
	}
}

static void print_health(struct exposition *to, const struct interval *now)
{
	static const struct metric_name
		time = { "pmcyc_last_reading_timestamp_seconds", "gauge",
			 "When these figures were read." },
		loaded = { "pmcyc_module_loaded", "gauge", "Whether the pmcyc module is loaded." },
		state = { "pmcyc_module_state", "gauge",
			  "1 for the state that the module has on this CPU." },
		repairs = { "pmcyc_module_repairs_total", "counter",
			    "How often access was found closed, and opened again." };

	begin_metric(to, &time);
	print_sample(to, now->time, NULL);
	begin_metric(to, &loaded);
	print_sample(to, now->module.loaded, NULL);
	begin_metric(to, &state);
	array_for_each(one, now->module.cpus)
		print_sample(to, 1,
			     (const char *[]){ "cpu", number_text(one->cpu).text, "state",
					       one->state, NULL });
	begin_metric(to, &repairs);
	array_for_each(one, now->module.cpus)
		print_sample(to, (double)one->repairs,
			     (const char *[]){ "cpu", number_text(one->cpu).text, NULL });
}

void output_prometheus(FILE *out, const void *interval)
{
	const struct interval *now = interval;
	struct exposition to = { .out = out, .writer = now->writer };

	for (const struct metric *metric = metrics;
	     metric < metrics + sizeof(metrics) / sizeof(*metrics); metric++) {
		begin_metric(&to, &metric->name);
		for (size_t g = 0; g < now->monitor->groups.count; g++)
			print_samples(&to, now->monitor, metric, g);
	}
	print_health(&to, now);
}
