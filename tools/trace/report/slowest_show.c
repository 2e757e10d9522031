// SPDX-License-Identifier: MIT
/* The slowest calls, for people and for programs. */
#include "slowest.h"

#include <inttypes.h>
#include <math.h>

#include "lib/base/text.h"

static const char *name_of(const struct report *report, uint32_t function)
{
	return report->processes.functions.items[function].name ?: "";
}

/* Since the recording began. */
static double start_ns(const struct report *report, const struct slow_call *call)
{
	const uint64_t first = report->processes.first_tick;

	return call->ticks > first ?
		       (double)(call->ticks - first) * 1e9 / (double)report->file.header.tick_hz :
		       0;
}

static void print_part(FILE *out, const struct slow_call *call, double ns)
{
	fputs("   ", out);
	print_time(out, fmax(ns, 0));
	fprintf(out, " %4.0f%%  ", call->ns > 0 ? 100 * fmax(ns, 0) / call->ns : 0);
}

static void print_parts(FILE *out, const struct report *report, const struct slow_call *call)
{
	double rest = call->ns - call->self_ns;

	for (const struct callee *callee = call->callees;
	     callee < call->callees + SLOW_CALLEES && callee->calls; callee++) {
		print_part(out, call, callee->ns);
		print_plain(out, name_of(report, callee->function));
		fprintf(out, callee->calls > 1 ? " (%" PRIu64 " calls)\n" : "\n", callee->calls);
		rest -= callee->ns;
	}
	if (call->callees[SLOW_CALLEES - 1].calls && rest >= 1) {
		print_part(out, call, rest);
		fputs("other functions\n", out);
	}
	print_part(out, call, call->self_ns);
	fputs("its own\n", out);
	if (call->disturbed) {
		print_part(out, call, call->away_ns);
		fputs("of all that, asleep or waiting for a CPU\n", out);
	}
}

void show_slowest(FILE *out, const void *data)
{
	const struct slowest *slowest = data;
	const struct report *report = slowest->report;
	bool any_uncertain = false;
	struct label label;

	array_for_each(call, slowest->calls) {
		const bool uncertain = is_uncertain(call->cycles, call->measured);

		fprintf(out, "%s%zu.", call == slowest->calls.items ? "" : "\n",
			(size_t)(call - slowest->calls.items) + 1);
		print_time(out, fmax(call->ns, 0));
		fputs("  ", out);
		print_plain(out, name_of(report, call->function));
		fprintf(out, ", %s%.0f cycles%s%s\n    at %.6f s, in ", uncertain ? "~" : "",
			call->cycles, call->disturbed ? ", disturbed" : "",
			call->finished ? "" : ", unfinished", start_ns(report, call) / 1e9);
		print_plain(out, thread_name(report, call->thread, &label));
		if (call->cpu)
			fprintf(out, ", on CPU %" PRIu32, call->cpu - 1);
		if (call->cpu && call->last_cpu && call->last_cpu != call->cpu)
			fprintf(out, " and at its end %" PRIu32, call->last_cpu - 1);
		fputs("\n    ", out);
		for (uint32_t i = 0; i < call->depth; i++) {
			print_plain(out, name_of(report, call->path[i]));
			fputs(" > ", out);
		}
		print_plain(out, name_of(report, call->function));
		fputc('\n', out);
		print_parts(out, report, call);
		any_uncertain |= uncertain;
	}
	if (any_uncertain)
		fputs("\n~ " UNCERTAIN_LEGEND "\n", out);
}

static json_t *whole(double value)
{
	return json_integer((json_int_t)fmin(fmax(round(value), 0), 0x1p62));
}

static json_t *cpu_json(uint32_t cpu)
{
	return cpu ? json_integer(cpu - 1) : json_null();
}

static json_t *call_json(const struct report *report, const struct slow_call *call)
{
	const struct thread *thread = &report->processes.threads.items[call->thread];
	json_t *path = json_array(), *callees = json_array();

	for (uint32_t i = 0; i <= call->depth; i++)
		json_array_append_new(path,
				      json_text(name_of(report, i < call->depth ? call->path[i] :
										  call->function)));
	for (const struct callee *callee = call->callees;
	     callee < call->callees + SLOW_CALLEES && callee->calls; callee++)
		json_array_append_new(
			callees, json_pack("{so sI so}", "name",
					   json_text(name_of(report, callee->function)), "calls",
					   (json_int_t)callee->calls, "ns", whole(callee->ns)));
	return json_pack("{so so so so so sb so sI sI so so sb sb so so so so}", "name",
			 json_text(name_of(report, call->function)), "start_ns",
			 whole(start_ns(report, call)), "ns", whole(call->ns), "cycles",
			 whole(call->cycles), "measured_cycles", whole(call->measured), "uncertain",
			 is_uncertain(call->cycles, call->measured), "thread",
			 json_text(thread->name), "pid", (json_int_t)thread->pid, "tid",
			 (json_int_t)thread->tid, "cpu", cpu_json(call->cpu), "last_cpu",
			 cpu_json(call->last_cpu), "disturbed", call->disturbed, "finished",
			 call->finished, "path", path, "self_ns", whole(call->self_ns),
			 "off_cpu_ns", whole(call->away_ns), "callees", callees);
}

void show_slowest_json(FILE *out, const void *data)
{
	const struct slowest *slowest = data;
	json_t *calls = json_array(), *document;

	array_for_each(call, slowest->calls)
		json_array_append_new(calls, call_json(slowest->report, call));
	document = json_pack("{si so so}", "format", 1, "warnings",
			     warnings_json(&slowest->report->warnings), "slowest", calls);
	json_dumpf(document, out, JSON_INDENT(2));
	json_decref(document);
	fputc('\n', out);
}
