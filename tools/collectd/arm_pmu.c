// SPDX-License-Identifier: MIT
/* The collectd plug-in. It takes intel_pmu's configuration, and gives its counter names. */
#include <collectd/core/daemon/collectd.h>
#include <collectd/core/daemon/plugin.h>

#include "lib/machine.h"
#include "lib/monitor/output.h"

static struct monitor monitor;
static char *list_path;
static bool reports[PMCYC_CACHE_ + 1]; /* by perf's type */
static bool misconfigured;

static void warn(const char *text)
{
	WARNING(COLLECTD_PLUGIN ": %s", text);
}

static bool take_strings(const oconfig_item_t *item, bool cores, struct problem *problem)
{
	if (!item->values_num)
		return refuse(problem, "%s takes one string or more", item->key);
	for (int i = 0; i < item->values_num; i++) {
		const char *text = item->values[i].value.string;

		if (item->values[i].type != OCONFIG_TYPE_STRING)
			return refuse(problem, "%s takes strings, in quotes", item->key);
		/* Cores "" is every core by itself. */
		if (cores && !*text && item->values_num == 1)
			return true;
		if (cores ? !groups_parse(&monitor.groups, text, false, problem) :
			    !specs_parse(&monitor.specs, text, true, problem))
			return false;
	}
	return true;
}

static bool take_option(const oconfig_item_t *item, struct problem *problem)
{
	static const char *const switches[PMCYC_CACHE_ + 1] = {
		[PMCYC_GENERIC_] = "ReportKernelPMUEvents",
		[PMCYC_SOFTWARE_] = "ReportSoftwareEvents",
		[PMCYC_CACHE_] = "ReportHardwareCacheEvents",
	};
	bool uncore_apart;

	for (int type = 0; type <= PMCYC_CACHE_; type++) {
		if (switches[type] && !strcasecmp(item->key, switches[type]))
			return !cf_util_get_boolean(item, &reports[type]) ||
			       refuse(problem, "%s takes true or false", item->key);
	}
	if (!strcasecmp(item->key, "EventList"))
		return !cf_util_get_string(item, &list_path) ||
		       refuse(problem, "EventList takes one path");
	if (!strcasecmp(item->key, "HardwareEvents") || !strcasecmp(item->key, "Cores"))
		return take_strings(item, !strcasecmp(item->key, "Cores"), problem);
	/* It concerns uncore PMUs, which this plug-in does not count. */
	if (!strcasecmp(item->key, "DispatchMultiPmu"))
		return !cf_util_get_boolean(item, &uncore_apart) ||
		       refuse(problem, "%s takes true or false", item->key);
	return refuse(problem, "unknown option \"%s\"", item->key);
}

static int configure(oconfig_item_t *block)
{
	struct problem problem;

	for (int i = 0; i < block->children_num; i++) {
		if (!take_option(&block->children[i], &problem)) {
			ERROR(COLLECTD_PLUGIN ": %s", problem.text);
			misconfigured = true;
		}
	}
	return misconfigured ? -1 : 0;
}

/* Each event once, under its first name. intel_pmu's hardware events end at bus-cycles. */
static bool add_reported(struct problem *problem)
{
	const struct pmcyc_generic_ *first = pmcyc_generics_();

	for (const struct pmcyc_generic_ *event = first; event->name; event++) {
		const bool alias = event > first && event->type == event[-1].type &&
				   event->config == event[-1].config;

		if (reports[event->type] && !alias &&
		    (event->type != PMCYC_GENERIC_ || event->config <= 6) &&
		    !specs_parse(&monitor.specs, event->name, false, problem))
			return false;
	}
	return monitor.specs.count || refuse(problem, "no events are configured");
}

static bool choose_cpus(struct problem *problem)
{
	struct cpuset present;

	machine_cpus(&present, "present");
	cpuset_for_each(cpu, &monitor.groups.all) {
		if (!cpuset_has(&present, cpu))
			return refuse(problem, "Cores: there is no CPU %d", cpu);
	}
	return monitor.groups.count || groups_add_each(&monitor.groups, &present, problem);
}

static void dispatch(size_t group, size_t event)
{
	const struct series *series = series_of(&monitor, group, event);
	value_list_t list = { .values = &(value_t){ .counter = series->total },
			      .values_len = 1,
			      .plugin = COLLECTD_PLUGIN,
			      .type = "counter" };

	collectd_name(list.plugin_instance, sizeof(list.plugin_instance),
		      monitor.groups.groups[group].name);
	collectd_name(list.type_instance, sizeof(list.type_instance),
		      monitor.specs.events[event].label);
	if (series->running_ns < series->enabled_ns && (list.meta = meta_data_create())) {
		meta_data_add_unsigned_int(list.meta, COLLECTD_PLUGIN ":time_enabled",
					   series->enabled_ns);
		meta_data_add_unsigned_int(list.meta, COLLECTD_PLUGIN ":time_running",
					   series->running_ns);
	}
	plugin_dispatch_values(&list);
	meta_data_destroy(list.meta);
}

static int read_all(void)
{
	monitor_read(&monitor);
	for (size_t g = 0; g < monitor.groups.count; g++) {
		for (size_t e = 0; e < monitor.specs.count; e++) {
			if (!monitor.specs.events[e].hidden && series_of(&monitor, g, e)->counted)
				dispatch(g, e);
		}
	}
	return 0;
}

static int stop(void)
{
	monitor_close(&monitor);
	free(list_path);
	list_path = NULL;
	return 0;
}

static int start(void)
{
	struct problem problem = { "the configuration has errors" };
	struct catalog catalog = { 0 };
	bool good;

	monitor.warn = warn;
	monitor.skips_unknown = true;
	good = !misconfigured && add_reported(&problem) && choose_cpus(&problem) &&
	       catalog_open(&catalog, list_path, warn, &problem) &&
	       monitor_open(&monitor, &catalog, &problem);
	catalog_close(&catalog);
	if (good)
		return plugin_register_read(COLLECTD_PLUGIN, read_all);
	ERROR(COLLECTD_PLUGIN ": %s", problem.text);
	stop();
	return -1;
}

__attribute__((visibility("default"))) void module_register(void)
{
	plugin_register_complex_config(COLLECTD_PLUGIN, configure);
	plugin_register_init(COLLECTD_PLUGIN, start);
	plugin_register_shutdown(COLLECTD_PLUGIN, stop);
}
