// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "interval_timer.h"
#include "lib/base/file.h"
#include "lib/base/now.h"
#include "lib/status/advice.h"
#include "show/calibration.h"
#include "show/plot.h"

#define MIN_DURATION NS_PER_MS
#define MAX_DURATION (60 * NS_PER_S)
#define MAX_WARM_UP (3600 * NS_PER_S)

struct request {
	struct calibration run;
	struct cpu_choice choice;
	json_t *machine; /* null until it is needed */
	const char *plot;
	bool json, watch;
	uint64_t interval_ns, count;
};

static void parse_duration(struct calibration *run, const char *text)
{
	check_value("duration", text, parse_time(text, NS_PER_MS, &run->duration_ns));
	if (run->duration_ns < MIN_DURATION || run->duration_ns > MAX_DURATION)
		check_value("duration", text, "expected 1ms to 60s; a bare number is milliseconds");
}

static void parse_warm_up(struct calibration *run, const char *text)
{
	check_value("warm-up", text, parse_time_or_zero(text, NS_PER_MS, &run->warm_up_ns));
	if (run->warm_up_ns > MAX_WARM_UP)
		check_value("warm-up", text, "expected 0 to 60min; a bare number is milliseconds");
}

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpus", required_argument, NULL, 'c' },
		{ "duration", required_argument, NULL, 'd' },
		{ "warm-up", required_argument, NULL, 'u' },
		{ "source", required_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ "plot", required_argument, NULL, 'p' },
		{ "watch", no_argument, NULL, 'w' },
		{ "interval", required_argument, NULL, 'i' },
		{ "count", required_argument, NULL, 'n' },
		{ 0 },
	};
	const char *list = NULL;
	int option;

	while ((option = next_option(&calibrate_command, argc, argv, options)) != -1) {
		if (option == 'c')
			list = optarg;
		else if (option == 'd')
			parse_duration(&request->run, optarg);
		else if (option == 'u')
			parse_warm_up(&request->run, optarg);
		else if (option == 's' && (request->run.source = pmcyc_source_by_name(optarg)) < 0)
			check_value("source", optarg, SOURCE_NAMES);
		else if (option == 'p')
			request->plot = optarg;
		else if (option == 'i')
			check_value("interval", optarg,
				    parse_time(optarg, NS_PER_S, &request->interval_ns));
		else if (option == 'n')
			check_value("count", optarg, parse_count(optarg, &request->count));
		request->json |= option == 'j';
		request->watch |= option == 'w';
	}
	if (!request->watch && (request->count || request->interval_ns))
		usage_error("--interval and --count go with --watch");
	if (request->plot && !*request->plot)
		check_value("plot", "", "expected a file's name");
	if (request->run.source < 0)
		check_source_variable();

	choose_cpus(&request->choice, list, CPUS_TO_RUN_ON);
}

static void check_measured(const struct calibration *run)
{
	for (const struct measurement *m = run->cpus; m < run->cpus + run->count; m++) {
		if (!m->pinned)
			fail("cannot run on CPU %d (%s): it is offline or outside this cpuset; leave it out with --cpus",
			     m->cpu, strerror(-m->err));
		if (m->err)
			fail("the source %s is not available on CPU %d: %s",
			     pmcyc_name_of(m->source), m->cpu, source_fix(m->source, m->err));
		if (m->fit.ratio == 0)
			fail("CPU %d gave too few good samples, as a busy CPU or a slow timer does; try a longer --duration",
			     m->cpu);
	}
}

static uint64_t began;

static void show_warm_up(size_t warming)
{
	/*
	 * --watch blocks the signals that end a run. A warm-up can be long, so check for them here.
	 */
	if (interval_timer_interrupted()) {
		clear_progress();
		_exit(EXIT_SUCCESS);
	}
	if (isatty(STDERR_FILENO))
		show_progress("Warming up %zu CPU%s: %.1f s", warming, warming == 1 ? "" : "s",
			      (double)(now_ns() - began) / 1e9);
}

/*
 * Runs one calibration. The measurements stay in request->run.cpus, where the next calibration uses
 * and frees them. The caller frees the last ones.
 */
static void calibrate(struct request *request, struct calibration_result *result)
{
	struct measurement *earlier = request->run.cpus;
	int err;

	began = now_ns();
	request->run.earlier = earlier;
	if (measure_cpus(&request->run, &request->choice.cpus))
		fail("out of memory; try fewer --cpus");
	free(earlier);
	clear_progress();
	check_measured(&request->run);
	err = request->plot ? replace_file(request->plot, plot_calibration, &request->run) : 0;
	if (err)
		fail("cannot write %s: %s", request->plot, strerror(-err));
	if (!calibration_sum_up(result, &request->run, &request->choice))
		fail("out of memory; try fewer --cpus");
}

static json_t *document_of(struct request *request, const struct calibration_result *result)
{
	json_t *document = calibration_json(result);

	/*
	 * The machine is described only after the first calibration. Doing that work earlier would
	 * raise the CPU's speed before its speed at the start was measured.
	 */
	request->machine = request->machine ?: calibration_machine_json();
	json_object_set(document, "machine", request->machine);
	return document;
}

/* Each kind of warning is printed the first time that it comes up. */
static void print_new_warnings(const struct warnings *warnings, struct warnings *seen)
{
	array_for_each(warning, warnings->all) {
		bool is_new = true;

		array_for_each(old, seen->all)
			is_new &= strcmp(old->code, warning->code) != 0;
		if (is_new &&
		    warning_add(seen, warning->code, warning->fix, "%s", warning->message))
			print_warning(warning);
	}
}

static void watch(struct request *request)
{
	struct warnings seen = { 0 };
	uint64_t start = 0, done = 0;

	interval_timer_start();
	do {
		struct calibration_result result;
		double seconds;

		calibrate(request, &result);
		/* The first warm-up is the longest, so time counts from the first result. */
		start = start ?: now_ns();
		seconds = done ? (double)(began - start) / 1e9 : 0;
		if (request->json) {
			json_t *document = document_of(request, &result);

			json_object_set_new(document, "seconds", json_real(seconds));
			print_json(document, true);
		} else {
			if (!done)
				calibration_print_heading(&result);
			calibration_print_line(&result, seconds);
			print_new_warnings(&result.warnings, &seen);
		}
		calibration_result_free(&result);
	} while (!fflush(stdout) && ++done != request->count &&
		 interval_timer_wait(start, request->interval_ns ?: NS_PER_S));
	warnings_free(&seen);
}

static void calibrate_once(struct request *request)
{
	struct calibration_result result;

	calibrate(request, &result);
	if (request->json) {
		print_json(document_of(request, &result), false);
	} else {
		calibration_print(&result);
		print_warnings(&result.warnings);
	}
	calibration_result_free(&result);
}

static int run(int argc, char **argv)
{
	struct request request = {
		.run = { .duration_ns = 10 * NS_PER_MS,
			 .warm_up_ns = WARM_UP_UNTIL_STEADY,
			 .source = -1 },
	};

	parse(&request, argc, argv);
	if (request.watch || isatty(STDERR_FILENO))
		request.run.progress = show_warm_up;
	if (request.watch)
		watch(&request);
	else
		calibrate_once(&request);
	free(request.run.cpus);
	free(request.choice.skipped.items);
	json_decref(request.machine);
	return EXIT_SUCCESS;
}

const struct command calibrate_command = {
	.name = "calibrate",
	.summary = "Measure each CPU's cycles against the generic timer",
	.options =
		"  --cpus LIST      such as 0,2-5 or all (default: those allowed and not isolated)\n"
		"  --duration TIME  1ms to 60s; a bare number is milliseconds (default: 10ms)\n"
		"  --warm-up TIME   keep each CPU busy this long first; a bare number is milliseconds, and 0 measures at once (default: until its rate is steady, for up to 3s)\n"
		"  --source NAME    module, perf, perf-syscall, timer or clock (default: the best)\n"
		"  --json           print JSON; with --watch, one document a line\n"
		"  --plot FILE      draw the rates, the warm-up and the residuals as SVG\n"
		"  --watch          measure again and again, until interrupted\n"
		"  --interval TIME  between measurements; a bare number is seconds (default: 1s)\n"
		"  --count N        stop watching after N measurements\n",
	.run = run,
};
