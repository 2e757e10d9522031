// SPDX-License-Identifier: MIT
#include "outbox.h"

#include <linux/futex.h>
#include <sys/shm.h>
#include <time.h>

#define NAP_NS 1000000

/* After so many naps with no progress, pmcyc record is taken to be dead or stopped. */
#define MOST_NAPS 3000

/*
 * Even if pmcyc record makes progress, a thread gives up after this many naps, which is over two
 * minutes.
 */
#define MOST_NAPS_IN_ALL 120000

/* pmcyc record is woken each time this many more blocks or messages are in use. */
#define BLOCKS_PER_WAKE_UP 1024
#define MESSAGES_PER_WAKE_UP 64

/* From Linux 5.14 and glibc 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

struct channel *channel;

static __thread uint64_t signals_before_message __attribute__((tls_model("initial-exec")));

/* How long one thread has waited. Zero it first. */
struct patience {
	uint32_t progress, naps, all_naps;
};

static uint64_t take_hexadecimal(const char **text)
{
	uint64_t value = 0;

	for (; **text && **text != ':'; ++*text)
		value = value << 4 | (uint64_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
	*text += **text == ':';
	return value;
}

void outbox_open(const char *variable)
{
	const int segment = (int)take_hexadecimal(&variable), saved = errno;
	struct shmid_ds status;
	/* The recording may be long over, and the segment's number in use for something else. */
	struct channel *attached =
		!shmctl(segment, IPC_STAT, &status) && status.shm_segsz == sizeof(*channel) ?
			shmat(segment, NULL, 0) :
			MAP_FAILED;

	if (attached != MAP_FAILED && attached->secret == take_hexadecimal(&variable)) {
		system_call(SYS_madvise, (long)attached, sizeof(*channel), MADV_DONTDUMP, 0, 0, 0);
		channel = attached;
	} else if (attached != MAP_FAILED) {
		shmdt(attached);
	}
	errno = saved;
}

int outbox_map(int fd)
{
	struct channel *mapped = map_file((uintptr_t)channel, sizeof(*channel), fd);

	if (!mapped)
		return -ENOMEM;
	system_call(SYS_madvise, (long)mapped, sizeof(*channel), MADV_DONTDUMP, 0, 0, 0);
	channel = mapped;
	return 0;
}

void outbox_populate(void)
{
	system_call(SYS_madvise, (long)channel->blocks, BLOCKS_PER_WAKE_UP * BLOCK_BYTES,
		    MADV_POPULATE_WRITE, 0, 0, 0);
}

bool outbox_is_read(void)
{
	return !__atomic_load_n(&channel->ended, __ATOMIC_RELAXED) &&
	       __atomic_load_n(&channel->progress, __ATOMIC_RELAXED) !=
		       __atomic_load_n(&channel->given_up_at, __ATOMIC_RELAXED);
}

static void wake_record(void)
{
	if (__atomic_exchange_n(&channel->asleep, 0, __ATOMIC_SEQ_CST))
		system_call(SYS_futex, (long)&channel->asleep, FUTEX_WAKE, 1, 0, 0, 0);
}

/*
 * Sleeps for one nap. If "futex" is not null, it wakes as soon as that word is no longer 0. Returns
 * false if the caller should give up waiting.
 */
static bool wait_for_record(struct patience *patience, const uint32_t *futex)
{
	const uint32_t progress = __atomic_load_n(&channel->progress, __ATOMIC_RELAXED);
	const long nap[2] = { 0, NAP_NS };

	if (progress != patience->progress)
		*patience = (struct patience){ progress, 0, patience->all_naps };
	if (++patience->naps > MOST_NAPS || channel->attached)
		__atomic_store_n(&channel->given_up_at, progress, __ATOMIC_RELAXED);
	if (channel->attached || !outbox_is_read() || ++patience->all_naps > MOST_NAPS_IN_ALL)
		return false;
	wake_record();
	if (futex)
		system_call(SYS_futex, (long)futex, FUTEX_WAIT, 0, (long)nap, 0, 0);
	else
		system_call(SYS_nanosleep, (long)nap, 0, 0, 0, 0, 0);
	return true;
}

/*
 * Allocates an entry by setting its bit, and returns its index, or -1 if none becomes free. It
 * takes the lowest free entry, so that a quiet recording touches little memory.
 */
static int bitmap_take(uint64_t *bitmap, uint32_t count, uint32_t per_wake_up)
{
	struct patience patience = { 0 };

	do {
		for (uint64_t *word = bitmap; word < bitmap + count / 64; word++) {
			uint64_t bits = __atomic_load_n(word, __ATOMIC_RELAXED);

			while (~bits) {
				const int index =
					(int)(word - bitmap) * 64 + __builtin_ctzll(~bits);

				if (!__atomic_compare_exchange_n(word, &bits, bits | (bits + 1),
								 true, __ATOMIC_ACQUIRE,
								 __ATOMIC_RELAXED))
					continue;
				if ((uint32_t)(index + 1) % per_wake_up == 0)
					wake_record();
				return index;
			}
		}
	} while (wait_for_record(&patience, NULL));
	return -1;
}

/* Filling the block also brings it into this CPU's cache, so that no later mark waits for it. */
uint64_t block_take(void)
{
	const int block = bitmap_take(channel->taken_blocks, BLOCKS, BLOCKS_PER_WAKE_UP);
	uint64_t first, cursor;

	if (block < 0)
		return 0;
	first = __atomic_add_fetch(&channel->block_tickets, 1, __ATOMIC_RELAXED);
	first = cursor =
		CURSOR_IS_SET | LOW_BITS(first, TICKET_BITS) << 32 | (uint64_t)block * BLOCK_BYTES;
#pragma GCC unroll 16
	for (int i = 0; i < BLOCK_EVENTS; i++, cursor += sizeof(struct event))
		channel->blocks[block][i] = (struct event){ cursor, cursor };
	channel->blocks[block][BLOCK_EVENTS - 1].head++;
	channel->blocks[block][BLOCK_EVENTS - 1].stamp++;
	__atomic_thread_fence(__ATOMIC_RELEASE);
	return first;
}

void outbox_count_lost(int error)
{
	uint32_t none = 0;

	if (__atomic_load_n(&channel->ended, __ATOMIC_RELAXED))
		return;
	if (error == ETIMEDOUT && channel->attached)
		error = ENOBUFS;
	__atomic_compare_exchange_n(&channel->error, &none, (uint32_t)error, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
	__atomic_add_fetch(&channel->lost, 1, __ATOMIC_RELAXED);
}

/*
 * Signals stay blocked until message_send(). Otherwise a handler that leaves by longjmp() would
 * leak the message.
 */
struct message *message_take(enum message_kind kind, uint64_t owner, uint64_t detail)
{
	struct message *message;
	uint64_t signals;
	int index;

	if (__atomic_load_n(&channel->ended, __ATOMIC_RELAXED))
		return NULL;
	signals = block_signals();
	index = bitmap_take(channel->taken_messages, MESSAGES, MESSAGES_PER_WAKE_UP);
	if (index < 0) {
		restore_signals(signals);
		outbox_count_lost(ETIMEDOUT);
		return NULL;
	}
	signals_before_message = signals;
	message = &channel->messages[index];
	message->answer = message->pid = 0;
	message->kind = kind;
	message->owner = owner;
	message->detail = detail;
	message->note.head = (struct note_head){ .ticks = pmcyc_tap_ticks_(&channel->plan) };
	message->note.text[0] = message->started_as[0] = '\0';
	return message;
}

void message_send(struct message *message)
{
	__atomic_store_n(&message->ticket,
			 __atomic_add_fetch(&channel->message_tickets, 1, __ATOMIC_ACQ_REL),
			 __ATOMIC_RELEASE);
	restore_signals(signals_before_message);
}

uint32_t message_ask(struct message *message)
{
	struct patience patience = { 0 };
	uint32_t answer;

	message_send(message);
	while (!(answer = __atomic_load_n(&message->answer, __ATOMIC_ACQUIRE))) {
		/* The message is not freed, because pmcyc record may still write the answer. */
		if (!wait_for_record(&patience, &message->answer)) {
			outbox_count_lost(ETIMEDOUT);
			return 0;
		}
	}
	message_free(channel, message);
	return answer;
}

void message_add_path(struct message *message, char *at, const char *path)
{
	const char *end = message->note.text + sizeof(message->note.text);
	const long length =
		*path == '/' ? 0 : system_call(SYS_getcwd, (long)at, end - at - 1, 0, 0, 0, 0);

	if (length > 0)
		at = text_copy(at + length - 1, end, "/");
	text_copy(at, end, path);
}
