/* SPDX-License-Identifier: MIT */
/* The trace file, which Documentation/trace-format.md describes. All of it is little-endian. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TRACE_MAGIC "pmcyctrc"
#define TRACE_FORMAT 3
#define TRACE_VARIABLE "PMCYC_TRACE" /* gives the recorder the file's path ... */
#define FINAL_TRACE_VARIABLE "PMCYC_FINAL_TRACE" /* ... and the one that it gets at the end */
#define CHUNK_MAGIC UINT64_C(0x6b6e68636379636d)
#define CHUNK_MAX_BODY (1U << 20)
#define NOTE_MAX_TEXT 4352
#define NAME_MAX_BYTES 1024

/* What pmcyc record found out about the source. Format 1 has zeros here. */
struct trace_timing {
	float timer_read; /* the ticks that a mark spends on reading the timer */
	float noise; /* how far the two counters stray from each other, in ticks */
	uint32_t unused;
	uint32_t tick_step;
	uint32_t misses_time; /* the marks cannot show the speed, so the syncs have it */
	uint32_t reserved;
	uint64_t check; /* of all before it in this structure */
};

/* How far the rate in the header or in a sync may be off, as a share. */
#define PROBED_RATE_ERROR 0.01

enum filter_state {
	FILTER_NONE,
	FILTER_RUNS,
	FILTER_ENDED /* nobody will read further marks */
};

struct trace_header {
	char magic[8];
	uint32_t format, source;
	uint64_t hz, tick_hz;
	uint32_t
		watched; /* the source has no page from the kernel, and rseq_cs shows every switch */
	uint32_t placeholder; /* the marks are in the working file, .NAME.recording */
	uint64_t check; /* of all before it */

	/* These change while recording. */
	uint64_t end; /* where the next chunk goes */
	uint64_t last_id; /* of an image or a stream */
	uint64_t lost; /* marks that could not be written ... */
	uint32_t error; /* ... and the first errno that stopped one */
	uint32_t finished; /* pmcyc record saw its command end */

	struct trace_timing timing;
	uint32_t drained; /* pmcyc record empties full chunks ... */
	uint32_t offers; /* ... and waits on this count of them, as a futex */
	uint32_t filter; /* an enum filter_state */
	uint32_t patching; /* it answers messages: see patch/plan.h */
};

enum chunk_type {
	CHUNK_EVENTS = 1,
	CHUNK_IMAGE,
	CHUNK_MODULE,
	CHUNK_THREAD,
	CHUNK_NAME,
	CHUNK_QUEUE,
	CHUNK_COMMAND,
	CHUNK_KEPT,
	CHUNK_FILTER,
	CHUNK_PATCHES
};

struct chunk {
	uint64_t magic;
	uint32_t type, size; /* of the body that follows, a multiple of 16 */
	uint64_t owner; /* a stream, an image or a name */
	uint32_t sequence, pid;
	uint64_t check; /* of all before it */
	uint64_t body_check; /* or one of the states below */
};

/* A chunk that a thread uses again and again goes through these in turn. */
enum {
	BODY_OPEN = 0, /* the body may still change */
	BODY_FULL = 2,
	BODY_CLAIMED = 3, /* someone is copying it to the end of the file */
	BODY_VOID = 1, /* it has been copied, and is being cleared */
	BODY_FREE = 4
};

#define QUEUE_SLOTS 256
#define REUSED_CHUNK_SIZE 65536U

/* How a working file begins. */
struct trace_start {
	struct trace_header header;
	struct chunk chunk;
	uint64_t queue[QUEUE_SLOTS]; /* the places of full chunks, and zeros */
};

enum mark_kind {
	KIND_FUNCTION,
	KIND_REGION,
	KIND_TASK,
	KIND_FRAME,
	KINDS
};

/* A note is the body of an image, a module, a thread, a name, the command or the filter. */
struct note_head {
	uint64_t ticks;
	union {
		struct {
			uint64_t parent; /* the image that it was forked from at "ticks", or 0 */
		} image;
		struct {
			uint64_t bias, low, high;
			uint64_t code_offset, code_size, code_check; /* in place of a build ID */
			uint64_t answer; /* in a CHUNK_PATCHES */
		} module;
		struct {
			uint64_t image, tid, source;
			uint64_t pid_namespace; /* its inode, where a filter needs that; else 0 */
		} thread;
		struct {
			uint64_t kind;
		} name;
		struct filter_counts {
			uint64_t skipped, deeper, faster; /* calls that each option left out */
			uint64_t for_size; /* and those that did not fit */
			uint64_t hz, overhead, estimated; /* as the report has them */
		} filter;
		uint64_t numbers[7];
	};
};

struct note {
	struct note_head head;
	/* A module's is its build ID in hexadecimal, a blank and its path; the filter's, its options. */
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
	EVENT_FORK,
	EVENT_READY,
	EVENT_FINISH,
	/* These take the next event, an EVENT_MORE, too. */
	EVENT_SYNC,
	EVENT_FRAME,
	EVENT_MORE
};

/* In the value of an EVENT_ENTER or EVENT_EXIT. A patched function's exit has no address. */
#define MARK_PATCHED (UINT64_C(1) << 55)
#define MARK_TAIL_CALL (UINT64_C(1) << 54) /* it ends with the call that jumped to it */

/* In an EVENT_SYNC's value. */
enum {
	SYNC_SWITCHED = 1,
	SYNC_NO_CYCLES = 2,
	SYNC_OWN_CYCLES = 4, /* the count is the thread's alone */
	SYNC_MISSED = 8, /* marks were left out, for a pause */
	SYNC_SAME_CPU = 16 /* as at the last sync */
};

/* From this bit, it has the CPU's number plus 1, or 0. */
#define SYNC_CPU_SHIFT 5
#define SYNC_CPU_BITS 11

/* An EVENT_UNWIND's value is 0 after a pause, this for a jump, or else the address of a catch. */
#define UNWIND_BY_JUMP 1

/* Above these bits, a sync's value has the CPU's rate in Hz if it was just measured. */
#define SYNC_FLAG_BITS 16

struct event {
	uint64_t head; /* the type in the top byte, and a value */
	uint64_t
		stamp; /* from the bottom: the low bits of the cycles, the ticks, and the stack pointer / 16 */
};

/* What a filter keeps of a mark, with the overhead taken off. The figures are since the last one. */
struct kept_mark {
	uint64_t head; /* an entry, a frame, or EVENT_EXIT with the number of open calls above it */
	uint64_t ticks;
	double cycles, ns;
	float subtracted, away_ns;
	uint32_t cpu; /* plus 1, or 0 */
	uint16_t switched, flags;
};

enum {
	KEPT_INHERITED = 1, /* the call began before a fork */
	KEPT_RESTATED = 2, /* it began in an earlier chunk */
	KEPT_UNFINISHED = 4
};

#define VALUE_BITS 56
#define CYCLE_BITS 24
#define TICK_BITS 20
#define STACK_BITS 20
#define LOW_BITS(value, bits) ((value) & ((UINT64_C(1) << (bits)) - 1))

static inline uint64_t event_head(enum event_type type, uint64_t value)
{
	return (uint64_t)type << VALUE_BITS | value;
}

/* Never 0 or BODY_VOID. */
static inline uint64_t checksum(const void *data, size_t size)
{
	uint64_t sum = size;

	for (const char *at = data; size;) {
		const size_t step = size < sizeof(sum) ? size : sizeof(sum);
		uint64_t word = 0;

		if (step == sizeof(sum))
			memcpy(&word, at, sizeof(word));
		else
			memcpy(&word, at, step);
		sum = (sum ^ word) * UINT64_C(0xd1342543de82ef95);
		sum ^= sum >> 29;
		at += step;
		size -= step;
	}
	return sum > BODY_VOID ? sum : BODY_VOID + 1;
}

static inline void chunk_sign(struct chunk *chunk)
{
	chunk->magic = CHUNK_MAGIC;
	chunk->check = checksum(chunk, offsetof(struct chunk, check));
}

#endif
