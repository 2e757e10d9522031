// SPDX-License-Identifier: MIT
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

static void warn_of_the_file(struct report *report)
{
	const struct trace_file *file = &report->file;
	const uint64_t bad = report->replay.bad_chunks + report->processes.bad_notes;
	const char *const again = "copy or record it again";

	if (file->header.lost)
		warning_add(&report->warnings, "lost", "record again with room to spare",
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
	if (bad || file->stray_bytes)
		warning_add(&report->warnings, "damaged", again,
			    "the trace is damaged: %" PRIu64 " chunks and %" PRIu64
			    " other bytes are left out",
			    bad, file->stray_bytes);
}

static void warn_of_the_filter(struct report *report)
{
	const struct filter_counts *counts = &report->processes.filter;

	if (!report->processes.filter_options)
		return;
	/* Until it ends, the filter knows none of these. */
	if (counts->hz) {
		report->replay.hz = (double)counts->hz;
		report->replay.overhead = (double)counts->overhead;
		report->replay.estimated = counts->estimated;
	}
	warning_add(&report->warnings, "filtered",
		    "the cycles of a call that an option left out count as its caller's own",
		    "recorded with %s; calls left out: %" PRIu64 " skipped, %" PRIu64
		    " deeper, %" PRIu64 " faster, %" PRIu64 " for size",
		    report->processes.filter_options, counts->skipped, counts->deeper,
		    counts->faster, counts->for_size);
}

static void warn_of_the_calls(struct report *report)
{
	const struct replay *replay = &report->replay;

	if (!replay->calls && !report->warnings.all.count)
		warning_add(&report->warnings, "empty",
			    why_no_marks(report->processes.images.count > 1),
			    "nothing was recorded");
	if (replay->estimated)
		warning_add(&report->warnings, "estimated",
			    "pmcyc status says what would count them",
			    "cycles are estimated from time");
	if (replay->unmatched)
		warning_add(&report->warnings, "unmatched",
			    "end each region once; coroutines and pauses also cause this",
			    "%" PRIu64 " ends had no beginning, and are left out",
			    replay->unmatched);
	if (report->profile.too_deep)
		warning_add(&report->warnings, "deep", "see the flat report, which has every call",
			    "call paths end at %d deep", PATH_MAX_DEPTH);
}

bool report_read(struct report *report, int fd, bool by_thread, void (*progress)(double share),
		 struct error *error)
{
	*report = (struct report){ 0 };
	if (!trace_open(&report->file, fd, error))
		return false;
	processes_read(&report->processes, &report->file);
	/* Once more, if the first pass has learnt of a catch in an inlined function. */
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
	warn_of_the_file(report);
	warn_of_the_filter(report);
	warn_of_the_calls(report);
	return true;
}

void report_observe(const struct report *report, const struct observer *observer)
{
	/* Nothing changes but the place in the file. */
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
