/* SPDX-License-Identifier: MIT */
/*
 * One thread's events. The usual path takes no lock and makes no system call.
 * A signal handler may interrupt it anywhere, and record too.
 */
#ifndef RECORDER_STREAM_H
#define RECORDER_STREAM_H

#include <pmcyc.h>

#include "process.h"

#define RETIRED_CHUNKS 64
#define NO_USUAL_PATH UINT64_MAX

/* Room beyond a stream's "end", for catching up. */
#define SPARE_EVENTS 8

#define RING_CHUNKS 16

struct mapped_chunk {
	struct event *events;
	uint64_t where; /* in the file */
};

/* A forked child finds it zeroed, and so starts one of its own. */
struct stream {
	/* quick_mark.h knows where these are. */
	struct event *end, *next;
	uint64_t last_ticks; /* 0 while a mark is being written */
	volatile uint64_t *rseq_cs; /* null if marks never take the usual path */
	const volatile uint64_t
		*events; /* in the module's page: they take it while the switches ... */
	uint64_t expected; /* ... are as in this value, which is NO_USUAL_PATH if they cannot */

	const struct event *retried_at; /* where a mark last went back to the usual path */
	uint64_t id, epoch;
	uint64_t probe_gap; /* the least ticks between two probes of the speed */
	uint32_t switches, sequence;
	uint32_t current_size, ring_count, retired_count;
	int error; /* why no more can be written */
	bool in_place; /* this chunk must stay where it is, and not be used again */
	bool ready; /* its empty calls are over */
	bool has_cycles, missed, ignored, named;
	uint32_t unrecorded_begins, unrecorded_ends; /* of regions, around a pause */
	char name[16];
	uint64_t shared_device; /* the ID of the descriptor that all threads use */
	struct mapped_chunk current;
	struct mapped_chunk ring[RING_CHUNKS]; /* the others that it uses again, oldest first */
	struct retired_chunk {
		struct event *events;
		uint32_t size;
	} retired[RETIRED_CHUNKS]; /* an interrupted mark may still write to one */
	struct pmcyc_clock clock;
};

/* A mark that comes 2 to the power of this many ticks after the last takes the slow path. It is 0 during a pause. */
extern uint64_t gap_bits __attribute__((visibility("hidden")));

/* The stack pointer of whoever called this function. */
#define CALLERS_STACK() ((uintptr_t)__builtin_dwarf_cfa())

void mark_otherwise(uint64_t head, uintptr_t stack);

/* Takes the slot and fills it. Fails if a signal handler has recorded since "slot" was read. */
PMCYC_INLINE_ bool put(struct stream *s, struct event *slot, uint64_t head,
		       struct pmcyc_reading_ now, uintptr_t stack)
{
	s->last_ticks = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
#if PMCYC_HAVE_COUNTER
	uint64_t failed;

	__asm__ __volatile__("ldxr %0, %1\n\tsub %0, %0, %2\n\tcbnz %0, 1f\n\tstxr %w0, %3, %1\n1:"
			     : "=&r"(failed), "+Q"(s->next)
			     : "r"(slot), "r"(slot + 1)
			     : "memory");
	if (!PMCYC_LIKELY_(!failed))
		return false;
	/* The ticks cover the stack pointer's low bits. One store, so that a crash leaves the event whole or empty. */
	__asm__("bfi %1, %4, %5 + %6 - 4, %7 + 4\n\t"
		"bfi %1, %3, %5, %6\n\tstp %2, %1, %0"
		: "=Q"(*slot), "+&r"(now.cycles)
		: "r"(head), "r"(now.ticks), "r"(stack), "i"(CYCLE_BITS), "i"(TICK_BITS),
		  "i"(STACK_BITS));
#else
	if (!__atomic_compare_exchange_n(&s->next, &slot, slot + 1, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		return false;
	slot->stamp = LOW_BITS(now.cycles, CYCLE_BITS) |
		      LOW_BITS(now.ticks, TICK_BITS) << CYCLE_BITS |
		      (uint64_t)stack >> 4 << (CYCLE_BITS + TICK_BITS);
	/* After a crash, an event with a head is whole. */
	__atomic_signal_fence(__ATOMIC_RELEASE);
	slot->head = head;
#endif
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	s->last_ticks = now.ticks;
	return true;
}

#if PMCYC_HAVE_COUNTER
void mark_after_barrier(uint64_t head, uintptr_t stack) __attribute__((visibility("hidden")));
#else
#define mark_after_barrier mark_otherwise
#endif

/*
 * "stack" is the program's stack pointer, or 0 if that is not known. The barrier comes first, as
 * at the end of a span: whatever precedes it overlaps the program's unfinished work, and is
 * subtracted although it took no time.
 */
PMCYC_INLINE_ void mark(uint64_t head, uintptr_t stack)
{
	pmcyc_barrier_();
	mark_after_barrier(head, stack);
}

/* The mark that begins a call or a region, whose work must not start before the reading. */
PMCYC_INLINE_ void mark_beginning(uint64_t head, uintptr_t stack)
{
	mark(head, stack);
	pmcyc_barrier_();
}

/* A span that is in no call stack. */
void mark_frame(uint64_t name, uint64_t begin_ticks, uint64_t end_ticks);

void stream_pause(bool pause);
void stream_set_name(const char *name);
void stream_ignore(void);

/* stream.c. All of these need the guard. Starting gives null without memory. */
struct stream *stream_start(uint64_t id);
void stream_close(struct stream *s);
void stream_note_name(const struct stream *s, const char *name);
void stream_check_name(struct stream *s);

/* ring.c, likewise: goes on in another chunk; lets the full ones stay where they are; unmaps all. */
bool ring_advance(struct stream *s);
void ring_settle(struct stream *s);
void ring_close(struct stream *s);

/* empty.c: records calls of nothing, from which the reader learns the overhead. */
void record_empty_calls(void);

/* names.c: the number of a name, which the trace then has the text for. */
uint64_t name_number(enum mark_kind kind, const char *text);

#endif
