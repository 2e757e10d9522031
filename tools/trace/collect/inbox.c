// SPDX-License-Identifier: MIT
#include "inbox.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <pmcyc.h>
#include <stdio.h>
#include <sys/shm.h>
#include <unistd.h>

#include "lib/base/now.h"

static void set_up(struct channel *channel, const struct pmcyc_clock *clock)
{
	channel->plan = pmcyc_tap_plan_of_(clock);
	channel->user = geteuid();
	channel->progress = 1;
}

struct channel *inbox_create_in(int fd, const struct pmcyc_clock *clock, struct error *error)
{
	struct channel *channel =
		fd < 0 ? MAP_FAILED :
			 mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (channel == MAP_FAILED) {
		set_error(error, "cannot get %zu MiB of shared memory: %s", sizeof(*channel) >> 20,
			  strerror(errno));
		return NULL;
	}
	set_up(channel, clock);
	return channel;
}

struct channel *inbox_create(const struct pmcyc_clock *clock, char *name, size_t size,
			     struct error *error)
{
	const int segment = shmget(IPC_PRIVATE, sizeof(struct channel), IPC_CREAT | 0600);
	struct channel *channel = segment < 0 ? NULL : shmat(segment, NULL, 0);
	const int err = errno;

	/*
	 * Mark the segment for removal at once. Linux keeps it, and still lets other processes
	 * attach it, until the last process has detached.
	 */
	if (segment >= 0)
		shmctl(segment, IPC_RMID, NULL);
	if (!channel || (intptr_t)channel == -1) {
		set_error(error, "cannot get %zu MiB of System V shared memory: %s",
			  sizeof(*channel) >> 20, strerror(err));
		return NULL;
	}
	/*
	 * The secret only distinguishes this recording from a later one that gets the same segment
	 * ID, so it need not be random.
	 */
	channel->secret = now_ns();
	set_up(channel, clock);
	snprintf(name, size, "%x:%" PRIx64, (unsigned int)segment, channel->secret);
	return channel;
}

struct trace_header trace_header_for(const struct pmcyc_clock *clock, double timer_read_ns,
				     uint32_t event_count)
{
	const struct pmcyc_tap_timing_ timing = pmcyc_tap_timing_of_(clock);
	const double timer_read = timer_read_ns * (double)pmcyc_timer_hz(clock) / NS_PER_S;
	struct trace_header header = {
		.format = TRACE_FORMAT,
		.source = pmcyc_source_of(clock),
		.hz = pmcyc_hz(clock),
		.tick_hz = pmcyc_timer_hz(clock),
		.event_count = event_count,
		.end = sizeof(header),
		.timing = { .timer_read = (float)(timing.timer_reads * timer_read),
			    .noise = (float)timing.noise,
			    .tick_step = (uint32_t)timing.step,
			    .misses_time = !pmcyc_tap_plan_of_(clock).shows_rate },
	};

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	header.timing.check = checksum(&header.timing, offsetof(struct trace_timing, check));
	header.check = checksum(&header, offsetof(struct trace_header, check));
	return header;
}

void inbox_close(struct channel *channel)
{
	madvise(channel->blocks, sizeof(channel->blocks), MADV_REMOVE);
	munmap(channel, sizeof(*channel));
}

/*
 * A recorded thread clears "asleep" to wake the collector. If the collector is busy at that moment,
 * the flag stays clear, and so the next wait returns at once.
 */
void inbox_wait(struct channel *channel, uint64_t ns)
{
	const struct timespec wait = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };

	syscall(SYS_futex, &channel->asleep, FUTEX_WAIT, 1, &wait);
	__atomic_store_n(&channel->asleep, 1, __ATOMIC_SEQ_CST);
}

void inbox_wake(struct channel *channel)
{
	__atomic_store_n(&channel->asleep, 0, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &channel->asleep, FUTEX_WAKE, 1);
}

struct arrival {
	uint64_t ticket;
	struct message *message;
};

static int by_ticket(const void *a, const void *b)
{
	const struct arrival *x = a, *y = b;

	return (x->ticket > y->ticket) - (x->ticket < y->ticket);
}

/*
 * A message whose ticket was drawn after this scan began is left for the next call. The scan may
 * already have passed the slot of an earlier message, and the two would be read out of order.
 */
void inbox_read_messages(struct channel *channel,
			 uint32_t (*take)(void *context, struct message *message), void *context)
{
	const uint64_t latest = __atomic_load_n(&channel->message_tickets, __ATOMIC_ACQUIRE);
	struct arrival arrivals[MESSAGES];
	size_t count = 0;

	for (size_t i = 0; i < MESSAGES; i++) {
		const bool taken =
			__atomic_load_n(&channel->taken_messages[i / 64], __ATOMIC_RELAXED) >>
				i % 64 &
			1;
		const uint64_t ticket =
			taken ? __atomic_load_n(&channel->messages[i].ticket, __ATOMIC_ACQUIRE) : 0;

		if (ticket && ticket <= latest)
			arrivals[count++] = (struct arrival){ ticket, &channel->messages[i] };
	}
	qsort(arrivals, count, sizeof(*arrivals), by_ticket);
	for (size_t i = 0; i < count; i++) {
		struct message *message = arrivals[i].message, copy = *message;
		uint32_t answer;

		copy.note.text[sizeof(copy.note.text) - 1] = copy.started_as[NAME_MAX] = '\0';
		answer = take(context, &copy);
		inbox_show_progress(channel);
		if (!answer) {
			message_free(channel, message);
			continue;
		}
		__atomic_store_n(&message->ticket, 0, __ATOMIC_RELAXED);
		__atomic_store_n(&message->answer, answer, __ATOMIC_RELEASE);
		syscall(SYS_futex, &message->answer, FUTEX_WAKE, 1);
	}
}

static uint64_t head_at(const struct channel *channel, uint64_t cursor)
{
	return __atomic_load_n(&inbox_events_at(channel, cursor)->head, __ATOMIC_ACQUIRE);
}

struct piece inbox_piece_at(const struct channel *channel, uint64_t cursor)
{
	const uint32_t room = BLOCK_EVENTS - 1 - place_in_block(cursor);
	const uint64_t link = head_at(channel, cursor + room * sizeof(struct event));
	const uint64_t next = LOW_BITS(link, VALUE_BITS);
	struct piece piece = { cursor, room, 0 };

	if (link >> VALUE_BITS == EVENT_LINK) {
		/*
		 * Until the next block has an event, a signal handler in the recorded thread may
		 * still have to follow this link. So this block must not be freed yet.
		 */
		piece.next = head_at(channel, next) != next ? next : 0;
		return piece;
	}
	for (piece.count = 0; piece.count < room && head_at(channel, cursor) != cursor;
	     piece.count++)
		cursor += sizeof(struct event);
	return piece;
}

void inbox_free_block(struct channel *channel, uint64_t cursor)
{
	bitmap_release(channel->taken_blocks, block_of(cursor));
	inbox_show_progress(channel);
}

uint32_t inbox_backlog(const struct channel *channel)
{
	uint32_t count = 0;

	for (size_t i = 0; i < BLOCKS / 64; i++)
		count += (uint32_t)__builtin_popcountll(
			__atomic_load_n(&channel->taken_blocks[i], __ATOMIC_RELAXED));
	return count;
}
