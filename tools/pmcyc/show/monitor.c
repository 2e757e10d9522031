// SPDX-License-Identifier: MIT
#include "monitor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common.h"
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

static void table_row(FILE *out, const struct monitor *m, size_t g, int name_width)
{
	fprintf(out, "%-*s", name_width, m->groups.groups[g].name);
	print_column(out, 9, 1, m->states[g].hz / 1e6);
	print_column(out, 8, 0, m->states[g].busy_hz / 1e6);
	print_column(out, 6, 2, m->states[g].ipc);
	for (size_t e = 0; e < m->specs.count; e++) {
		const struct series *series = series_of(m, g, e);
		const int width = MAX((int)strlen(m->specs.events[e].spec.label), 13);

		if (m->specs.events[e].hidden)
			continue;
		if (series->whole)
			fprintf(out, " %*.0f%c", width, series->count,
				share_of(series) < 1 ? '*' :
				series->unverified   ? '?' :
						       ' ');
		else
			fprintf(out, " %*s ", width, state_of(m, g, series));
	}
	fputc('\n', out);
}

void output_table(FILE *out, const void *interval)
{
	const struct interval *now = interval;
	const struct monitor *m = now->monitor;
	int name_width = 4;

	for (size_t g = 0; g < m->groups.count; g++)
		name_width = MAX(name_width, (int)strlen(m->groups.groups[g].name));
	fprintf(out, "At %.3f s (* scaled, ? unverified)\n%-*s %9s %8s %6s", now->seconds,
		name_width, "CPU", "Mcycles/s", "busy MHz", "IPC");
	for (const struct requested_event *event = m->specs.events;
	     event < m->specs.events + m->specs.count; event++) {
		if (event->hidden)
			continue;
		fprintf(out, " %*s", MAX(13 - (int)strlen(event->spec.label), 0), "");
		print_plain(out, event->spec.label);
		fputc(' ', out);
	}
	fputc('\n', out);
	for (size_t g = 0; g < m->groups.count; g++)
		table_row(out, m, g, name_width);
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

/* PUTVAL and Prometheus escape alike. */
static void print_escaped(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\' || *text == '\n')
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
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

/* Each gives NaN where there is no sample. */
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
	const char *name, *type, *help;
	bool per_event;
	double (*value)(const struct monitor *m, size_t group, size_t event);
} metrics[] = {
	{ "pmcyc_events_total", "counter", "Events since the start, scaled for multiplexing.", true,
	  total_of },
	{ "pmcyc_event_running_ratio", "gauge",
	  "Share of the last interval in which the event had a counter.", true, running_of },
	{ "pmcyc_instructions_per_cycle", "gauge", "IPC over the last interval.", false, ipc_of },
	{ "pmcyc_effective_rate_hertz", "gauge", "Cycles a second and CPU over the last interval.",
	  false, hz_of },
	{ "pmcyc_busy_speed_hertz", "gauge", "The speed while not idle, over the last interval.",
	  false, busy_hz_of },
	{ "pmcyc_online_cpus", "gauge", "CPUs that were online for all of the last interval.",
	  false, online_of },
};

static void print_sample(FILE *out, const struct monitor *m, const struct metric *metric, size_t g,
			 size_t e)
{
	const double value = metric->value(m, g, e);

	if (isnan(value) || (metric->per_event && m->specs.events[e].hidden))
		return;
	fprintf(out, "%s{cpus=\"%s", metric->name, m->groups.groups[g].name);
	if (metric->per_event) {
		fputs("\",event=\"", out);
		print_escaped(out, m->specs.events[e].spec.label);
	}
	fprintf(out, "\"} %.17g\n", value);
}

static void print_health(FILE *out, const struct interval *now)
{
	print_metric_head(out, "pmcyc_last_reading_timestamp_seconds", "gauge",
			  "When these figures were read.");
	fprintf(out, "pmcyc_last_reading_timestamp_seconds %.3f\n", now->time);
	print_metric_head(out, "pmcyc_module_loaded", "gauge",
			  "Whether the pmcyc module is loaded.");
	fprintf(out, "pmcyc_module_loaded %d\n", now->module.loaded);
	print_metric_head(out, "pmcyc_module_state", "gauge",
			  "1 for the state that the module has on this CPU.");
	array_for_each(one, now->module.cpus)
		fprintf(out, "pmcyc_module_state{cpu=\"%d\",state=\"%s\"} 1\n", one->cpu,
			one->state);
	print_metric_head(out, "pmcyc_module_repairs_total", "counter",
			  "How often access was found closed, and opened again.");
	array_for_each(one, now->module.cpus)
		fprintf(out, "pmcyc_module_repairs_total{cpu=\"%d\"} %lld\n", one->cpu,
			one->repairs);
}

void output_prometheus(FILE *out, const void *interval)
{
	const struct monitor *m = ((const struct interval *)interval)->monitor;

	for (const struct metric *metric = metrics;
	     metric < metrics + sizeof(metrics) / sizeof(*metrics); metric++) {
		print_metric_head(out, metric->name, metric->type, metric->help);
		for (size_t g = 0; g < m->groups.count; g++) {
			for (size_t e = 0; e < (metric->per_event ? m->specs.count : 1); e++)
				print_sample(out, m, metric, g, e);
		}
	}
	print_health(out, interval);
}
