// SPDX-License-Identifier: MIT
/*
 * An ITT collector, for programs that are instrumented for VTune. The ITT stub that is linked into
 * such a program loads the library that INTEL_LIBITTNOTIFY64 names. It then calls that library's
 * __itt_api_init() to fill in a table of function pointers.
 */
#include "marks.h"

#include "names.h"

#include <search.h>

#include "itt.h"

#define OPEN_SPANS 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Frames and overlapped tasks, which may end in another thread. */
static struct open_span {
	const struct domain *domain;
	struct span_id id;
	const struct handle *name;
	uint64_t ticks;
} open_spans[OPEN_SPANS];
static size_t open_count;

/* stream_mute() blocks signals, so no handler can try to take the lock while we hold it. */
static void take_lock(void)
{
	stream_mute();
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
	stream_unmute();
}

/*
 * Holds the lock across fork(). Otherwise the child could inherit it locked by a thread that exists
 * only in the parent.
 */
static void guard_forks(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct domain *)a)->name.text, ((const struct domain *)b)->name.text);
}

/* ITT's callers expect the same object for the same text every time, so none is ever freed. */
static struct domain *intern(void **tree, const char *text)
{
	const struct domain key = { .name.text = text };
	struct domain **found, *made;

	if (!text)
		return NULL;
	take_lock();
	found = tfind(&key, tree, by_text);
	made = found ? NULL : calloc(1, sizeof(*made) + strlen(text) + 1);
	if (made) {
		made->enabled = 1;
		made->name.text = memcpy(made + 1, text, strlen(text));
		found = tsearch(made, tree, by_text);
	}
	made = found ? *found : NULL;
	drop_lock();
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

/*
 * Looks the name's number up on every use, instead of caching it in the handle. pmcyc record may
 * forget a name that is not in use, and name_number() then sends the name again.
 */
static uint64_t number_of(const struct handle *handle, enum mark_kind kind)
{
	uint64_t number;

	own_work_begins();
	number = name_number(kind, handle && handle->text ? handle->text : "(unnamed)");
	if (kind != KIND_TASK)
		own_work_ends();
	return number;
}

static uint64_t timestamp(void)
{
	pmcyc_tap_barrier_();
	return process ? pmcyc_tap_ticks_(&shared_taps.plan) : 0;
}

#define UNUSED __attribute__((unused))

static void task_begin(const struct domain *domain UNUSED, struct span_id id UNUSED,
		       struct span_id parent UNUSED, const struct handle *name)
{
	mark_beginning(event_head(EVENT_BEGIN, number_of(name, KIND_TASK)), CALLERS_STACK());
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

/*
 * Begins a span if "name" is not null, and otherwise ends the span. Beginning a span that is
 * already open, or ending one that is not, has no effect.
 */
static void turn_span(const struct domain *domain, const struct span_id *id,
		      const struct handle *name)
{
	struct open_span span = { domain, id ? *id : (struct span_id){ { 0 } }, name, timestamp() };
	const uint64_t now = span.ticks;
	size_t i = 0;

	take_lock();
	while (i < open_count && (open_spans[i].domain != domain ||
				  memcmp(&open_spans[i].id, &span.id, sizeof(span.id)) != 0))
		i++;
	if (name && i == OPEN_SPANS && process) {
		outbox_count_lost(E2BIG);
	} else if (name && i == open_count && i < OPEN_SPANS) {
		open_spans[open_count++] = span;
	} else if (!name && i < open_count) {
		span = open_spans[i];
		open_spans[i] = open_spans[--open_count];
	}
	drop_lock();
	if (!name && span.name)
		mark_frame(number_of(span.name, KIND_FRAME), span.ticks, now);
}

static void frame_begin(const struct domain *domain, const struct span_id *id)
{
	turn_span(domain, id, &domain->name);
}

static void frame_end(const struct domain *domain, const struct span_id *id)
{
	turn_span(domain, id, NULL);
}

static void overlapped_begin(const struct domain *domain, struct span_id id,
			     struct span_id parent UNUSED, const struct handle *name)
{
	static const struct handle unnamed;

	turn_span(domain, &id, name ?: &unnamed);
}

static void overlapped_end(const struct domain *domain, struct span_id id)
{
	turn_span(domain, &id, NULL);
}

/* If "end" is UINT64_MAX, the frame ends now. */
static void frame_submit(const struct domain *domain, const struct span_id *id UNUSED,
			 uint64_t begin, uint64_t end)
{
	end = end == UINT64_MAX ? timestamp() : end;
	mark_frame(number_of(&domain->name, KIND_FRAME), begin, end);
}

static void pause_all(void)
{
	mark(event_head(EVENT_SKIP, 0), 0);
	marks_pause(true);
}

static void resume_all(void)
{
	marks_pause(false);
	mark(event_head(EVENT_READY, 0), CALLERS_STACK());
}

static void set_thread_name(const char *name)
{
	mark(event_head(EVENT_READY, 0), 0);
	if (name && stream_is_open(&self) && !self.error)
		self.named = stream_send_note(&self, MESSAGE_THREAD, name);
}

static void ignore_thread(void)
{
	self.ignored = true;
	stream_force_sync(&self);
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
	{ "__itt_thread_set_name", (void *)set_thread_name },
	{ "__itt_thread_ignore", (void *)ignore_thread },
	{ "__itt_pause", (void *)pause_all },
	{ "__itt_detach", (void *)pause_all },
	{ "__itt_resume", (void *)resume_all },
};

EXPORTED void itt_api_init(struct stub *stub, int groups) __asm__("__itt_api_init");

void itt_api_init(struct stub *stub, int groups UNUSED)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, guard_forks);
	for (const struct table_entry *entry = stub->table; entry->name; entry++) {
		*entry->pointer = entry->absent;
		for (size_t i = 0; i < sizeof(calls) / sizeof(calls[0]); i++) {
			if (!strcmp(entry->name, calls[i].name))
				*entry->pointer = calls[i].function;
		}
	}
	/*
	 * Older ITT stubs expect the collector to enable the domains that were created before it
	 * was loaded.
	 */
	for (struct domain *domain = stub->domains; domain;
	     domain = (struct domain *)domain->name.next)
		domain->enabled = 1;
}
