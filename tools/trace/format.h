/* SPDX-License-Identifier: MIT */
/* The trace file, which Documentation/trace-format.md describes. All of it is little-endian. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TRACE_MAGIC "pmcyctrc"
#define TRACE_FORMAT 4
#define CHUNK_MAGIC UINT64_C(0x6b6e68636379636d)
#define CHUNK_MAX_BODY (1U << 20)
#define NOTE_MAX_TEXT 4352
#define NAME_MAX_BYTES 1024
#define MOST_EVENTS 16

/*
 * Each thread starts with this many calls of an empty function, from which the reader computes the
 * overhead. A mark's cost varies, and the error that remains in their mean is in every call of the
 * thread. The reader accepts fewer.
 */
#define EMPTY_CALLS 96

/* What pmcyc record found out about the source. Format 1 has zeros here. */
struct trace_timing {
	float timer_read; /* the ticks that a mark spends on reading the timer */
	float noise; /* how far the cycle counter and the timer stray apart, in ticks */
	uint32_t unused;
	uint32_t tick_step;
	uint32_t misses_time; /* the counter misses some time, so take the CPU's rate from syncs */
	uint32_t reserved;
	uint64_t check; /* checksum of the preceding fields of this structure */
};

/* The relative error of a CPU rate that is stored in the header or in a sync. */
#define PROBED_RATE_ERROR 0.01

struct trace_header {
	char magic[8];
	uint32_t format, source;
	uint64_t hz, tick_hz;
	uint32_t event_count; /* from format 4 on: the number of events counted at each mark */
	uint32_t placeholder; /* the marks are in the working file, .NAME.recording */
	uint64_t check; /* checksum of the preceding fields */

	/* These change while recording. */
	uint64_t end; /* the size of the file */
	uint64_t last_id; /* the last ID that was given to an image or a stream */
	uint64_t lost; /* marks that could not be written ... */
	uint32_t error; /* ... and the errno that stopped the first */
	uint32_t finished; /* pmcyc record has ended the recording */

	struct trace_timing timing;
	/* From format 4 on: the number of gaps, even those with no room for a note. */
	uint64_t gaps;
	uint64_t reserved;
};

enum chunk_type {
	CHUNK_EVENTS = 1,
	CHUNK_IMAGE,
	CHUNK_MODULE,
	CHUNK_THREAD,
	CHUNK_NAME,
	CHUNK_QUEUE, /* only in format 3 */
	CHUNK_COMMAND,
	CHUNK_KEPT,
	CHUNK_FILTER,
	CHUNK_PATCHES, /* only in format 3 */
	CHUNK_GAP,
	CHUNK_TALLY,
	CHUNK_COUNTED,
	CHUNK_MACHINE
};

struct chunk {
	uint64_t magic;
	uint32_t type, size; /* of the body that follows, a multiple of 16 */
	uint64_t owner; /* a stream, an image or a name */
	uint32_t sequence, pid;
	uint64_t check; /* checksum of the preceding fields */
	uint64_t body_check; /* the body's checksum, or one of the states below */
};

/*
 * Up to format 3, threads wrote directly into the file. The "body_check" of a chunk that was reused
 * went through these states.
 */
enum {
	BODY_OPEN = 0, /* the body may still change */
	BODY_FULL = 2,
	BODY_CLAIMED = 3, /* someone is copying it to the end of the file */
	BODY_VOID = 1, /* it has been copied, and is being cleared */
	BODY_FREE = 4
};

enum mark_kind {
	KIND_FUNCTION,
	KIND_REGION,
	KIND_TASK,
	KIND_FRAME,
	KINDS
};

/*
 * A gap is something that is missing from a recording. The text of its note is the reason, a
 * newline, and the name of what is missing.
 */
enum gap_kind {
	GAP_PROCESS,
	GAP_LIBRARY,
	GAP_CYCLES, /* threads whose cycles are only estimated */
	GAP_CALLS, /* some of a function's calls, or a part of each */
	GAP_FUNCTION,
	GAP_KINDS
};

/* A note is the body of every chunk that does not hold events, kept marks or a tally. */
struct note_head {
	uint64_t ticks;
	union {
		struct {
			uint64_t parent; /* after a fork: the parent image as of "ticks"; or 0 */
			uint64_t was_running; /* pmcyc attached to the process at "ticks" */
		} image;
		struct {
			uint64_t wall_ns; /* CLOCK_REALTIME at "ticks"; 0 up to format 3 */
		} command;
		struct {
			uint64_t bias, low, high;
			/* These identify a file that has no build ID, by a checksum of its code. */
			uint64_t code_offset, code_size, code_check;
		} module;
		struct {
			uint64_t image, tid, source;
			uint64_t pid_namespace; /* the namespace's inode, or 0 */
		} thread;
		struct {
			uint64_t kind;
		} name, gap;
		struct filter_counts {
			uint64_t skipped, deeper, faster; /* calls that each option left out */
			uint64_t for_size; /* calls that did not fit into the size limit */
			uint64_t hz, overhead, estimated; /* the values for the report */
		} filter;
		struct counted_events {
			/*
			 * Bit masks with one bit for each event. An event is "exact" if every mark
			 * adds exactly the same amount to its count.
			 */
			uint64_t user_only, unverified, exact;
			/*
			 * The events from which the IPC is computed, each as its index plus 1. Both
			 * are 0 if the trace has no IPC.
			 */
			uint64_t instructions, cycles;
		} counted;
		uint64_t numbers[7];
	};
};

struct note {
	struct note_head head;
	/*
	 * For a module, the text is its build ID in hexadecimal, a space and its path. For the
	 * filter, it is the filter's options. For CHUNK_COUNTED, it is the events' names, each
	 * followed by a newline.
	 */
	char text[NOTE_MAX_TEXT];
};

enum event_type {
	EVENT_NONE,
	/* These have a stamp. */
	EVENT_ENTER,
	EVENT_EXIT,
	EVENT_BEGIN,
	EVENT_BEGIN_AT,
	EVENT_END,
	EVENT_UNWIND,
	EVENT_SKIP,
	EVENT_FORK, /* up to format 3; the reader ignores it */
	EVENT_READY,
	EVENT_FINISH,
	/* These continue in the next event, which is an EVENT_MORE. */
	EVENT_SYNC,
	EVENT_FRAME,
	EVENT_MORE,
	/* These follow a sync or an EVENT_SKIP, and describe the interval that it has ended. */
	EVENT_DELAY,
	EVENT_DELAYS_END,
	EVENT_COUNTS,
	EVENT_TYPES
};

/*
 * An EVENT_DELAY copies one entry of "delays" in the thread's page (struct pmcyc_thread_page). The
 * event's value is the number of the entry's name, or 0. Its stamp packs the entry's index, cause
 * and ticks.
 */
static inline uint64_t delay_stamp(uint32_t index, uint32_t cause, uint64_t ticks)
{
	return ticks << 9 | cause << 6 | index;
}

static inline uint32_t delay_index(uint64_t stamp)
{
	return stamp & 63;
}

static inline uint32_t delay_cause(uint64_t stamp)
{
	return stamp >> 6 & 7;
}

static inline uint64_t delay_ticks(uint64_t stamp)
{
	return stamp >> 9;
}

/*
 * An EVENT_COUNTS holds the counts of two consecutive events of --events. Its value has the first
 * count in this many low bits, and that event's index above them. Its stamp is the second count.
 */
#define COUNT_BITS 48

/*
 * Flags in the value of an EVENT_ENTER or EVENT_EXIT. The exit of a patched function carries no
 * address.
 */
#define MARK_PATCHED (UINT64_C(1) << 55)
#define MARK_TAIL_CALL (UINT64_C(1) << 54) /* entered by a tail call; it ends with its caller */

/*
 * A flag in a patched function's EVENT_EXIT. The exit was recorded early, because the function
 * jumped to another one, such as dlopen(), that needs the real return address.
 */
#define EXIT_EARLY 1

/*
 * When an EVENT_SKIP is written for a mark that has to be retried, its value is the head of that
 * mark, shifted right by this many bits.
 */
#define SKIPPED_HEAD_SHIFT 8

/* Flags in an EVENT_SYNC's value. */
enum {
	SYNC_SWITCHED = 1,
	SYNC_NO_CYCLES = 2,
	SYNC_OWN_CYCLES = 4, /* the cycle count covers only this thread */
	SYNC_MISSED = 8, /* marks were left out because of a pause, or were lost */
	SYNC_SAME_CPU = 16 /* the thread is on the same CPU as at the last sync */
};

/* From this bit up, a sync's value holds the CPU's number plus 1, or 0 if that is not known. */
#define SYNC_CPU_SHIFT 5
#define SYNC_CPU_BITS 11

/*
 * An EVENT_UNWIND's value is 0 after a pause, one of these constants, or else the address at which
 * a C++ exception was caught.
 */
#define UNWIND_BY_JUMP 1
#define UNWIND_BY_LOSS 2 /* marks were lost, so nobody knows which calls are still open */

/* Above these bits, a sync's value has the CPU's rate in Hz if it was just measured. */
#define SYNC_FLAG_BITS 16

struct event {
	uint64_t head; /* the type in the top byte, and a value */
	/*
	 * From bit 0 up: the low bits of the cycles, of the ticks, and of the stack pointer / 16.
	 */
	uint64_t stamp;
};

/*
 * A mark as a filter stores it, with the overhead subtracted. Its figures cover the time since the
 * previous kept mark.
 *
 * A call's exit is preceded by the call's shares. Each share is a kept_mark that gives one cause's
 * part of the time, or one event's count, over the whole call. In a share, "head" is EVENT_DELAY
 * with the number of a name, "flags" is an enum pmcyc_cause or an enum share_kind, and "ns" is the
 * amount. For an event, "cycles" is its count before the overhead was subtracted.
 */
struct kept_mark {
	uint64_t head; /* an entry, a frame, or EVENT_EXIT with the number of open calls above it */
	uint64_t ticks;
	double cycles, ns;
	float subtracted, away_ns;
	uint32_t cpu; /* the CPU's number plus 1, or 0 if that is not known */
	uint16_t switched, flags;
};

enum {
	KEPT_INHERITED = 1, /* up to format 3: the call began before a fork */
	KEPT_RESTATED = 2, /* the call began in an earlier chunk */
	KEPT_UNFINISHED = 4,
	KEPT_KNOWS_CAUSES = 8 /* time that the call's shares do not cover was its own work */
};

enum share_kind {
	SHARE_UNCOUNTED = 15, /* a part of the call has no counts of events */
	SHARE_EVENT = 16 /* add the event's index to this */
};

/*
 * A function's figures over all its calls. A filter writes these at the end of the trace.
 *
 * The structure is followed by a text, which is either the text of the module's note or the name,
 * and by one struct tallied_event for each event. Then come the histogram buckets, first for the
 * times and then for the cycles. Each is a word with the bucket's number above its count. If the
 * buckets need further chunks, each of those repeats everything that precedes the buckets.
 */
struct tally {
	uint32_t kind, is_named;
	uint64_t place; /* the function's address in its file, or the number of its name */
	uint64_t code_offset, code_size, code_check; /* as in its module's note */
	uint32_t text_size, event_count;
	uint64_t calls, disturbed, unfinished;
	double self_cycles, total_cycles, self_ns, total_ns, self_measured, total_measured;
	uint64_t min_cycles, max_cycles, min_ns, max_ns;
	double sum_ns;
	uint64_t counted_calls;
};

struct tallied_event {
	double total, measured;
	uint64_t median, unused;
};

#define TALLY_COUNT_BITS 48

#define VALUE_BITS 56
#define CYCLE_BITS 24
#define TICK_BITS 20
#define STACK_BITS 20
#define LOW_BITS(value, bits) ((value) & ((UINT64_C(1) << (bits)) - 1))

static inline uint64_t event_head(enum event_type type, uint64_t value)
{
	return (uint64_t)type << VALUE_BITS | value;
}

static inline uint64_t mix_in(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * UINT64_C(0xd1342543de82ef95);
	return sum ^ sum >> 29;
}

/* The result is never 0 or BODY_VOID, because those values are states in a chunk's "body_check". */
static inline uint64_t checksum(const void *data, size_t size)
{
	const size_t words = size / sizeof(uint64_t), rest = size % sizeof(uint64_t);
	uint64_t sum = size, word = 0;

#pragma GCC unroll 8
	for (size_t i = 0; i < words; i++) {
		memcpy(&word, (const char *)data + i * sizeof(word), sizeof(word));
		sum = mix_in(sum, word);
	}
	if (rest) {
		word = 0;
		memcpy(&word, (const char *)data + size - rest, rest);
		sum = mix_in(sum, word);
	}
	return sum > BODY_VOID ? sum : BODY_VOID + 1;
}

static inline void chunk_sign(struct chunk *chunk)
{
	chunk->magic = CHUNK_MAGIC;
	chunk->check = checksum(chunk, offsetof(struct chunk, check));
}

#endif
