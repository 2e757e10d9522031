// SPDX-License-Identifier: MIT
#include <limits.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "show/common.h"
#include "pmcyc/show/monitor.h"
#include "interval_timer.h"
#include "lib/base/now.h"

#define MIN_INTERVAL (NS_PER_MS / 10)

enum format {
	TABLE,
	JSON,
	PUTVAL,
	PROMETHEUS
};

struct request {
	struct monitor monitor;
	const char *list_path, *output, *writer;
	enum format format;
	bool no_ipc;
	uint64_t interval_ns, count;
};

static void add_cpus(struct cpu_groups *groups, const char *text, bool apart)
{
	struct error error;

	if (!groups_parse(groups, text, apart, &error) || !cpus_are_present(&groups->all, &error))
		usage_error("%s", error.text);
}

static void add_default_cpus(struct cpu_groups *groups)
{
	struct cpu_choice choice = { 0 };
	struct error error;

	choose_cpus(&choice, NULL, CPUS_TO_COUNT_ON);
	print_skipped(stderr, "pmcyc: skipped", &choice);
	free(choice.skipped.items);
	if (!groups_add_each(groups, &choice.cpus, &error))
		fail("%s", error.text);
}

/*
 * Adds an event that is needed for the IPC and the rate, without a column of its own. It does
 * nothing if the list already has the event under any name.
 */
static void add_hidden(struct event_specs *specs, const char *name, int32_t code)
{
	for (size_t i = 0; i < specs->count; i++) {
		const struct pmcyc_event_spec *spec = &specs->events[i].spec;
		struct pmcyc_event_id id;

		if (!spec->only && !*spec->pmu && !pmcyc_event_by_name(spec->name, &id) &&
		    id.code == code)
			return;
	}
	add_events(specs, name);
	specs->events[specs->count - 1].hidden = true;
}

static void set_interval(struct request *request, const char *text)
{
	check_value("interval", text, parse_time(text, NS_PER_S, &request->interval_ns));
	if (request->interval_ns < MIN_INTERVAL)
		check_value("interval", text, "expected 100us or more; a bare number is seconds");
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "events", required_argument, NULL, 'E' },
		{ "event-list", required_argument, NULL, 'l' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "group", required_argument, NULL, 'g' },
		{ "interval", required_argument, NULL, 'i' },
		{ "count", required_argument, NULL, 'n' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'O' },
		{ "writer", required_argument, NULL, 'w' },
		{ "no-ipc", no_argument, NULL, 'x' },
		WIDE_OPTION,
		{ 0 },
	};
	static const char *const formats[] = { "table", "json", "putval", "prometheus", NULL };
	struct monitor *m = &request->monitor;
	int option;

	while ((option = next_option(&monitor_command, argc, argv, options)) != -1) {
		if (option == 'E')
			add_events(&m->specs, optarg);
		else if (option == 'c' || option == 'g')
			add_cpus(&m->groups, optarg, option == 'c');
		else if (option == 'w')
			request->writer = optarg;
		else if (option == 'i')
			set_interval(request, optarg);
		else if (option == 'n')
			check_value("count", optarg, parse_count(optarg, &request->count));
		else if (option == 'f' || option == 'j')
			request->format = option == 'j' ?
						  JSON :
						  (enum format)choose("format", optarg, formats);
		request->list_path = option == 'l' ? optarg : request->list_path;
		request->output = option == 'O' ? optarg : request->output;
		request->no_ipc |= option == 'x';
	}
	if (!request->interval_ns)
		set_interval(request,
			     request->format == PUTVAL ? getenv("COLLECTD_INTERVAL") ?: "1" : "1");
	if (!m->groups.count)
		add_default_cpus(&m->groups);
	if (!m->specs.count)
		add_events(&m->specs, "cpu-cycles,instructions");
	if (!request->no_ipc) {
		add_hidden(&m->specs, "cpu-cycles", PMCYC_CODE_CYCLES);
		add_hidden(&m->specs, "instructions", PMCYC_CODE_INSTRUCTIONS);
	}
}

static void show(const struct request *request, const struct interval *now, bool first)
{
	static void (*const writers[])(FILE *, const void *) = { output_table, output_json,
								 output_putval, output_prometheus };
	const int err =
		request->output ? replace_file(request->output, writers[request->format], now) : 0;

	if (err)
		fail("cannot write %s: %s", request->output, strerror(-err));
	if (request->output)
		return;
	/* On a terminal, clear the screen so that each table replaces the previous one. */
	if (request->format == TABLE && isatty(STDOUT_FILENO) && request->count != 1)
		fputs("\033[H\033[J", stdout);
	else if (!first && (request->format == TABLE || request->format == PROMETHEUS))
		putchar('\n');
	writers[request->format](stdout, now);
}

static int run(int argc, char **argv)
{
	struct request request = { .monitor.warn = note };
	struct interval now = { .monitor = &request.monitor };
	char host[HOST_NAME_MAX + 1] = "";
	struct catalog catalog;
	struct error error;
	uint64_t start, done = 0;

	parse(&request, argc, argv);
	now.writer = request.writer ?: request.output;
	interval_timer_start();
	if (!catalog_open(&catalog, request.list_path, note, &error) ||
	    !monitor_open(&request.monitor, &catalog, &error))
		fail("%s", error.text);
	catalog_close(&catalog);
	gethostname(host, sizeof(host) - 1);
	now.host = getenv("COLLECTD_HOSTNAME") ?: host;
	now.planned_seconds = (double)request.interval_ns / 1e9;

	start = request.monitor.read_at;
	while (interval_timer_wait(start, request.interval_ns)) {
		monitor_read(&request.monitor);
		now.seconds = (double)(request.monitor.read_at - start) / 1e9;
		now.time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
		if (request.format == JSON || request.format == PROMETHEUS)
			module_state_read(&now.module, &request.monitor.groups.all);
		show(&request, &now, !done);
		if (fflush(stdout) || ++done == request.count)
			break;
	}
	monitor_close(&request.monitor);
	free(now.module.cpus.items);
	return EXIT_SUCCESS;
}

const struct command monitor_command = {
	.name = "monitor",
	.summary = "Count events on CPUs at an interval",
	.options =
		"  -e, --events LIST  such as cycles,{l1d_cache,r3} (default: cpu-cycles,instructions)\n"
		"  --event-list PATH  take names from this file or folder\n"
		"  --cpus LIST        a row for each (default: those not isolated)\n"
		"  --group LIST       one row for their sum; may be given again\n"
		"  --interval TIME    a bare number is seconds (default: 1s)\n"
		"  --count N          stop after N intervals\n"
		"  --format NAME      table (default), json, putval or prometheus\n"
		"  --json             the same as --format json\n"
		"  --wide             show whole numbers, and all events in one table\n"
		"  --writer TEXT      the Prometheus label that keeps two runs apart (default: FILE)\n"
		"  -o, --output FILE  replace this file at each interval, all at once\n"
		"  --no-ipc           do not add cycles and instructions for IPC and the rate\n",
	.run = run,
};
