// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "cli.h"
#include "interval_timer.h"
#include "lib/base/file.h"
#include "lib/base/now.h"
#include "lib/jitter/sampler/spin.h"
#include "lib/status/advice.h"
#include "show/common.h"
#include "show/jitter.h"
#include "show/times.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)
#define DEFAULT_THRESHOLD_NS 1000

/* The main thread may have to share a measured CPU, so it sleeps until the others are surely done. */
#define SLACK_NS (100 * NS_PER_MS)

struct request {
	struct jitter jitter;
	struct cpu_choice choice;
	const char *plot;
	uint64_t fail_above_ns; /* or 0 */
	bool json;
};

static void parse(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpus", required_argument, NULL, 'c' },
		{ "duration", required_argument, NULL, 'd' },
		{ "threshold", required_argument, NULL, 't' },
		{ "fail-above", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "plot", required_argument, NULL, 'p' },
		WIDE_OPTION,
		{ 0 },
	};
	struct jitter *jitter = &request->jitter;
	const char *list = NULL;
	int option;

	jitter->duration_ns = DEFAULT_DURATION_NS;
	jitter->threshold_ns = DEFAULT_THRESHOLD_NS;
	while ((option = next_option(&jitter_command, argc, argv, options)) != -1) {
		if (option == 'd')
			check_value("duration", optarg,
				    parse_time(optarg, NS_PER_S, &jitter->duration_ns));
		else if (option == 't')
			check_value("threshold", optarg,
				    parse_time(optarg, 0, &jitter->threshold_ns));
		else if (option == 'f')
			check_value("fail-above", optarg,
				    parse_time(optarg, 0, &request->fail_above_ns));
		list = option == 'c' ? optarg : list;
		request->plot = option == 'p' ? optarg : request->plot;
		request->json |= option == 'j';
	}
	if (request->plot && !*request->plot)
		check_value("plot", "", "expected a file's name");
	/* A stall that fails the check must never be below the threshold. */
	if (request->fail_above_ns && request->fail_above_ns < jitter->threshold_ns)
		jitter->threshold_ns = request->fail_above_ns;
	check_source_variable();
	choose_cpus(&request->choice, list, CPUS_TO_RUN_ON);
}

static void check_started(struct jitter *jitter)
{
	for (const struct cpu_jitter *cpu = jitter->cpus; cpu < jitter->cpus + jitter->count;
	     cpu++) {
		if (cpu->err)
			jitter_end(jitter, true);
		if (!cpu->is_pinned)
			fail("cannot run on CPU %d (%s): it is offline or outside this cpuset; leave it out with --cpus",
			     cpu->cpu, strerror(-cpu->err));
		if (cpu->err)
			fail("the source %s is not available on CPU %d: %s",
			     pmcyc_name_of(cpu->source), cpu->cpu,
			     source_fix(cpu->source, cpu->err));
	}
}

/* Adds a warning for what the CPU's figures lack. Returns whether they pass --fail-above. */
static bool judge(const struct request *request, const struct cpu_jitter *cpu,
		  struct warnings *warnings)
{
	const uint64_t limit = request->fail_above_ns, longest = cpu->stalls.longest[0].ns;
	const bool is_short =
		cpu->measured_ns < cpu->stalls.planned_ns - cpu->stalls.planned_ns / 100;
	const bool is_too_coarse = limit && cpu->threshold_ns > limit;

	if (cpu->has_moved && cpu->was_starved)
		warning_add(
			warnings, "starved",
			"stop the real-time task on that CPU, or start pmcyc jitter with a higher priority, under chrt",
			"another task left no time on CPU %d, which ended its measurement",
			cpu->cpu);
	else if (cpu->has_moved)
		warning_add(warnings, "moved",
			    "keep the CPU online and in pmcyc's cpuset, and measure again",
			    "the thread was moved off CPU %d, which ended its measurement",
			    cpu->cpu);
	else if (is_short && limit)
		warning_add(warnings, "interrupted", "let it run for the whole --duration",
			    "CPU %d was measured for only %s, so it has not passed", cpu->cpu,
			    time_text((double)cpu->measured_ns).text);
	if (is_too_coarse)
		warning_add(
			warnings, "too-coarse",
			"raise --fail-above, or set PMCYC_SOURCE=timer, which is the quickest to read",
			"on CPU %d, only stalls of %s or more can be seen, so it has not passed",
			cpu->cpu, time_text((double)cpu->threshold_ns).text);
	if (limit && longest > limit)
		warning_add(warnings, "too-long", remedy_for(&cpu->stalls.longest[0].culprit),
			    "CPU %d stalled for %s, which is above the limit of %s", cpu->cpu,
			    time_text((double)longest).text, time_text((double)limit).text);
	return !cpu->has_moved && (!limit || (longest <= limit && !is_short && !is_too_coarse));
}

static int run(int argc, char **argv)
{
	static struct request request;
	struct jitter *jitter = &request.jitter;
	struct warnings warnings = { 0 };
	bool passed = true;
	int err;

	parse(&request, argc, argv);
	if (!request.json)
		print_skipped(stderr, "pmcyc: skipped", &request.choice);
	interval_timer_start();
	if (!jitter_start(jitter, &request.choice.cpus))
		fail("out of memory; try fewer --cpus");
	check_started(jitter);
	jitter_end(jitter, !interval_timer_wait(now_ns(), JITTER_WARM_UP_NS + jitter->duration_ns +
								  SLACK_NS));

	for (size_t i = 0; i < jitter->count; i++)
		passed &= judge(&request, &jitter->cpus[i], &warnings);
	if (request.json)
		print_json(json_pack("{si so so so so}", "format", 1, "passed",
				     request.fail_above_ns ? json_boolean(passed) : json_null(),
				     "cpus", jitter_json(jitter), "skipped",
				     skipped_json(&request.choice), "warnings",
				     warnings_json(&warnings)),
			   false);
	else
		print_jitter(stdout, jitter);
	print_warnings(&warnings);
	err = request.plot ? replace_file(request.plot, plot_jitter, jitter) : 0;
	if (err)
		fail("cannot write %s: %s", request.plot, strerror(-err));
	warnings_free(&warnings);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command jitter_command = {
	.name = "jitter",
	.summary = "Find out how often a CPU stalls, and what disturbs it",
	.options = "  --cpus LIST        spin on these (default: those that are not isolated)\n"
		   "  --duration TIME    for how long; a bare number is seconds (default: 10s)\n"
		   "  --threshold TIME   count the stalls of this length or more (default: 1us)\n"
		   "  --fail-above TIME  exit with 1 if a stall is longer, such as 20us\n"
		   "  --json             print JSON\n"
		   "  --plot FILE        draw the stalls over time, as SVG\n"
		   "  --wide             list the ten longest stalls, and cut no name\n",
	.run = run,
};
