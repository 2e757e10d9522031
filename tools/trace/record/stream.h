/* SPDX-License-Identifier: MIT */
/*
 * One thread's stream of events. Nothing here takes a lock or blocks signals: a signal handler
 * may interrupt a mark anywhere, record its own calls, and never return.
 */
#ifndef RECORDER_STREAM_H
#define RECORDER_STREAM_H

#include "process.h"

struct stream {
	/* The assembler code in quick_mark.h depends on the offsets of these four fields. */
	uint64_t cursor; /* the next event's slot; stale if a signal handler has made marks */
	char *blocks;
	uint64_t quick_until; /* in ticks: sync_due, or 0 if a quick read is not enough */
	struct pmcyc_tap_ tap;

	uint64_t id, image; /* the stream is open only while "image" is the process's image */
	/* The process's first_image when the tap was opened. The two differ in a forked child. */
	uint64_t first_image;
	uint64_t block; /* the first cursor of the newest block; unlike "cursor", never stale */
	uintptr_t *owner; /* the thread's word in struct process */
	uint64_t sync_due; /* in ticks: a sync is due by then, before a stamp's bits can wrap */
	/* The cursor at which the slow path last sent a mark back to the quick path. */
	uint64_t retried_at;
	uint32_t retries; /* how many times in a row that mark has been retried */
	uint32_t muted; /* nonzero while the recorder calls the C library; marks are ignored */
	uint64_t signals; /* the thread's signal mask from before it was muted */
	uint64_t hz, probed_at, probe_gap; /* the CPU's rate, and the schedule of its probes */
	uint64_t delays_sent; /* the thread page's delay_changes when its delays were last sent */
	struct counts *counts; /* null without --events */
	/* This stays mapped until the thread ends, because an interrupted mark may still use it. */
	struct counts *counts_memory;
	uint64_t lent_in; /* the image in which stream_lend() was called */
	int32_t lent_by; /* the thread's ID, from stream_lend() until the thread's next mark */
	int error; /* why the thread cannot be recorded */
	/*
	 * One bit for each open region, with the innermost in bit 0. The bit is set if the region
	 * began during a pause.
	 */
	uint64_t unrecorded_regions;
	uint32_t unrecorded_ends; /* how many regions have ended during a pause */
	uint8_t exit_rounds; /* how many rounds of thread-specific data destructors have run */
	bool holds; /* the tap has descriptors or mappings */
	bool ready; /* the empty calls that measure the overhead are done */
	/* Marks were dropped since the last event: "missed" in a pause, "lost" for lack of room. */
	bool missed, lost;
	bool ignored, named; /* set by ITT's __itt_thread_ignore() and __itt_thread_set_name() */
};

extern __thread struct stream self HIDDEN __attribute__((tls_model("initial-exec")));

/*
 * Whether the recorder's destructor runs when a thread exits. If it does not, a thread could never
 * release its tap's descriptors and mappings.
 */
extern bool learns_of_thread_exits HIDDEN;

enum appended {
	APPENDED,
	OVERTAKEN, /* a signal handler has recorded since the cursor was read */
	NO_ROOM
};

static inline bool stream_is_open(const struct stream *s)
{
	return process && s->image &&
	       s->image == __atomic_load_n(&process->image, __ATOMIC_RELAXED);
}

/* Makes the next mark take the slow path, and write a sync. */
static inline void stream_force_sync(struct stream *s)
{
	s->sync_due = s->quick_until = 0;
	pmcyc_tap_suspend_(&s->tap);
}

/*
 * Between stream_mute() and stream_unmute(), the thread's marks are ignored. Signals are blocked
 * meanwhile, so that a handler's marks are not ignored too.
 */
static inline void stream_mute(void)
{
	const uint64_t signals = block_signals();

	if (!self.muted++)
		self.signals = signals;
	stream_force_sync(&self);
}

static inline void stream_unmute(void)
{
	if (!--self.muted)
		restore_signals(self.signals);
}

/* Call it before starting a child that shares this thread's memory, as a child of vfork() does. */
static inline void stream_lend(void)
{
	if (!process)
		return;
	self.lent_in = process_image();
	self.lent_by = (int32_t)system_call(SYS_gettid, 0, 0, 0, 0, 0, 0);
	stream_force_sync(&self);
}

/*
 * Whether the caller is a child that shares the thread's memory; see stream_lend(). The child's
 * marks must be dropped, and must not open a stream.
 */
static inline bool stream_is_borrowed(struct stream *s)
{
	if (s->lent_by && s->lent_in == __atomic_load_n(&process->image, __ATOMIC_RELAXED) &&
	    s->lent_by != system_call(SYS_gettid, 0, 0, 0, 0, 0, 0))
		return true;
	s->lent_by = 0;
	return false;
}

/* Signals must be blocked for both. If stream_open() fails, it sets the stream's "error". */
void stream_open(struct stream *s);
void stream_close(struct stream *s);

/*
 * Call it in a forked child. The child does not inherit the kernel pages that the thread had
 * mapped. If the fork was made by a signal handler that interrupted a mark, that mark may still
 * read those pages. This function maps zeros in their place.
 */
void stream_cover_lost_pages(void);

/*
 * Sends a thread note. If "name" is null, it asks the kernel for the thread's name. Returns whether
 * the note was sent.
 */
bool stream_send_note(const struct stream *s, enum message_kind kind, const char *name);

/* Writes an event at the cursor. It fails if that slot is taken, or is the last of its block. */
bool stream_write(struct stream *s, uint64_t cursor, struct event event);

/*
 * Like stream_write(), but it continues in a new block when the current one is full, and advances
 * the cursor past the event.
 */
enum appended stream_append(struct stream *s, uint64_t *cursor, struct event event);

/* Appends an event and its EVENT_MORE. If only the first half is written, the reader ignores it. */
enum appended stream_append_pair(struct stream *s, uint64_t *cursor, struct event first,
				 uint64_t more, uint64_t more_stamp);

/* After OVERTAKEN: brings the stream's cursor up to date. */
void stream_find_end(struct stream *s);

#endif
