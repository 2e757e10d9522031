// SPDX-License-Identifier: MIT
/*
 * pmcyc latency is a recording that keeps no calls. The collector's process only tallies the calls,
 * and prints the figures at each interval.
 */
#include <errno.h>
#include <pmcyc.h>
#include <unistd.h>

#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/now.h"
#include "record/functions.h"
#include "record/request.h"
#include "show/trace/latency.h"
#include "trace/collect/tallies.h"
#include "trace/report/symbols.h"

enum format {
	TABLE,
	JSON,
	PROMETHEUS
};

static struct {
	const char *output, *writer;
	enum format format;
	uint64_t interval_ns, started, shown;
	bool redraws, has_failed;
	FILE *stream; /* null if "output" is replaced at each interval */
	/* Each function's times as of the last interval, at the same index as its figures. */
	ARRAY(struct spread) before;
} live = { .interval_ns = NS_PER_S };

static void write_view(const struct latency_view *view)
{
	static void (*const writers[])(FILE *, const void *) = { latency_table, latency_json,
								 latency_prometheus };
	struct error said;
	int err;

	if (live.stream) {
		fputs(live.redraws ? "\033[H\033[J" : "", live.stream);
		writers[live.format](live.stream, view);
		err = fflush(live.stream) || ferror(live.stream) ? -(errno ?: EIO) : 0;
	} else {
		err = replace_file(live.output, writers[live.format], view);
	}
	if (!err || __atomic_exchange_n(&live.has_failed, true, __ATOMIC_RELAXED))
		return;
	set_error(&said, "cannot write %.500s: %s", live.output ?: "the output", strerror(-err));
	note(said.text);
}

static void show_interval(const struct collector *collector, uint64_t now, bool last)
{
	const struct tallies *tallies = filter_tallies(collector->streams.filter);
	struct latency_view view = { .time = (double)clock_ns(CLOCK_REALTIME) / 1e9,
				     .seconds = (double)(now - live.started) / 1e9,
				     .interval = (double)(now - live.shown) / 1e9,
				     .is_last = last,
				     .writer = live.writer ?: live.output,
				     .lost = __atomic_load_n(&collector->channel->lost,
							     __ATOMIC_RELAXED) };

	for (size_t i = 0; i < tallies->profile.figures.count; i++) {
		const struct figures *f = &tallies->profile.figures.items[i];

		if (i == live.before.count)
			(void)APPEND(live.before);
		if (f->function)
			*APPEND(view.rows) =
				(struct latency_row){ tallies->functions.items[f->function].name, f,
						      spread_take_gain(&f->times,
								       &live.before.items[i]) };
	}
	write_view(&view);
	if (last && tallies->is_full)
		note("over 2,048 functions were called, and only the first of them are shown; name fewer");
	array_for_each(row, view.rows)
		spread_clear(&row->interval);
	free(view.rows.items);
	live.shown = now;
}

/* The number of the interval that this time is in. */
static uint64_t interval_at(uint64_t time)
{
	return (time - live.started) / live.interval_ns;
}

static uint64_t view(const struct collector *collector, bool last)
{
	const uint64_t now = now_ns();

	if (!live.started)
		live.started = live.shown = now;
	if (last || interval_at(now) > interval_at(live.shown))
		show_interval(collector, now, last);
	return live.started + (interval_at(now) + 1) * live.interval_ns - now;
}

static bool view_has_failed(void)
{
	return __atomic_load_n(&live.has_failed, __ATOMIC_RELAXED);
}

/* Off ARM64 nothing can be patched, but a function with compiled-in marks is still counted. */
static void add_function(struct record_request *request, const char *pattern)
{
	if (PMCYC_HAVE_COUNTER)
		functions_add(pattern);
	request->patches = PMCYC_HAVE_COUNTER;
	*APPEND(request->filter.counted) = or_exit(strndup(pattern, strcspn(pattern, "@")));
}

/* Removes "--" and the command after it from the arguments. Returns how many arguments are left. */
static int take_command(struct record_request *request, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		request->command = i + 1 < argc ? argv + i + 1 : NULL;
		argv[i] = NULL;
		return i;
	}
	return argc;
}

/* If no function was named before "--", the command's last word is taken as the function. */
static void take_last_word(struct record_request *request)
{
	char **last = request->command;
	struct error said;

	while (last[1])
		last++;
	if (last == request->command)
		return;
	set_error(
		&said,
		"taking the last word, '%.200s', for the function; to name several, put them before --",
		*last);
	note(said.text);
	add_function(request, *last);
	*last = NULL;
}

static void parse(struct record_request *request, int all, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, 'd' },
		{ "interval", required_argument, NULL, 'i' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "writer", required_argument, NULL, 'w' },
		{ "output", required_argument, NULL, 'O' },
		{ 0 },
	};
	static const char *const formats[] = { "table", "json", "prometheus", NULL };
	const int argc = take_command(request, all, argv);
	int option;

	while ((option = next_option(&latency_command, argc, argv, options)) != -1) {
		if (option == OPERAND)
			add_function(request, optarg);
		if (option == 'p')
			request_add_pids(request, optarg);
		if (option == 'd')
			check_value("duration", optarg,
				    parse_time(optarg, NS_PER_S, &request->duration_ns));
		if (option == 'i')
			check_value("interval", optarg,
				    parse_time(optarg, NS_PER_S, &live.interval_ns) ?:
					    live.interval_ns < 10 * NS_PER_MS ?
					    "expected 10ms or more; a bare number is seconds" :
					    NULL);
		if (option == 'f' || option == 'j')
			live.format = option == 'j' ? JSON : choose("format", optarg, formats);
		live.writer = option == 'w' ? optarg : live.writer;
		live.output = option == 'O' ? optarg : live.output;
	}
	if (!request->command && !request->pids.count)
		usage_error("latency needs --pid, or -- and a command; see pmcyc latency --help");
	if (!request->filter.counted.count && request->command)
		take_last_word(request);
	if (!request->filter.counted.count)
		usage_error("name a function, as in: pmcyc latency --pid 1234 processCommand");
	if (live.output && request->command && is_same_file(live.output, request->command[0]))
		usage_error("--output would replace the command itself");
}

/* JSON lines are appended to the output file, so that those of earlier runs are kept. */
static void open_output(const struct record_request *request)
{
	int err = 0;

	if (!live.output)
		live.stream = stdout;
	else if (live.format == JSON)
		err = (live.stream = fopen(live.output, "ae")) ? 0 : -errno;
	else
		err = replace_file(
			live.output, live.format == TABLE ? latency_table : latency_prometheus,
			&(struct latency_view){ .time = (double)clock_ns(CLOCK_REALTIME) / 1e9,
						.writer = live.writer ?: live.output });
	if (err)
		fail("cannot write %s: %s", live.output, strerror(-err));
	live.redraws =
		!live.output && live.format == TABLE && !request->command && isatty(STDOUT_FILENO);
}

static int run(int argc, char **argv)
{
	static struct record_request request = { .view = view,
						 .view_has_failed = view_has_failed,
						 .filter.name = symbols_name };

	parse(&request, argc, argv);
	open_output(&request);
	request.filter.context = symbols_open("");
	return record_run(&request);
}

const struct command latency_command = {
	.name = "latency",
	.operands = "FUNCTION... [-- COMMAND [ARGUMENT...]]",
	.summary = "Watch the rate, percentiles and histogram of a function's calls",
	.options =
		"  --pid LIST         attach to these running processes, until Ctrl-C\n"
		"  --duration TIME    end after this time, such as 30s\n"
		"  --interval TIME    a bare number is seconds (default: 1s)\n"
		"  --format NAME      table (default), json or prometheus\n"
		"  --json             the same as --format json: a line for each interval\n"
		"  --writer TEXT      the Prometheus label that keeps two runs apart (default: FILE)\n"
		"  -o, --output FILE  add the lines of JSON to it; otherwise replace it at each interval\n"
		"\n"
		"FUNCTION is a glob, or GLOB@LIBRARY, as for pmcyc record.\n",
	.run = run,
};
