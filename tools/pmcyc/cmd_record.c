// SPDX-License-Identifier: MIT
#include "cli.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "record/functions.h"
#include "record/request.h"
#include "trace/report/symbols.h"

static void add_skip(struct filter_options *filter, const char *glob)
{
#ifdef WITHOUT_REPORT
	fail("--skip needs the names of functions, and this pmcyc was built without libdw");
#else
	filter->name = symbols_name;
	filter->context = filter->context ?: symbols_open("");
	functions_leave_out(glob);
#endif
	*APPEND(filter->skip) = glob;
}

static uint64_t size_of(const char *option, const char *text)
{
	uint64_t size = 0;

	check_value(option, text,
		    parse_size(text, &size)	  ?:
			    size < SMALLEST_TRACE ? "the least is 64K" :
						    NULL);
	return size;
}

static void parse(struct record_request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'O' },
		{ "function", required_argument, NULL, 'f' },
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, 'u' },
		{ "events", required_argument, NULL, 'E' },
		{ "event-list", required_argument, NULL, 'v' },
		{ "list", no_argument, NULL, 'i' },
		{ "skip", required_argument, NULL, 's' },
		{ "depth", required_argument, NULL, 'd' },
		{ "slower-than", required_argument, NULL, 't' },
		{ "max-size", required_argument, NULL, 'm' },
		{ "last", required_argument, NULL, 'l' },
		{ 0 },
	};
	struct filter_options *filter = &request->filter;
	int option;

	while ((option = next_option(&record_command, argc, argv, options)) != OPERAND &&
	       option != -1) {
		const struct option *known = options;
		const size_t used = strlen(filter->text);

		while (known->val != option)
			known++;
		if (option == 'O')
			request->output = optarg;
		else if (option == 'f')
			functions_add(optarg);
		else if (option == 'p')
			request_add_pids(request, optarg);
		else if (option == 'u')
			check_value(known->name, optarg,
				    parse_time(optarg, NS_PER_S, &request->duration_ns));
		else if (option == 'E')
			add_events(&request->events, optarg);
		else if (option == 'v')
			request->event_list = optarg;
		else if (option != 'i')
			snprintf(filter->text + used, sizeof(filter->text) - used, "%s--%s %s",
				 used ? " " : "", known->name, optarg);
		request->patches |= option == 'f';
		request->list |= option == 'i';
		if (option == 's')
			add_skip(filter, optarg);
		if (option == 'd')
			check_value(known->name, optarg, parse_count(optarg, &filter->depth));
		if (option == 't')
			check_value(known->name, optarg,
				    parse_time(optarg, 0, &filter->slower_than_ns));
		if (option == 'm' || option == 'l')
			*(option == 'm' ? &filter->max_size : &filter->last) =
				size_of(known->name, optarg);
	}
	request->command = option == OPERAND ? argv + optind - 1 : NULL;
	if (!request->command && !request->pids.count)
		usage_error("record needs a command to run, or --pid; see pmcyc record --help");
	if (request->pids.count && !request->patches)
		usage_error("--pid needs --function, to say which functions to record");
	if (request->event_list && !request->events.count)
		usage_error(
			"--event-list only defines events' names; choose the events with --events");
	if (filter->max_size && filter->last)
		usage_error("--max-size keeps the oldest marks and --last the newest; give one");
	if (request->list && !request->patches)
		usage_error("--list shows what --function matches; give that too");
	if (request->command && is_same_file(request->output, request->command[0]))
		usage_error("--output would replace the command itself");
}

static int run(int argc, char **argv)
{
	static struct record_request request = { .output = DEFAULT_TRACE };

	parse(&request, argc, argv);
	return record_run(&request);
}

const struct command record_command = {
	.name = "record",
	.operands = "[COMMAND [ARGUMENT...]]",
	.summary = "Record every call in a command or a running process",
	.options =
		"  -o, --output FILE   the trace (default: " DEFAULT_TRACE
		"); an old one becomes FILE.old\n"
		"  --function GLOB     record these functions with no rebuild; GLOB@LIBRARY for one file\n"
		"  --pid LIST          attach to these running processes, until Ctrl-C; needs --function\n"
		"  --duration TIME     end the recording after this time, such as 30s\n"
		"  -e, --events LIST   count these for each call, such as instructions,l1d_cache_refill\n"
		"  --event-list PATH   take the events' names from this file or folder\n"
		"  --list              show what --function matches, and run nothing\n"
		"  --skip GLOB         leave out the calls with such a name; may be repeated\n"
		"  --depth N           leave out calls more than N deep\n"
		"  --slower-than TIME  keep only the calls that took longer, such as 50us\n"
		"  --max-size SIZE     stop once the trace has this size, such as 100M\n"
		"  --last SIZE         keep only the newest marks that fit into this size\n",
	.run = run,
};
