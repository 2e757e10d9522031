// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "cli.h"
#include "dpdk_advice.h"
#include "lib/base/file.h"
#include "lib/base/launch.h"
#include "lib/base/now.h"
#include "lib/machine/machine.h"
#include "show/dpdk.h"
#include "top_pane.h"

extern const char dpdk_meter_start[] __attribute__((weak)), dpdk_meter_end[] __attribute__((weak));

enum format {
	TABLE,
	JSON,
	PROMETHEUS
};

struct request {
	char **command;
	const char *output, *writer;
	enum format format;
	uint64_t interval_ns;
	FILE *stream; /* null if "output" is replaced at each interval */
	bool has_pane, write_failed;
};

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "interval", required_argument, NULL, 'i' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'O' },
		{ "writer", required_argument, NULL, 'w' },
		WIDE_OPTION,
		{ 0 },
	};
	static const char *const formats[] = { "table", "json", "prometheus", NULL };
	int option;

	while ((option = next_option(&dpdk_command, argc, argv, options)) != OPERAND) {
		if (option == -1)
			usage_error("dpdk needs a command to run; see pmcyc dpdk --help");
		else if (option == 'O')
			request->output = optarg;
		else if (option == 'w')
			request->writer = optarg;
		else if (option == 'i')
			check_value("interval", optarg,
				    parse_time(optarg, NS_PER_S, &request->interval_ns) ?:
					    request->interval_ns < NS_PER_MS ?
					    "expected 1ms or more; a bare number is seconds" :
					    NULL);
		else
			request->format = option == 'j' ? JSON : choose("format", optarg, formats);
	}
	request->command = argv + optind - 1;
	if (request->output && is_same_file(request->output, request->command[0]))
		usage_error("--output would replace the command itself");
	check_source_variable();
}

/*
 * JSON lines are appended to the output file, so that those of earlier runs are kept. Without a
 * file, the table goes to stderr, because the application writes to stdout.
 */
static void open_output(struct request *request, const struct dpdk_view *view)
{
	int err = 0;

	if (!request->output)
		request->stream = request->format == TABLE ? stderr : stdout;
	else if (request->format == JSON)
		err = (request->stream = fopen(request->output, "ae")) ? 0 : -errno;
	else
		err = replace_file(request->output,
				   request->format == TABLE ? dpdk_table : dpdk_prometheus, view);
	if (err)
		fail("cannot write %s: %s", request->output, strerror(-err));
	request->has_pane = request->stream == stderr && pane_open();
}

/* A failure to write is reported once, and does not end the application. */
static void show(struct request *request, const struct dpdk_view *view)
{
	static void (*const writers[])(FILE *, const void *) = { dpdk_table, dpdk_json,
								 dpdk_prometheus };
	struct error said;
	int err = 0;

	if (request->has_pane) {
		pane_draw(dpdk_table, view);
	} else if (!request->stream) {
		err = replace_file(request->output, writers[request->format], view);
	} else if (request->format != TABLE || view->reader->lcores.count) {
		writers[request->format](request->stream, view);
		err = fflush(request->stream) || ferror(request->stream) ? -(errno ?: EIO) : 0;
		clearerr(request->stream);
	}
	if (err && !request->write_failed) {
		set_error(&said, "cannot write %.500s: %s", request->output ?: "the output",
			  strerror(-err));
		note(said.text);
	}
	request->write_failed |= err != 0;
}

/* Moves this process off the CPUs of the polling lcores, unless no other CPU is allowed. */
static void keep_off_lcores(const struct dpdk_reader *reader, struct cpuset allowed)
{
	array_for_each(lcore, reader->lcores) {
		if (lcore->in[LAST_INTERVAL].hz > 0 && lcore->now.cpu < CPUSET_MAX)
			cpuset_remove(&allowed, (int)lcore->now.cpu);
	}
	if (cpuset_count(&allowed))
		sched_setaffinity(0, sizeof(allowed), (cpu_set_t *)&allowed);
}

static void read_now(struct dpdk_reader *reader, struct dpdk_view *view,
		     const struct pmcyc_clock *clock, uint64_t start)
{
	const double seconds = (double)(now_ns() - start) / 1e9;

	view->time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
	view->now_ns = pmcyc_now_ns(clock);
	view->interval = seconds - view->seconds;
	view->seconds = seconds;
	dpdk_read(reader);
}

/* Prints the final figures. Returns whether everything was measured and written. */
static bool conclude(struct request *request, struct dpdk_view *view)
{
	const bool whole = dpdk_tell_events(view->reader), polled = view->reader->lcores.count;

	if (request->format != TABLE)
		show(request, view);
	view->period = WHOLE_RUN;
	if (request->format == TABLE && request->output)
		show(request, view);
	if (polled)
		dpdk_table(stderr, view);
	else if (whole)
		dpdk_tell_why_nothing(view->reader);
	return whole && polled && !request->write_failed;
}

static int run(int argc, char **argv)
{
	const struct preload library = { "libpmcyc-dpdk.so", dpdk_meter_start, dpdk_meter_end };
	struct request request = { .interval_ns = NS_PER_S };
	static struct dpdk_reader reader;
	struct dpdk_view view = { .reader = &reader };
	struct pmcyc_clock clock;
	struct cpuset allowed;
	struct error error;
	char path[PATH_MAX];
	uint64_t start;
	pid_t child;
	int status;

	parse(&request, argc, argv);
	view.writer = request.writer ?: request.output;
	dpdk_check_command(request.command[0]);
	if (pmcyc_open_source(&clock, PMCYC_SOURCE_CLOCK))
		fail("cannot read the time");
	if (!dpdk_open(&reader, &error) || !launch_preload(&library, path, &error))
		fail("%s", error.text);
	open_output(&request, &view);
	machine_affinity(&allowed);

	start = now_ns();
	child = launch(request.command);
	if (child < 0) {
		set_error(&error, "cannot run %s: %s", request.command[0], strerror(-child));
		note(error.text);
		return child == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	/* Ignore these signals only after the launch, so that the command does not inherit that. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	while ((status = launch_wait(child, start + ((now_ns() - start) / request.interval_ns + 1) *
							    request.interval_ns)) < 0) {
		read_now(&reader, &view, &clock, start);
		keep_off_lcores(&reader, allowed);
		dpdk_tell_events(&reader);
		show(&request, &view);
	}
	read_now(&reader, &view, &clock, start);
	status = conclude(&request, &view) || status ? status : EXIT_FAILURE;
	dpdk_close(&reader);
	pmcyc_close(&clock);
	return status;
}

const struct command dpdk_command = {
	.name = "dpdk",
	.summary = "Run a DPDK application, and show its polls and its true load",
	.operands = "-- COMMAND [ARGUMENT...]",
	.options =
		"  --interval TIME    a bare number is seconds (default: 1s)\n"
		"  --format NAME      table (default, on stderr), json or prometheus\n"
		"  --json             the same as --format json: a line for each interval\n"
		"  --wide             show whole numbers, and all ten gaps\n"
		"  --writer TEXT      the Prometheus label that keeps two runs apart (default: FILE)\n"
		"  -o, --output FILE  add the lines of JSON to it; otherwise replace it at each interval\n",
	.run = run,
};
