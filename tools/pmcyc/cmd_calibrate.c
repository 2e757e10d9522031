// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "cli.h"
#include "lib/advice.h"
#include "lib/calibration/plot.h"
#include "lib/calibration/show.h"
#include "lib/file.h"
#include "lib/pace.h"
#include "lib/units.h"
#include "lib/warning.h"

#define MIN_DURATION NS_PER_MS
#define MAX_DURATION (60 * NS_PER_S)
#define MAX_WARM_UP (3600 * NS_PER_S)

struct request {
	struct calibration run;
	struct cpuset cpus;
	json_t *skipped, *machine;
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

	choose_cpus(list, &request->cpus, request->skipped);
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
	/* --watch holds signals back, and a warm-up can be long. */
	if (pace_interrupted()) {
		clear_progress();
		_exit(EXIT_SUCCESS);
	}
	show_progress("Warming up %zu CPU%s: %.1f s", warming, warming == 1 ? "" : "s",
		      (double)(pmcyc_kernel_now_() - began) / 1e9);
}

/* It leaves its measurements in request->run.cpus, for the next one and then for the caller to free. */
static json_t *calibrate(struct request *request)
{
	struct measurement *earlier = request->run.cpus;
	json_t *document;
	int err;

	began = pmcyc_kernel_now_();
	request->run.earlier = earlier;
	if (measure_cpus(&request->run, &request->cpus))
		fail("out of memory; try fewer --cpus");
	free(earlier);
	clear_progress();
	check_measured(&request->run);
	err = request->plot ? replace_file(request->plot, plot_calibration, &request->run) : 0;
	if (err)
		fail("cannot write %s: %s", request->plot, strerror(-err));
	document = calibration_json(&request->run, json_incref(request->skipped));
	/* Not before: the work would raise the speed at the start. */
	if (request->json && !request->machine)
		request->machine = calibration_machine();
	if (request->json)
		json_object_set(document, "machine", request->machine);
	return document;
}

/* Each kind of warning is printed the first time that it comes up. */
static void print_new_warnings(const json_t *document, json_t *seen)
{
	json_t *fresh = json_array(), *warning;
	size_t i;

	json_array_foreach(json_object_get(document, "warnings"), i, warning) {
		if (!json_object_get(seen, text_of(warning, "code")))
			json_array_append(fresh, warning);
		json_object_set_new(seen, text_of(warning, "code"), json_true());
	}
	warnings_print(fresh);
	json_decref(fresh);
}

static void watch(struct request *request)
{
	json_t *seen = json_object();
	uint64_t start = 0, done = 0;

	pace_start();
	do {
		json_t *document = calibrate(request);
		double seconds;

		/* The first warm-up is the longest, so time counts from the first result. */
		start = start ?: pmcyc_kernel_now_();
		seconds = done ? (double)(began - start) / 1e9 : 0;
		json_object_set_new(document, "seconds", json_real(seconds));
		if (request->json) {
			print_json(document, true);
		} else {
			if (!done)
				calibration_print_heading(document);
			calibration_print_line(document, seconds);
			print_new_warnings(document, seen);
		}
		json_decref(document);
	} while (!fflush(stdout) && ++done != request->count &&
		 pace_wait(start, request->interval_ns ?: NS_PER_S));
	json_decref(seen);
}

static int run(int argc, char **argv)
{
	struct request request = {
		.run = { .duration_ns = 10 * NS_PER_MS,
			 .warm_up_ns = WARM_UP_UNTIL_STEADY,
			 .progress = isatty(STDERR_FILENO) ? show_warm_up : NULL,
			 .source = -1 },
		.skipped = json_array(),
	};

	parse(&request, argc, argv);
	if (request.watch) {
		watch(&request);
	} else {
		json_t *document = calibrate(&request);

		if (request.json) {
			print_json(document, false);
		} else {
			calibration_print(document);
			warnings_print(json_object_get(document, "warnings"));
		}
		json_decref(document);
	}
	free(request.run.cpus);
	json_decref(request.skipped);
	json_decref(request.machine);
	return EXIT_SUCCESS;
}

const struct command calibrate_command = {
	.name = "calibrate",
	.summary = "Measure each CPU's cycles against the generic timer",
	.options =
		"  --cpus LIST      such as 0,2-5 or all (default: those allowed and not isolated)\n"
		"  --duration TIME  1ms to 60s; a bare number is milliseconds (default: 10ms)\n"
		"  --warm-up TIME   keep each CPU busy this long first; 0 measures at once\n"
		"                   (default: until its rate is steady, for up to 3s)\n"
		"  --source NAME    module, perf, perf-syscall, timer or clock (default: the best)\n"
		"  --json           print JSON; with --watch, one document a line\n"
		"  --plot FILE      draw the rates, the warm-up and the residuals as SVG\n"
		"  --watch          measure again and again, until interrupted\n"
		"  --interval TIME  between measurements; a bare number is seconds (default: 1s)\n"
		"  --count N        stop watching after N measurements\n",
	.run = run,
};
