// SPDX-License-Identifier: MIT
/*
 * A collector for programs that are marked for VTune. Their ITT stub loads the
 * library that INTEL_LIBITTNOTIFY64 names, and has it fill in a table of calls.
 */
#include "stream.h"

#include <search.h>

#include "itt.h"

#define OPEN_SPANS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Frames and overlapped tasks, which may end in another thread. */
static struct open_span {
	const struct domain *domain;
	struct span_id id;
	uint64_t name, ticks;
} open_spans[OPEN_SPANS];
static size_t open_count;

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct domain *)a)->name.text, ((const struct domain *)b)->name.text);
}

/* One object for each text, for good, as callers expect. */
static struct domain *intern(void **tree, const char *text)
{
	const struct domain key = { .name.text = text };
	struct domain **found, *made;

	if (!text)
		return NULL;
	pthread_mutex_lock(&lock);
	found = tfind(&key, tree, by_text);
	made = found ? NULL : calloc(1, sizeof(*made) + strlen(text) + 1);
	if (made) {
		made->enabled = 1;
		made->name.text = memcpy(made + 1, text, strlen(text));
		found = tsearch(made, tree, by_text);
	}
	made = found ? *found : NULL;
	pthread_mutex_unlock(&lock);
	return made;
}

static struct domain *domain_create(const char *text)
{
	static void *domains;

	return intern(&domains, text);
}

static struct handle *handle_create(const char *text)
{
	static void *handles;
	struct domain *holder = intern(&handles, text);

	return holder ? &holder->name : NULL;
}

/* The stub makes some handles before it loads us, so the number is filled in on first use. */
static uint64_t number_of(struct handle *handle, enum mark_kind kind, uintptr_t stack)
{
	uint64_t number = handle && sizeof(handle->number) == 8 ?
				  __atomic_load_n(&handle->number, __ATOMIC_RELAXED) :
				  0;

	if (number)
		return number;
	mark(event_head(EVENT_SKIP, 0), stack);
	number = name_number(kind, handle && handle->text ? handle->text : "(unnamed)");
	mark(event_head(EVENT_READY, 0), 0);
	if (handle)
		__atomic_store_n(&handle->number, (uintptr_t)number, __ATOMIC_RELAXED);
	return number;
}

#define UNUSED __attribute__((unused))

static void task_begin(const struct domain *domain UNUSED, struct span_id id UNUSED,
		       struct span_id parent UNUSED, struct handle *name)
{
	const uintptr_t stack = CALLERS_STACK();

	mark_beginning(event_head(EVENT_BEGIN, number_of(name, KIND_TASK, stack)), stack);
}

/* The task is named after a function. */
static void task_begin_fn(const struct domain *domain UNUSED, struct span_id id UNUSED,
			  struct span_id parent UNUSED, void *function)
{
	mark_beginning(event_head(EVENT_BEGIN_AT, (uintptr_t)function), CALLERS_STACK());
}

static void task_end(const struct domain *domain UNUSED)
{
	mark(event_head(EVENT_END, 1), CALLERS_STACK());
}

/* Begins a span if it has a name, and otherwise ends it. A second begin or end is ignored. */
static void turn_span(const struct domain *domain, const struct span_id *id, uint64_t name)
{
	struct open_span span = { domain, id ? *id : (struct span_id){ { 0 } }, name,
				  trace ? process_ticks() : 0 };
	const uint64_t now = span.ticks;
	size_t i = 0;

	pthread_mutex_lock(&lock);
	while (i < open_count && (open_spans[i].domain != domain ||
				  memcmp(&open_spans[i].id, &span.id, sizeof(span.id)) != 0))
		i++;
	if (name && i == OPEN_SPANS && trace) {
		process_count_lost(E2BIG);
	} else if (name && i == open_count && i < OPEN_SPANS) {
		open_spans[open_count++] = span;
	} else if (!name && i < open_count) {
		span = open_spans[i];
		open_spans[i] = open_spans[--open_count];
	}
	pthread_mutex_unlock(&lock);
	if (!name && span.name)
		mark_frame(span.name, span.ticks, now);
}

static void frame_begin(struct domain *domain, const struct span_id *id)
{
	turn_span(domain, id, number_of(&domain->name, KIND_FRAME, CALLERS_STACK()));
}

static void frame_end(const struct domain *domain, const struct span_id *id)
{
	turn_span(domain, id, 0);
}

static void overlapped_begin(const struct domain *domain, struct span_id id,
			     struct span_id parent UNUSED, const struct handle *name)
{
	turn_span(domain, &id,
		  name_number(KIND_FRAME, name && name->text ? name->text : "(unnamed)"));
}

static void overlapped_end(const struct domain *domain, struct span_id id)
{
	turn_span(domain, &id, 0);
}

static uint64_t timestamp(void)
{
	return trace ? process_ticks() : 0;
}

/* An end of all ones means now. */
static void frame_submit(struct domain *domain, const struct span_id *id UNUSED, uint64_t begin,
			 uint64_t end)
{
	end = end == UINT64_MAX ? timestamp() : end;
	mark_frame(number_of(&domain->name, KIND_FRAME, CALLERS_STACK()), begin, end);
}

static void pause_all(void)
{
	mark(event_head(EVENT_SKIP, 0), 0);
	stream_pause(true);
}

static void resume_all(void)
{
	stream_pause(false);
	mark(event_head(EVENT_READY, 0), CALLERS_STACK());
}

static const struct {
	const char *name;
	void *function;
} calls[] = {
	{ "__itt_domain_create", (void *)domain_create },
	{ "__itt_string_handle_create", (void *)handle_create },
	{ "__itt_task_begin", (void *)task_begin },
	{ "__itt_task_begin_fn", (void *)task_begin_fn },
	{ "__itt_task_end", (void *)task_end },
	{ "__itt_task_begin_overlapped", (void *)overlapped_begin },
	{ "__itt_task_end_overlapped", (void *)overlapped_end },
	{ "__itt_frame_begin_v3", (void *)frame_begin },
	{ "__itt_frame_end_v3", (void *)frame_end },
	{ "__itt_frame_submit_v3", (void *)frame_submit },
	{ "__itt_get_timestamp", (void *)timestamp },
	{ "__itt_thread_set_name", (void *)stream_set_name },
	{ "__itt_thread_ignore", (void *)stream_ignore },
	{ "__itt_pause", (void *)pause_all },
	{ "__itt_detach", (void *)pause_all },
	{ "__itt_resume", (void *)resume_all },
};

EXPORTED void itt_api_init(struct stub *stub, int groups) __asm__("__itt_api_init");

void itt_api_init(struct stub *stub, int groups UNUSED)
{
	for (const struct table_entry *entry = stub->table; entry->name; entry++) {
		*entry->pointer = entry->absent;
		for (size_t i = 0; i < sizeof(calls) / sizeof(calls[0]); i++) {
			if (!strcmp(entry->name, calls[i].name))
				*entry->pointer = calls[i].function;
		}
	}
	/* Older stubs leave the domains that they made before this for the collector to turn on. */
	for (struct domain *domain = stub->domains; domain;
	     domain = (struct domain *)domain->name.next)
		domain->enabled = 1;
}
