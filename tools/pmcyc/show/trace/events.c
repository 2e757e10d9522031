// SPDX-License-Identifier: MIT
#include "events.h"

#include <math.h>

#include "lib/base/text.h"
#include "pmcyc/show/common.h"
#include "pmcyc/show/table.h"
#include "pmcyc/show/times.h"
#include "report.h"

/* The events of one call, or of all calls of a function. A count that is not known is NaN. */
struct counted {
	double counts[MOST_EVENTS];
	bool uncertain[MOST_EVENTS];
	double ipc;
	bool ipc_is_uncertain;
};

static uint32_t event_count(const struct report *report)
{
	return report->file.header.event_count;
}

static const char *event_name(const struct report *report, uint32_t index)
{
	return report->processes.event_names[index] ?: "(name lost)";
}

static void set_count(struct counted *counted, const struct report *report, uint32_t index,
		      double count, double measured)
{
	counted->counts[index] = isnan(count) ? NAN : fmax(count, 0);
	counted->uncertain[index] = !(report->processes.counted.exact >> index & 1) &&
				    is_uncertain(counted->counts[index], measured);
}

/* Computes the instructions per cycle, if the recording counted both. */
static void set_ipc(struct counted *counted, const struct report *report)
{
	const uint64_t instructions = report->processes.counted.instructions - 1;
	const uint64_t cycles = report->processes.counted.cycles - 1;

	counted->ipc = NAN;
	if (instructions < event_count(report) && cycles < event_count(report) &&
	    counted->counts[cycles] > 0) {
		counted->ipc = counted->counts[instructions] / counted->counts[cycles];
		counted->ipc_is_uncertain =
			counted->uncertain[cycles] || counted->uncertain[instructions];
	}
}

static struct counted of_function(const struct report *report, const struct figures *f)
{
	struct counted counted = { 0 };

	for (uint32_t i = 0; i < event_count(report); i++)
		set_count(&counted, report, i, f->events ? f->events[i].total : NAN,
			  f->events ? f->events[i].measured : NAN);
	set_ipc(&counted, report);
	return counted;
}

static struct counted of_call(const struct report *report, const struct slow_call *call)
{
	struct counted counted = { 0 };

	for (uint32_t i = 0; i < event_count(report); i++) {
		const struct share *share = shares_event(&call->shares, i);

		set_count(&counted, report, i, share ? share->amount : NAN,
			  share ? share->measured : NAN);
	}
	set_ipc(&counted, report);
	return counted;
}

/* The median of an event over the calls of the same function, or NaN. */
static double typical_count(const struct slowest *slowest, const struct slow_call *call,
			    uint32_t index)
{
	const struct figures *f = slowest->typical[call->function];

	return f && f->events ? (double)event_median(&f->events[index]) : NAN;
}

static void add_count_cell(struct table *table, double count, bool uncertain)
{
	table_cell(table, "%s%s", uncertain ? "~" : "", count_text(count).text);
}

static void add_ipc_cell(struct table *table, const struct counted *counted)
{
	if (isnan(counted->ipc))
		table_cell(table, "%s", "");
	else
		table_cell(table, "%s%.2f", counted->ipc_is_uncertain ? "~" : "", counted->ipc);
}

static bool any_is_uncertain(const struct report *report, const struct counted *counted)
{
	bool any = counted->ipc_is_uncertain;

	for (uint32_t i = 0; i < event_count(report); i++)
		any |= counted->uncertain[i];
	return any;
}

bool print_function_events(FILE *out, const struct report *report)
{
	struct table table = { .continues = true };
	bool any_uncertain = false;

	if (!event_count(report))
		return false;
	fputs("\nEvents per call, with those of the functions that it calls:\n", out);
	table_column(&table, "function", COLUMN_FUNCTION, RANK_ALWAYS);
	table_column(&table, "thread", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "IPC", COLUMN_NUMBER, RANK_ALWAYS);
	for (uint32_t i = 0; i < event_count(report); i++)
		table_column(&table, event_name(report, i), COLUMN_NUMBER, (int)i + 1);
	array_for_each(f, report->profile.figures) {
		const struct counted counted = of_function(report, f);

		if (!f->function || f->hidden)
			continue;
		table_cell(&table, "%s", report->processes.functions.items[f->function].name ?: "");
		table_cell(&table, "%.0u",
			   f->thread ? report->processes.threads.items[f->thread].tid : 0);
		add_ipc_cell(&table, &counted);
		for (uint32_t i = 0; i < event_count(report); i++)
			add_count_cell(&table, counted.counts[i] / (double)f->counted_calls,
				       counted.uncertain[i]);
		any_uncertain |= any_is_uncertain(report, &counted);
	}
	table_print(&table, out);
	return any_uncertain;
}

bool print_call_events(FILE *out, const struct slowest *slowest, const struct slow_call *call)
{
	const struct report *report = slowest->report;
	const struct counted counted = of_call(report, call);
	const struct figures *typical = slowest->typical[call->function];
	struct table table = { .indent = 3 };

	if (!event_count(report))
		return false;
	table_column(&table, "Events:", COLUMN_TEXT, RANK_ALWAYS);
	table_column(&table, "this call", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "typical call", COLUMN_NUMBER, RANK_ALWAYS);
	table_column(&table, "difference", COLUMN_NUMBER, RANK_ALWAYS);
	for (uint32_t i = 0; i < event_count(report); i++) {
		const double difference =
			round(counted.counts[i] - typical_count(slowest, call, i));

		table_cell(&table, "  %s", event_name(report, i));
		add_count_cell(&table, round(counted.counts[i]), counted.uncertain[i]);
		add_count_cell(&table, typical_count(slowest, call, i), false);
		table_cell(&table, "%s%s",
			   difference > 0 ? "+" :
			   difference < 0 ? "-" :
					    "",
			   scaled_text(fabs(difference)).text);
	}
	if (!isnan(counted.ipc)) {
		const struct counted usual =
			typical ? of_function(report, typical) : (struct counted){ .ipc = NAN };

		table_cell(&table, "  IPC");
		add_ipc_cell(&table, &counted);
		add_ipc_cell(&table, &usual);
		table_cell(&table, "%s", "");
	}
	table_print(&table, out);
	return any_is_uncertain(report, &counted);
}

static json_t *count_json(double count)
{
	return isnan(count) ? json_null() : json_integer((json_int_t)fmin(round(count), 0x1p62));
}

/* Sets "events", with each one's count under this key, and "ipc". Returns the array. */
static json_t *add_events(json_t *row, const struct report *report, const struct counted *counted,
			  const char *key)
{
	const struct counted_events *about = &report->processes.counted;
	json_t *events = json_array();

	for (uint32_t i = 0; i < event_count(report); i++)
		json_array_append_new(events,
				      json_pack("{so so sb sb sb}", "name",
						json_text(event_name(report, i)), key,
						count_json(counted->counts[i]), "uncertain",
						counted->uncertain[i], "user_only",
						(int)(about->user_only >> i & 1), "unverified",
						(int)(about->unverified >> i & 1)));
	json_object_set_new(row, "events", events);
	json_object_set_new(row, "ipc", real_or_null(round(counted->ipc * 1e4) / 1e4));
	return events;
}

void add_function_events(json_t *row, const struct report *report, const struct figures *figures)
{
	const struct counted counted = of_function(report, figures);
	const json_t *events = add_events(row, report, &counted, "total");

	json_object_set_new(row, "counted_calls", count_json((double)figures->counted_calls));
	for (uint32_t i = 0; i < event_count(report); i++)
		json_object_update_new(
			json_array_get(events, i),
			json_pack("{so so}", "per_call",
				  real_or_null(counted.counts[i] / (double)figures->counted_calls),
				  "median",
				  count_json(figures->events ?
						     (double)event_median(&figures->events[i]) :
						     NAN)));
}

void add_call_events(json_t *row, const struct slowest *slowest, const struct slow_call *call)
{
	const struct counted counted = of_call(slowest->report, call);
	const json_t *events = add_events(row, slowest->report, &counted, "count");

	for (uint32_t i = 0; i < event_count(slowest->report); i++)
		json_object_set_new(json_array_get(events, i), "typical",
				    count_json(typical_count(slowest, call, i)));
}
