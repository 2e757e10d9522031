// SPDX-License-Identifier: MIT
/* The output of report --histogram, for people and for programs. */
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "distribution.h"
#include "lib/base/text.h"
#include "pmcyc/show/table.h"
#include "trace/report/names.h"

static const char *name_of(const struct report *report, const struct figures *f)
{
	return report->processes.functions.items[f->function].name ?: "";
}

void show_histograms(FILE *out, const void *data)
{
	const struct report *report = data;
	bool any = false, any_uncertain = false;

	array_for_each(f, report->profile.figures) {
		const bool uncertain = is_uncertain(f->total_cycles, f->total_measured);
		char *name;

		if (f->hidden || !f->function)
			continue;
		name = or_exit(fitted_name(name_of(report, f), output_width(out) / 4 * 3));
		fputs(any ? "\n" : "", out);
		print_wrapped(out, 2, "%s: %" PRIu64 " calls%s", name, f->calls,
			      covers_all_calls(report, f) ?
				      "" :
				      ", which are only those that the trace kept");
		free(name);
		print_distribution(out, &f->times, uncertain);
		any_uncertain |= uncertain;
		any = true;
	}
	if (any_uncertain)
		print_wrapped(out, 2, "~ %s", UNCERTAIN_LEGEND);
}

void show_histograms_json(FILE *out, const void *data)
{
	const struct report *report = data;
	json_t *functions = json_array(), *document;

	array_for_each(f, report->profile.figures) {
		json_t *row;

		if (f->hidden || !f->function)
			continue;
		row = json_pack("{so sI sb sb}", "name", json_text(name_of(report, f)), "calls",
				(json_int_t)f->calls, "covers_all_calls",
				covers_all_calls(report, f), "uncertain",
				is_uncertain(f->total_cycles, f->total_measured));
		add_percentiles(row, &f->times);
		json_object_set_new(row, "histogram", histogram_json(&f->times));
		json_array_append_new(functions, row);
	}
	document = json_pack("{si so so}", "format", 1, "warnings",
			     warnings_json(&report->warnings), "functions", functions);
	json_dumpf(document, out, JSON_INDENT(2));
	json_decref(document);
	fputc('\n', out);
}
