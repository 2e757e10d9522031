// SPDX-License-Identifier: MIT
/* Trace-event JSON: every call in time, written as the trace is replayed once more. */
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"
#include "trace/report/stack.h"

struct timeline {
	FILE *out;
	const struct processes *processes;
	double us_per_tick;
	uint64_t frames;
	double *latest; /* the time of the last event written, for each thread */
};

static void print_string(FILE *out, const char *text)
{
	json_t *string = json_text(text);

	json_dumpf(string, out, JSON_ENCODE_ANY);
	json_decref(string);
}

/* A thread's calls never share a time, because speedscope would reorder them. */
static void put_event(const struct timeline *t, uint32_t thread, uint32_t function, char phase,
		      uint64_t ticks)
{
	const struct thread *own = &t->processes->threads.items[thread];
	const struct function *what = &t->processes->functions.items[function];
	double us = ticks > t->processes->first_tick ?
			    (double)(ticks - t->processes->first_tick) * t->us_per_tick :
			    0;

	if (phase == 'B' || phase == 'E')
		us = t->latest[thread] = fmax(us, t->latest[thread] + 0.0011);
	fputs(",\n{\"name\":", t->out);
	print_string(t->out, what->name ?: "");
	fprintf(t->out,
		",\"cat\":\"%s\",\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%.3f",
		kind_name(what->kind), phase, own->pid, own->tid, us);
}

static void on_begin(void *context, uint32_t thread, uint32_t function, uint64_t ticks)
{
	put_event(context, thread, function, 'B', ticks);
	fputc('}', ((const struct timeline *)context)->out);
}

/* The flag "disturbed" is not put in "args", which speedscope takes for a part of the name. */
static void on_end(void *context, uint32_t thread, uint32_t function, uint64_t ticks,
		   bool disturbed)
{
	put_event(context, thread, function, 'E', ticks);
	fputs(disturbed ? ",\"disturbed\":true}" : "}", ((const struct timeline *)context)->out);
}

/* Frames may overlap, so they are asynchronous events. */
static void on_frame(void *context, const struct stack *stack, uint32_t function,
		     const struct kept_mark *frame)
{
	struct timeline *t = context;
	const uint64_t from = frame->ticks,
		       to = from + (uint64_t)fmin(frame->ns / 1e3 / t->us_per_tick + 0.5, 0x1p62);

	t->frames++;
	for (int side = 0; side < 2; side++) {
		put_event(t, stack->thread, function, side ? 'e' : 'b', side ? to : from);
		fprintf(t->out, ",\"id\":%" PRIu64 "}", t->frames);
	}
}

static void put_name(FILE *out, const char *what, const struct thread *thread, const char *name)
{
	fprintf(out,
		",\n{\"name\":\"%s_name\",\"ph\":\"M\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32
		",\"args\":{\"name\":",
		what, thread->pid, thread->tid);
	print_string(out, name);
	fputs("}}", out);
}

void show_trace_events(FILE *out, const void *data)
{
	const struct report *report = data;
	struct timeline timeline = { out, &report->processes,
				     1e6 / (double)report->file.header.tick_hz, 0,
				     zeroed(report->processes.threads.count, sizeof(double)) };
	const struct observer observer = {
		.begin = on_begin, .end = on_end, .frame = on_frame, .context = &timeline
	};

	fprintf(out,
		"{\"format\":1,\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
		"{\"name\":\"source\",\"ph\":\"M\",\"pid\":0,\"tid\":0,\"args\":{\"name\":\"%s\"}}",
		pmcyc_name_of((enum pmcyc_source)report->file.header.source));
	for (size_t i = 1; i < report->processes.threads.count; i++) {
		const struct thread *thread = &report->processes.threads.items[i];

		put_name(out, "process", thread,
			 report->processes.images.items[thread->image].name);
		put_name(out, "thread", thread, thread->name);
	}
	report_observe(report, &observer);
	free(timeline.latest);
	fputs("\n]}\n", out);
}
