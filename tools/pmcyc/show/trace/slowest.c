// SPDX-License-Identifier: MIT
/* The slowest calls, for people and for programs. */
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "events.h"
#include "lib/base/text.h"
#include "pmcyc/show/causes.h"
#include "pmcyc/show/table.h"
#include "pmcyc/show/times.h"
#include "trace/report/call_causes.h"
#include "trace/report/names.h"

#define INDENT 3

/* Causes below this share of a call are left to --wide. */
#define LEAST_SHARE 0.001

static const char *name_of(const struct report *report, uint32_t function)
{
	return report->processes.functions.items[function].name ?: "";
}

/* Returns when the call started, counted from the start of the recording. */
static double start_ns(const struct report *report, const struct slow_call *call)
{
	const uint64_t first = report->processes.first_tick;

	return call->ticks > first ?
		       (double)(call->ticks - first) * 1e9 / (double)report->file.header.tick_hz :
		       0;
}

/* Returns the time of the function's median call, or NaN if that is not known. */
static double typical_ns(const struct slowest *slowest, uint32_t function)
{
	const struct figures *f = slowest->typical[function];

	return f ? (double)spread_percentile(&f->times, 50) : NAN;
}

static void add_part_columns(struct table *table, enum column_kind kind)
{
	table->indent = INDENT + 2;
	table_column(table, "", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(table, "", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(table, "", kind, RANK_ALWAYS);
}

static void add_part_cells(struct table *table, const struct slow_call *call, double ns)
{
	table_cell(table, "%7s", time_text(fmax(ns, 0)).text);
	table_cell(table, "%3.0f%%", call->ns > 0 ? 100 * fmax(ns, 0) / call->ns : 0);
}

static void print_causes(FILE *out, const struct report *report, const struct slow_call *call)
{
	struct call_causes causes = causes_of_call(report, call);
	struct table table = { 0 };

	fprintf(out, "%*sBy cause:\n", INDENT, "");
	add_part_columns(&table, COLUMN_TEXT);
	array_for_each(part, causes.all) {
		if (part->ns < LEAST_SHARE * call->ns && part->cause != PMCYC_CAUSE_WORK &&
		    !tables_are_wide)
			continue;
		add_part_cells(&table, call, part->ns);
		table_cell(&table, "%s%s%s", cause_text(part->cause, part->name).text,
			   part->hint ? ", " : "", part->hint ?: "");
	}
	table_print(&table, out);
	free(causes.all.items);
}

static void print_callees(FILE *out, const struct slowest *slowest, const struct slow_call *call,
			  const struct callee *callees, size_t room)
{
	double rest = call->ns - call->self_ns;
	struct table table = { 0 };

	add_part_columns(&table, COLUMN_FUNCTION);
	table_column(&table, "", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "", COLUMN_NUMBER, RANK_ALWAYS);
	for (const struct callee *callee = callees; callee < callees + room && callee->calls;
	     callee++) {
		const double typical = typical_ns(slowest, callee->function);

		add_part_cells(&table, call, callee->ns);
		table_cell(&table, "%s", name_of(slowest->report, callee->function));
		table_cell(&table, "%s call%s", scaled_text((double)callee->calls).text,
			   callee->calls > 1 ? "s" : "");
		table_cell(&table, "%s%s", isnan(typical) ? "" : "typically ",
			   isnan(typical) ? "" : time_text(typical).text);
		rest -= callee->ns;
	}
	for (int is_own = !(callees[room - 1].calls && rest >= 1);
	     callees == call->callees && is_own <= 1; is_own++) {
		add_part_cells(&table, call, is_own ? call->self_ns : rest);
		table_cell(&table, "%s", is_own ? "its own code" : "other functions");
		table_cell(&table, "%s", "");
		table_cell(&table, "%s", "");
	}
	table_print(&table, out);
}

/* Writes into a string, so that the lines can be wrapped. */
static void describe_place(FILE *out, const struct report *report, const struct slow_call *call)
{
	struct label label;

	fprintf(out, "began at %.6f s", start_ns(report, call) / 1e9);
	if (report_wall_ns(report, call->ticks))
		fprintf(out, " (%s)", wall_time_text(report_wall_ns(report, call->ticks)).text);
	fprintf(out, " in %s", thread_name(report, call->thread, &label));
	if (call->cpu)
		fprintf(out, ", on CPU %" PRIu32, call->cpu - 1);
	if (call->cpu && call->last_cpu && call->last_cpu != call->cpu)
		fprintf(out, " and at its end %" PRIu32, call->last_cpu - 1);
	for (uint32_t i = 0; i < call->depth; i++) {
		char *name = or_exit(
			fitted_name(name_of(report, call->path[i]), output_width(stdout) / 2));

		fprintf(out, "%s%s", i ? " > " : ", within ", name);
		free(name);
	}
}

static void print_heading(FILE *out, const struct slowest *slowest, const struct slow_call *call)
{
	const double typical = typical_ns(slowest, call->function);
	char *name = or_exit(
		fitted_name(name_of(slowest->report, call->function), output_width(out) / 2));
	char *place = NULL;
	size_t size;
	FILE *text = or_exit(open_memstream(&place, &size));

	print_wrapped(out, INDENT, "%zu. %s took %s%s, %s%s cycles%s%s%s",
		      (size_t)(call - slowest->calls.items) + 1, name,
		      is_uncertain(call->cycles, call->measured) && !call->disturbed ? "~" : "",
		      time_text(fmax(call->ns, 0)).text,
		      is_uncertain(call->cycles, call->measured) ? "~" : "",
		      scaled_text(round(call->cycles)).text,
		      call->finished ? "" : ", and never returned",
		      isnan(typical) ? "" : "; a typical call takes ",
		      isnan(typical) ? "" : time_text(typical).text);
	describe_place(text, slowest->report, call);
	fclose(text);
	print_wrapped(out, INDENT, "%*sIt %s", INDENT, "", place);
	free(place);
	free(name);
}

void show_slowest(FILE *out, const void *data)
{
	const struct slowest *slowest = data;
	const struct report *report = slowest->report;
	bool any_uncertain = false, any_unknown = false;

	array_for_each(call, slowest->calls) {
		fputs(call == slowest->calls.items ? "" : "\n", out);
		print_heading(out, slowest, call);
		print_causes(out, report, call);
		if (call->callees->calls) {
			fprintf(out, "%*sBy function:\n", INDENT, "");
			print_callees(out, slowest, call, call->callees, SLOW_CALLEES);
		}
		if (call->steps[1].calls) {
			fprintf(out, "%*sFollowing the longest call down:\n", INDENT, "");
			print_callees(out, slowest, call, call->steps, SLOW_STEPS);
		}
		any_uncertain |= print_call_events(out, slowest, call);
		any_uncertain |= is_uncertain(call->cycles, call->measured);
		any_unknown |= !call->knows_causes;
	}
	if (!slowest->calls.count)
		print_wrapped(out, 0, "The trace has no such call%s.",
			      report->processes.filter.faster ?
				      ", as none was slower than record's --slower-than" :
				      "");
	fputs(any_uncertain || any_unknown ? "\n" : "", out);
	if (any_uncertain)
		print_wrapped(out, 2, "~ %s", UNCERTAIN_LEGEND);
	if (any_unknown && report->file.header.source != PMCYC_SOURCE_MODULE)
		print_wrapped(
			out, 0,
			"To tell the unknown causes apart, record on ARM64 with the module loaded.");
}

static json_t *whole(double value)
{
	return json_integer((json_int_t)fmin(fmax(round(value), 0), 0x1p62));
}

static json_t *cpu_json(uint32_t cpu)
{
	return cpu ? json_integer(cpu - 1) : json_null();
}

static json_t *typical_json(const struct slowest *slowest, uint32_t function)
{
	return slowest->typical[function] ? whole(typical_ns(slowest, function)) : json_null();
}

static json_t *callees_json(const struct slowest *slowest, const struct callee *callees,
			    size_t room)
{
	json_t *rows = json_array();

	for (const struct callee *callee = callees; callee < callees + room && callee->calls;
	     callee++)
		json_array_append_new(
			rows, json_pack("{so sI so so so}", "name",
					json_text(name_of(slowest->report, callee->function)),
					"calls", (json_int_t)callee->calls, "ns", whole(callee->ns),
					"self_ns", whole(callee->self_ns), "typical_ns",
					typical_json(slowest, callee->function)));
	return rows;
}

static json_t *causes_json(const struct report *report, const struct slow_call *call)
{
	struct call_causes causes = causes_of_call(report, call);
	json_t *rows = json_array();

	array_for_each(part, causes.all) {
		json_t *row = cause_json(part->cause, part->name);

		json_object_set_new(row, "ns", whole(part->ns));
		json_array_append_new(rows, row);
	}
	free(causes.all.items);
	return rows;
}

static json_t *call_json(const struct slowest *slowest, const struct slow_call *call)
{
	const struct report *report = slowest->report;
	const struct thread *thread = &report->processes.threads.items[call->thread];
	const uint64_t wall_ns = report_wall_ns(report, call->ticks);
	json_t *path = json_array();

	for (uint32_t i = 0; i <= call->depth; i++)
		json_array_append_new(path,
				      json_text(name_of(report, i < call->depth ? call->path[i] :
										  call->function)));
	return json_pack("{so so so so so sb so sI sI so so sb sb so so so so so so so}", "name",
			 json_text(name_of(report, call->function)), "start_ns",
			 whole(start_ns(report, call)), "ns", whole(call->ns), "cycles",
			 whole(call->cycles), "measured_cycles", whole(call->measured), "uncertain",
			 is_uncertain(call->cycles, call->measured), "thread",
			 json_text(thread->name), "pid", (json_int_t)thread->pid, "tid",
			 (json_int_t)thread->tid, "cpu", cpu_json(call->cpu), "last_cpu",
			 cpu_json(call->last_cpu), "disturbed", call->disturbed, "finished",
			 call->finished, "path", path, "self_ns", whole(call->self_ns),
			 "off_cpu_ns", whole(call->away_ns), "callees",
			 callees_json(slowest, call->callees, SLOW_CALLEES), "dominant",
			 callees_json(slowest, call->steps, SLOW_STEPS), "typical_ns",
			 typical_json(slowest, call->function), "time",
			 wall_ns ? json_real((double)wall_ns / 1e9) : json_null());
}

void show_slowest_json(FILE *out, const void *data)
{
	const struct slowest *slowest = data;
	json_t *calls = json_array(), *document;

	array_for_each(call, slowest->calls) {
		json_t *row = call_json(slowest, call);

		json_object_set_new(row, "causes", causes_json(slowest->report, call));
		add_call_events(row, slowest, call);
		json_array_append_new(calls, row);
	}
	document = json_pack("{si so so}", "format", 1, "warnings",
			     warnings_json(&slowest->report->warnings), "slowest", calls);
	json_dumpf(document, out, JSON_INDENT(2));
	json_decref(document);
	fputc('\n', out);
}
