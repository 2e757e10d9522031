// SPDX-License-Identifier: MIT
/*
 * A mark's quick path, and the slow path for everything that the quick path cannot handle: a
 * thread's first mark, a context switch, an interrupt, a full block, a pause, events to count, or a
 * source that is read by a call.
 *
 * The slow path writes the extra events that the reader needs, and then has the quick path retry
 * the mark, because only the overhead of the quick path is known.
 */
#include "marks.h"

#include <pthread.h>

#include "counts.h"
#include "gap_notes.h"
#include "sync.h"

/*
 * A mark is retried after each context switch. Under a debugger or strace, every system call of the
 * slow path causes another switch, so the retries need a limit.
 */
#define MOST_RETRIES 3

/* How often a thread may record its empty calls. On a noisy core, no two probes may ever agree. */
#define MOST_EMPTY_ROUNDS 3

static bool paused;
static pthread_key_t at_thread_exit;

/* Returns whether the mark is to be tried again. "cycles" is 0 if the quick read has failed. */
bool mark_slowly(uint64_t head, uintptr_t stack, uint64_t cursor, uint64_t cycles, uint64_t ticks);

#if PMCYC_HAVE_COUNTER

#include "quick_mark.h"

/* clang-format off */
__asm__(".pushsection .text\n"
	QUICK_MARK_MACRO
	".globl mark_after_barrier, mark_keeping_registers\n"
	".hidden mark_after_barrier, mark_keeping_registers\n"
	".type mark_after_barrier, %function\n"
	".balign 16\n"
	"mark_after_barrier:\n"
	"	.cfi_startproc\n"
	"	mov x3, x30\n"
	"	.cfi_register x30, x3\n"
	"	mov x2, x1\n"
	"	quick_mark x2, 0\n"
	"	ret x3\n"
	"	quick_marks_slow_path\n"
	"	.cfi_endproc\n"
	".size mark_after_barrier, . - mark_after_barrier\n"

	/*
	 * Calls mark_slowly() with the values that quick_mark has in its registers, and preserves
	 * the registers that quick_mark must not change. Returns the result in x10.
	 */
	".type mark_keeping_registers, %function\n"
	"mark_keeping_registers:\n"
	"	.cfi_startproc\n"
	"	.cfi_undefined x30\n"
	"	stp x0, x30, [sp, -96]!\n"
	"	stp x2, x3, [sp, 16]\n"
	"	stp x4, x5, [sp, 32]\n"
	"	stp x6, x7, [sp, 48]\n"
	"	stp x8, x9, [sp, 64]\n"
	"	str x18, [sp, 80]\n"
	"	mov x2, x1\n"
	"	mov x1, x15\n"
	"	mov x3, x16\n"
	"	mov x4, x17\n"
	"	bl mark_slowly\n"
	"	mov x10, x0\n"
	"	ldr x18, [sp, 80]\n"
	"	ldp x8, x9, [sp, 64]\n"
	"	ldp x6, x7, [sp, 48]\n"
	"	ldp x4, x5, [sp, 32]\n"
	"	ldp x2, x3, [sp, 16]\n"
	"	ldp x0, x30, [sp], 96\n"
	"	ret\n"
	"	.cfi_endproc\n"
	".size mark_keeping_registers, . - mark_keeping_registers\n"
	".popsection");
/* clang-format on */

#else

/* NOLINTNEXTLINE(misc-no-recursion): once, for a new thread's empty calls */
void mark_after_barrier(uint64_t head, uintptr_t stack)
{
	while (mark_slowly(head, stack, self.cursor, 0, 0))
		pmcyc_tap_barrier_();
}

#endif

static void ask_for_thread_exit(void)
{
	if (!learns_of_thread_exits)
		return;
	call_libc((void *)pthread_setspecific, (long)at_thread_exit, (long)&self, 0);
}

/*
 * Other thread-specific data destructors may make marks after this one, and so open a new stream.
 * This destructor therefore registers itself again for every round.
 */
static void on_thread_exit(void *unused)
{
	const uint64_t signals = block_signals();

	(void)unused;
	mark_if_open(event_head(EVENT_FINISH, 0), 0);
	if (self.image)
		stream_close(&self);
	if (++self.exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		ask_for_thread_exit();
	restore_signals(signals);
}

void marks_init(void)
{
	/*
	 * For a key of 32 or more, glibc's pthread_setspecific() calls malloc(). That is not safe
	 * here, because the mark may have been made inside malloc().
	 */
	learns_of_thread_exits =
		!pthread_key_create(&at_thread_exit, on_thread_exit) && at_thread_exit < 32;
	pthread_atfork(NULL, NULL, stream_cover_lost_pages);
}

/*
 * Records the empty calls from which the reader computes the overhead. The reader must know the
 * speed at which they ran, and they are too short to show it. The cpufreq governor often raises the
 * speed just as a thread starts. So a probe follows them, and if it finds that the speed has
 * changed, they are recorded again.
 */
static void measure_overhead(void) /* NOLINT(misc-no-recursion) */
{
	mark(event_head(EVENT_SKIP, 0), 0);
	for (int round = 1;; round++) {
		const uint64_t hz = self.hz;

		record_empty_calls();
		if (round == MOST_EMPTY_ROUNDS || pmcyc_tap_probe_(&shared_taps.plan, hz) == hz)
			break;
		self.probed_at = 0;
		stream_force_sync(&self);
		mark(event_head(EVENT_FINISH, 0), 0);
	}
	mark(event_head(EVENT_READY, 0), 0);
}

/*
 * Signals stay blocked throughout. Otherwise the reader would mistake a signal handler's calls for
 * the empty calls that measure the overhead.
 */
void marks_start_thread(void) /* NOLINT(misc-no-recursion) */
{
	const uint64_t signals = block_signals();

	if (!stream_is_open(&self)) {
		stream_mute();
		stream_open(&self);
		ask_for_thread_exit();
		stream_unmute();
		if (!self.error)
			measure_overhead();
		self.ready = true;
	}
	restore_signals(signals);
}

/*
 * Makes a mark at exit, so that calls that never return are timed up to this point. Other
 * destructors may still make marks afterwards.
 */
__attribute__((destructor)) static void at_exit(void)
{
	own_work_ends();
}

void marks_pause(bool pause)
{
	__atomic_store_n(&paused, pause, __ATOMIC_SEQ_CST);
	if (process && pause)
		process_stop_quick_reads();
}

static void own_quick_reads(struct stream *s)
{
	__atomic_store_n(s->owner, pmcyc_tap_thread_(), __ATOMIC_SEQ_CST);
	if (s->ready && __atomic_load_n(&paused, __ATOMIC_SEQ_CST))
		stream_force_sync(s);
}

/*
 * Updates the stack of bits in unrecorded_regions when a region begins or ends. That stack only
 * matters while a region is open whose beginning was not recorded.
 */
static void note_region(struct stream *s, uint64_t head, bool recorded)
{
	const enum event_type type = (enum event_type)(head >> VALUE_BITS);

	if (type == EVENT_BEGIN || type == EVENT_BEGIN_AT)
		s->unrecorded_regions = s->unrecorded_regions << 1 | !recorded;
	if (type == EVENT_END)
		s->unrecorded_regions >>= 1;
}

/*
 * Whether to drop the mark. Marks are dropped during a pause, and so is the end of a region whose
 * beginning was dropped.
 */
static bool is_left_out(struct stream *s, uint64_t head)
{
	/*
	 * "ready" is tested last, so that the empty calls run the same instructions here as the
	 * program's later calls.
	 */
	const bool stopped = (__atomic_load_n(&paused, __ATOMIC_RELAXED) || s->ignored) && s->ready;
	const enum event_type type = (enum event_type)(head >> VALUE_BITS);

	if (type == EVENT_END && s->unrecorded_regions & 1) {
		note_region(s, head, false);
		return true;
	}
	if (!stopped || type == EVENT_FINISH)
		return false;
	note_region(s, head, false);
	s->unrecorded_ends += type == EVENT_END;
	s->missed = true;
	stream_force_sync(s);
	return true;
}

static bool lose(struct stream *s, int error)
{
	outbox_count_lost(error);
	s->lost = true;
	stream_force_sync(s);
	return false;
}

/* Writes whatever must come before the mark. Returns whether the mark is still to be made. */
static __attribute__((noinline)) bool catch_up(struct stream *s, struct late_mark late)
{
	const uint32_t retries = late.cursor == s->retried_at ? s->retries + 1 : 0;
	struct counts *const counts = s->counts;
	const bool timely = late.cycles && late.ticks < s->sync_due;
	enum appended result;

	late.urgent = retries >= MOST_RETRIES;
	if (timely && !late.urgent &&
	    (pmcyc_tap_kept_cpu_(&s->tap, late.ticks) || pmcyc_tap_ask_if_kept_cpu_(&s->tap))) {
		result = stream_append(
			s, &late.cursor,
			stamped(event_head(EVENT_SKIP, late.head >> SKIPPED_HEAD_SHIFT), &late));
		if (result == APPENDED)
			result = put_gap_notes(s, &late.cursor, false, s->tap.reader.expected);
	} else {
		result = put_sync(s, &late);
		own_quick_reads(s);
	}
	if (result == NO_ROOM)
		return lose(s, ETIMEDOUT);
	if (result == OVERTAKEN)
		stream_find_end(s);
	s->retried_at = result == APPENDED ? late.cursor : 0;
	s->retries = retries;
	if (result == APPENDED && late.urgent)
		note_region(s, late.head, true);
	if (result == APPENDED && counts) {
		counts_start(counts);
		counts->awaits_mark = !late.urgent;
		/*
		 * An urgent mark is complete. With events, the next mark comes here too, with the
		 * same cursor. If it passed for a retry, it and all later marks would be urgent.
		 */
		if (late.urgent)
			s->retried_at = 0;
	}
	return result == OVERTAKEN || !late.urgent;
}

/* Makes a mark in a stream that is open. Returns whether it is to be tried again. */
static bool make_mark(struct stream *s, struct late_mark late)
{
	struct counts *const counts = s->counts;
	bool was_interrupted;

	if (!late.cycles)
		pmcyc_tap_read_by_call_(&s->tap, &late.cycles, &late.ticks);
	if (counts)
		counts_stop(counts);
	was_interrupted = !late.cycles && pmcyc_tap_forget_interrupts_(&s->tap);
	if (was_interrupted)
		pmcyc_tap_read_(&s->tap, &late.cycles, &late.ticks);
	if (was_interrupted && !late.cycles)
		return true;
	/*
	 * If this is the retry just after catch_up(), assume that the thread has not been switched
	 * out, however long the retry took.
	 */
	if (late.cursor == s->retried_at)
		pmcyc_tap_trust_(&s->tap, late.ticks);
	if (late.cycles && late.ticks < s->sync_due && !has_new_delays(s) &&
	    (!counts || counts->awaits_mark) && pmcyc_tap_kept_cpu_(&s->tap, late.ticks) &&
	    stream_write(s, late.cursor, stamped(late.head, &late))) {
		note_region(s, late.head, true);
		if (counts)
			counts->awaits_mark = false;
		return false;
	}
	return catch_up(s, late);
}

/* NOLINTNEXTLINE(misc-no-recursion): once, for a new thread's empty calls */
__attribute__((used)) bool mark_slowly(uint64_t head, uintptr_t stack, uint64_t cursor,
				       uint64_t cycles, uint64_t ticks)
{
	struct stream *s = &self;

	if (s->muted || __atomic_load_n(&channel->ended, __ATOMIC_RELAXED))
		return false;
	if (in_streaming_mode())
		return lose(s, EDOM);
	if (stream_is_borrowed(s))
		return false;
	if (!stream_is_open(s)) {
		if (__atomic_load_n(&paused, __ATOMIC_RELAXED) || s->ignored)
			return false;
		marks_start_thread();
		return true;
	}
	if (is_left_out(s, head))
		return false;
	if (s->error || (s->lost && !outbox_is_read()))
		return lose(s, s->error ?: ETIMEDOUT);
	return make_mark(s, (struct late_mark){ head, stack, cursor, cycles, ticks, false });
}

void mark_frame(uint64_t name, uint64_t begin_ticks, uint64_t end_ticks)
{
	const struct event first = { event_head(EVENT_FRAME, name), begin_ticks };
	enum appended result = OVERTAKEN;

	mark(event_head(EVENT_SKIP, 0), 0);
	while (result == OVERTAKEN && stream_is_open(&self) && !self.error && !self.missed) {
		uint64_t cursor = self.cursor;

		result = stream_append_pair(&self, &cursor, first, 0, end_ticks);
		if (result == OVERTAKEN)
			stream_find_end(&self);
	}
	if (result == NO_ROOM)
		lose(&self, ETIMEDOUT);
	own_work_ends();
}
