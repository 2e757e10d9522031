// SPDX-License-Identifier: MIT
/*
 * The collectd plug-in. It accepts the configuration of collectd's intel_pmu plug-in, and names its
 * counters as intel_pmu does.
 */
#include <collectd/core/daemon/collectd.h>
#include <collectd/core/daemon/plugin.h>

#include "lib/machine/choose.h"
#include "lib/monitor/collectd_name.h"
#include "lib/monitor/monitor.h"

/*
 * One HardwareEvents line of the configuration, and the Cores line that goes with it. The two may
 * come in either order, and either may be missing.
 */
struct event_set {
	struct monitor monitor;
	bool has_events, has_cores;
};

static ARRAY(struct event_set) sets;
static char *list_path;
static bool reports[PMCYC_TYPE_CACHE + 1]; /* the Report* options, by perf's event type */
static bool misconfigured;

static void warn(const char *text)
{
	WARNING(COLLECTD_PLUGIN ": %s", text);
}

/*
 * Returns the monitor that a Cores line, or a HardwareEvents line, belongs to. That is the last
 * set's monitor, unless the last set already has a line of this kind, in which case a new set is
 * started. Returns null if out of memory.
 */
static struct monitor *monitor_for(bool cores)
{
	struct event_set *set = sets.count ? &sets.items[sets.count - 1] : NULL;

	if (!set || (cores ? set->has_cores : set->has_events))
		set = TRY_APPEND(sets);
	if (!set)
		return NULL;
	set->has_cores |= cores;
	set->has_events |= !cores;
	return &set->monitor;
}

static bool take_strings(const oconfig_item_t *item, bool cores, struct error *error)
{
	struct monitor *m = monitor_for(cores);

	if (!m)
		return set_error(error, "out of memory");
	if (!item->values_num)
		return set_error(error, "%s takes one string or more", item->key);
	for (int i = 0; i < item->values_num; i++) {
		const char *text = item->values[i].value.string;

		if (item->values[i].type != OCONFIG_TYPE_STRING)
			return set_error(error, "%s takes strings, in quotes", item->key);
		/* Cores "" selects the default CPUs. */
		if (cores && !*text && item->values_num == 1)
			return true;
		if (cores ? !groups_parse(&m->groups, text, false, error) :
			    !specs_parse(&m->specs, text, true, error))
			return false;
	}
	return true;
}

static bool take_option(const oconfig_item_t *item, struct error *error)
{
	static const char *const switches[PMCYC_TYPE_CACHE + 1] = {
		[PMCYC_TYPE_HARDWARE] = "ReportKernelPMUEvents",
		[PMCYC_TYPE_SOFTWARE] = "ReportSoftwareEvents",
		[PMCYC_TYPE_CACHE] = "ReportHardwareCacheEvents",
	};
	bool uncore_apart;

	for (int type = 0; type <= PMCYC_TYPE_CACHE; type++) {
		if (switches[type] && !strcasecmp(item->key, switches[type]))
			return !cf_util_get_boolean(item, &reports[type]) ||
			       set_error(error, "%s takes true or false", item->key);
	}
	if (!strcasecmp(item->key, "EventList"))
		return !cf_util_get_string(item, &list_path) ||
		       set_error(error, "EventList takes one path");
	if (!strcasecmp(item->key, "HardwareEvents") || !strcasecmp(item->key, "Cores"))
		return take_strings(item, !strcasecmp(item->key, "Cores"), error);
	/*
	 * These two options are accepted but ignored. They concern uncore PMUs, which this plug-in
	 * does not count.
	 */
	if (!strcasecmp(item->key, "DispatchMultiPmu") ||
	    !strcasecmp(item->key, "AggregateUncorePMUs"))
		return !cf_util_get_boolean(item, &uncore_apart) ||
		       set_error(error, "%s takes true or false", item->key);
	return set_error(error, "unknown option \"%s\"", item->key);
}

static int configure(oconfig_item_t *block)
{
	struct error error;

	for (int i = 0; i < block->children_num; i++) {
		if (!take_option(&block->children[i], &error)) {
			ERROR(COLLECTD_PLUGIN ": %s", error.text);
			misconfigured = true;
		}
	}
	return misconfigured ? -1 : 0;
}

/*
 * Adds the events that the Report* options ask for. An event with several names is added once,
 * under its first name. Hardware events after bus-cycles are left out, as in intel_pmu.
 */
static bool add_reported(struct event_specs *specs, struct error *error)
{
	struct pmcyc_event_id id, last = { .type = PMCYC_TYPE_RAW };
	const char *name;

	for (size_t i = 0; (name = pmcyc_known_event(i, &id)) && id.type != PMCYC_TYPE_RAW;
	     i++, last = id) {
		const bool alias = id.type == last.type && id.config == last.config;

		if (reports[id.type] && !alias &&
		    (id.type != PMCYC_TYPE_HARDWARE || id.config <= PERF_COUNT_HW_BUS_CYCLES) &&
		    !specs_parse(specs, name, false, error))
			return false;
	}
	return specs->count || set_error(error, "no events are configured");
}

/* Copies one set's events to a set that has a Cores line but no events of its own. */
static bool copy_events(struct event_specs *to, const struct event_specs *from, struct error *error)
{
	to->events = calloc(from->count + 1, sizeof(*to->events));
	if (!to->events)
		return set_error(error, "out of memory");
	to->count = from->count;
	memcpy(to->events, from->events, from->count * sizeof(*to->events));
	return true;
}

/*
 * Checks the configured CPUs, or chooses the default ones. Reading a counter interrupts its CPU, so
 * an isolated CPU is counted only if a Cores line names it.
 */
static bool choose_cpus(struct cpu_groups *groups, struct error *error)
{
	struct cpu_choice choice = { 0 };
	bool good;

	if (groups->count)
		return cpus_are_present(&groups->all, error);
	good = cpus_choose_default(&choice, CPUS_TO_COUNT_ON, error) &&
	       groups_add_each(groups, &choice.cpus, error);
	if (choice.skipped.count)
		INFO(COLLECTD_PLUGIN
		     ": %zu isolated CPUs are left alone; name them with Cores to count there",
		     choice.skipped.count);
	free(choice.skipped.items);
	return good;
}

static void dispatch(const struct monitor *m, size_t group, size_t event)
{
	const struct series *series = series_of(m, group, event);
	value_list_t list = { .values = &(value_t){ .counter = series->total },
			      .values_len = 1,
			      .plugin = COLLECTD_PLUGIN,
			      .type = "counter" };

	collectd_name(list.plugin_instance, sizeof(list.plugin_instance),
		      m->groups.groups[group].name);
	collectd_name(list.type_instance, sizeof(list.type_instance),
		      m->specs.events[event].spec.label);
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
	array_for_each(set, sets) {
		struct monitor *m = &set->monitor;

		monitor_read(m);
		for (size_t g = 0; g < m->groups.count; g++) {
			for (size_t e = 0; e < m->specs.count; e++) {
				if (!m->specs.events[e].hidden && series_of(m, g, e)->counted)
					dispatch(m, g, e);
			}
		}
	}
	return 0;
}

static int stop(void)
{
	array_for_each(set, sets)
		monitor_close(&set->monitor);
	free(sets.items);
	memset(&sets, 0, sizeof(sets));
	free(list_path);
	list_path = NULL;
	return 0;
}

static int start(void)
{
	struct error error = { "the configuration has errors" };
	struct catalog catalog = { 0 };
	bool good;

	good = !misconfigured && (sets.count || monitor_for(false)) &&
	       add_reported(&sets.items[0].monitor.specs, &error) &&
	       catalog_open(&catalog, list_path, warn, &error);
	array_for_each(set, sets) {
		struct monitor *m = &set->monitor;

		m->warn = warn;
		m->skips_unknown = true;
		good = good &&
		       (m->specs.count || copy_events(&m->specs, &set[-1].monitor.specs, &error)) &&
		       choose_cpus(&m->groups, &error) && monitor_open(m, &catalog, &error);
	}
	catalog_close(&catalog);
	if (good)
		return plugin_register_read(COLLECTD_PLUGIN, read_all);
	ERROR(COLLECTD_PLUGIN ": %s", error.text);
	stop();
	return -1;
}

__attribute__((visibility("default"))) void module_register(void)
{
	plugin_register_complex_config(COLLECTD_PLUGIN, configure);
	plugin_register_init(COLLECTD_PLUGIN, start);
	plugin_register_shutdown(COLLECTD_PLUGIN, stop);
}
