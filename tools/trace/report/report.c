// SPDX-License-Identifier: MIT
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void warn_of_the_file(struct report *report)
{
	const struct trace_file *file = &report->file;
	const uint64_t bad = report->replay.bad_chunks + report->processes.bad_notes;
	const char *const again = "copy or record it again";

	if (file->header.lost)
		warning_add(
			&report->warnings, "lost",
			"record again, with fewer functions or a filter, onto a disk that is quick and has room",
			"%" PRIu64 " marks were lost: %s", file->header.lost,
			why_lost(file->header.error));
	else if (file->size < file->header.end && file->header.finished)
		warning_add(&report->warnings, "cut", again,
			    "the trace is cut off at byte %" PRIu64 " of %" PRIu64
			    "; what is whole is shown",
			    file->size, file->header.end);
	if (!file->header.finished)
		warning_add(&report->warnings, "interrupted", "let pmcyc record finish",
			    "the recording was killed, or still runs; what it has so far is shown");
	/* A trace that is still being written may have incomplete chunks, which are not damage. */
	if ((bad || file->stray_bytes) && (file->header.finished || file->header.format < 4))
		warning_add(&report->warnings, "damaged", again,
			    "the trace is damaged: %" PRIu64 " chunks and %" PRIu64
			    " other bytes are left out",
			    bad, file->stray_bytes);
}

bool covers_all_calls(const struct report *report, const struct figures *figures)
{
	const struct filter_counts *counts = &report->processes.filter;

	return figures->is_tallied || !(counts->faster || counts->for_size || counts->deeper);
}

static void warn_of_partial_figures(struct report *report)
{
	size_t count = 0;

	array_for_each(f, report->profile.figures)
		count += f->function && !covers_all_calls(report, f);
	if (count && (report->processes.filter.faster || report->processes.filter.for_size))
		warning_add(
			&report->warnings, "kept-calls-only",
			"record with --slower-than or --last, and at most 2,048 functions; let the recording end; and report without --threads",
			"the counts and percentiles of %zu functions cover only the calls that were kept",
			count);
}

uint64_t report_wall_ns(const struct report *report, uint64_t ticks)
{
	const struct wall_time *first = &report->processes.first_wall,
			       *last = &report->processes.last_wall;
	const double nominal = 1e9 / (double)report->file.header.tick_hz;
	const double seen = (double)(int64_t)(last->ns - first->ns) /
			    fmax((double)(last->ticks - first->ticks), 1);
	/*
	 * NTP slews the wall clock by at most 500 ppm. A much larger difference between the two
	 * rates means that the clock was stepped. In that case use the nominal rate, which gives
	 * the time by the clock as it was before the step.
	 */
	const double since = (double)(int64_t)(ticks - first->ticks) *
			     (fabs(seen / nominal - 1) < 1e-3 ? seen : nominal);

	return first->ns && fabs(since) < 1e18 ? first->ns + (uint64_t)(int64_t)since : 0;
}

static void warn_of_the_filter(struct report *report)
{
	const struct filter_counts *counts = &report->processes.filter;

	if (!report->processes.filter_options)
		return;
	/* In format 3, these figures are missing if the filter did not finish. */
	if (counts->hz) {
		report->replay.hz = (double)counts->hz;
		report->replay.overhead = (double)counts->overhead;
		report->replay.estimated = counts->estimated;
	}
	warning_add(&report->warnings, "filtered",
		    "to see every call in the call paths, record without these options",
		    "recorded with %s; calls left out: %" PRIu64 " skipped, %" PRIu64
		    " deeper, %" PRIu64 " faster, %" PRIu64
		    " for size. In call paths, their cycles count as their callers' own",
		    report->processes.filter_options, counts->skipped, counts->deeper,
		    counts->faster, counts->for_size);
	warn_of_partial_figures(report);
}

static void warn_of_a_gap(void *warnings, const char *line)
{
	warning_add(
		warnings, "not-recorded",
		"look the reason up under \"What was not recorded\" in the manual's profiler.md, which has a remedy for each",
		"%s", line);
}

static void warn_of_the_events(struct report *report)
{
	uint64_t uncounted = 0;

	array_for_each(f, report->profile.figures) {
		if (report->file.header.event_count &&
		    report->processes.functions.items[f->function].kind != KIND_FRAME)
			uncounted += f->calls - f->counted_calls;
	}
	if (uncounted)
		warning_add(
			&report->warnings, "uncounted",
			"stop other users of the PMU, such as perf or pmcyc monitor, or record fewer events or threads",
			"%" PRIu64
			" calls had no counters for a part of their time; the events leave them out",
			uncounted);
	for (uint32_t i = 0; i < report->file.header.event_count; i++) {
		if (report->processes.counted.unverified >> i & 1)
			warning_add(&report->warnings, "unverified",
				    "import the core's list with pmcyc events import",
				    "the core may lack the event '%s', which then counts 0",
				    report->processes.event_names[i] ?: "");
	}
}

static void warn_of_the_calls(struct report *report)
{
	const struct replay *replay = &report->replay;

	gaps_summarise(&report->processes.gaps, warn_of_a_gap, &report->warnings);
	if (!replay->calls && !report->warnings.all.count)
		warning_add(&report->warnings, "empty",
			    why_no_marks(report->processes.images.count > 1),
			    "nothing was recorded");
	if (replay->estimated)
		warning_add(&report->warnings, "estimated",
			    "run pmcyc status, which says how to get a source that counts them",
			    "cycles are estimated from time");
	if (replay->unmatched)
		warning_add(
			&report->warnings, "unmatched",
			"match each pmcyc_trace_end() with one pmcyc_trace_begin(); coroutines and ITT pauses also cause this",
			"%" PRIu64
			" calls or regions ended with no recorded beginning, and are left out",
			replay->unmatched);
	if (replay->left_unseen)
		warning_add(
			&report->warnings, "left-unseen",
			"link the C++ runtime dynamically; coroutines and Rust's panics also cause this",
			"%" PRIu64
			" calls were left by an exception or a jump that the recorder did not see; they count as unfinished, and may include later work",
			replay->left_unseen);
	if (report->profile.too_deep)
		warning_add(&report->warnings, "deep", "see the flat report, which has every call",
			    "call paths are cut off at a depth of %d", PATH_MAX_DEPTH);
}

bool report_read(struct report *report, int fd, bool by_thread, void (*progress)(double share),
		 struct error *error)
{
	*report = (struct report){ 0 };
	if (!trace_open(&report->file, fd, error))
		return false;
	processes_read(&report->processes, &report->file);
	/* A second pass is needed if the first has found a catch in an inlined function. */
	for (int pass = 0; pass == 0 || (pass == 1 && report->replay.learnt); pass++) {
		profile_free(&report->profile);
		profile_init(&report->profile, by_thread);
		report->replay = (struct replay){ .processes = &report->processes,
						  .profile = &report->profile,
						  .progress = progress,
						  .catchers = &report->catchers };
		replay_run(&report->replay, &report->file);
	}
	profile_finish(&report->profile);
	if (report->processes.filter_options && !by_thread)
		report_take_tallies(report);
	warn_of_the_file(report);
	warn_of_the_filter(report);
	warn_of_the_calls(report);
	warn_of_the_events(report);
	return true;
}

void report_observe(const struct report *report, const struct observer *observer)
{
	/* Casting away const is safe, because only the position in the file changes. */
	struct report *same = (struct report *)report;
	struct profile scratch;
	struct replay replay = { .processes = &same->processes,
				 .profile = &scratch,
				 .observer = observer,
				 .progress = report->replay.progress,
				 .catchers = &same->catchers };

	profile_init(&scratch, false);
	replay_run(&replay, &same->file);
	profile_free(&scratch);
}

void report_close(struct report *report)
{
	free(report->catchers.slots);
	trace_close(&report->file);
	processes_free(&report->processes);
	profile_free(&report->profile);
	warnings_free(&report->warnings);
}

const char *thread_name(const struct report *report, uint32_t thread, struct label *label)
{
	const struct thread *own = &report->processes.threads.items[thread];

	snprintf(label->text, sizeof(label->text), "%.*s [%" PRIu32 "]", NAME_MAX_BYTES, own->name,
		 own->tid);
	return label->text;
}

const char *node_name(const struct report *report, const struct node *node, struct label *label)
{
	if (node->thread && !node->function)
		return thread_name(report, node->thread, label);
	return report->processes.functions.items[node->function].name ?: "";
}
