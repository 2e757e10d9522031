// SPDX-License-Identifier: MIT
#include "helper.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/now.h"
#include "lib/base/units.h"

#define FOLLOW_EVERY_NS (20 * NS_PER_MS)

/* As the recorder's chunk_drain(). After a failure, the chunk is left to its thread. */
static void drain(const struct trace_files *files, uint64_t where)
{
	const size_t lead = where % (uint64_t)getpagesize(),
		     size = sizeof(struct chunk) + REUSED_CHUNK_SIZE;
	char *memory = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
			    files->working_fd, (off_t)(where - lead));
	uint64_t state = BODY_FULL;
	struct chunk *chunk;

	if (memory == MAP_FAILED)
		return;
	chunk = (struct chunk *)(memory + lead);
	if (__atomic_compare_exchange_n(&chunk->body_check, &state, BODY_CLAIMED, false,
					__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
		const uint64_t at =
			__atomic_fetch_add(&files->start->header.end, size, __ATOMIC_RELAXED);
		struct chunk copy = *chunk;

		copy.body_check = BODY_OPEN;
		if (write_chunk(files->working_fd, at, copy, chunk + 1)) {
			__atomic_store_n(&chunk->body_check, BODY_VOID, __ATOMIC_RELAXED);
			__atomic_thread_fence(__ATOMIC_RELEASE);
			memset(chunk + 1, 0, REUSED_CHUNK_SIZE);
			state = BODY_FREE;
		}
		__atomic_store_n(&chunk->body_check, state, __ATOMIC_RELEASE);
	}
	munmap(memory, lead + size);
}

/* Returns false if there is no message at that place. */
static bool answer(const struct helper *helper, uint64_t where)
{
	const int fd = helper->files->working_fd;
	uint32_t *offers = &helper->files->start->header.offers;
	const off_t body = (off_t)(where + sizeof(struct chunk));
	struct note note = { 0 };
	struct chunk chunk;

	if (!helper->answer || pread(fd, &chunk, sizeof(chunk), (off_t)where) != sizeof(chunk) ||
	    chunk.type != CHUNK_PATCHES)
		return false;
	if (pread(fd, &note, MIN(chunk.size, sizeof(note) - 1), body) <= 0 ||
	    note.head.module.answer)
		return true;
	note.head.module.answer = helper->answer(helper->context, chunk.owner, &note);
	if (pwrite(fd, &note.head, sizeof(note.head), body) > 0) {
		__atomic_add_fetch(offers, 1, __ATOMIC_RELEASE);
		syscall(SYS_futex, offers, FUTEX_WAKE, INT_MAX);
	}
	return true;
}

static void empty_queue(const struct helper *helper)
{
	struct trace_start *start = helper->files->start;

	for (size_t i = 0; i < QUEUE_SLOTS; i++) {
		const uint64_t where = __atomic_load_n(&start->queue[i], __ATOMIC_ACQUIRE);

		if (!where || where >= __atomic_load_n(&start->header.end, __ATOMIC_RELAXED))
			continue;
		__atomic_store_n(&start->queue[i], 0, __ATOMIC_RELAXED);
		if (!answer(helper, where))
			drain(helper->files, where);
	}
}

static void *run(void *data)
{
	const struct helper *helper = data;
	uint32_t *offers = &helper->files->start->header.offers;
	const struct timespec soon = { 0, 10 * FOLLOW_EVERY_NS };
	uint64_t followed_at = 0;

	/* So as not to take the command's CPU on waking. At a lower priority, it could starve with the file's lock held. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (;;) {
		const uint32_t seen = __atomic_load_n(offers, __ATOMIC_ACQUIRE);

		empty_queue(helper);
		if (__atomic_load_n(&helper->stop, __ATOMIC_ACQUIRE))
			return NULL;
		if (helper->follower && now_ns() - followed_at >= FOLLOW_EVERY_NS) {
			follower_catch_up(helper->follower);
			followed_at = now_ns();
		}
		syscall(SYS_futex, offers, FUTEX_WAIT, seen, helper->follower ? &soon : NULL);
	}
}

int helper_start(struct helper *helper)
{
	sigset_t all, before;
	cpu_set_t cpus;
	/* On the command's only CPU, it would just add switches to the copying. */
	const bool drains = sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) > 1;
	int err;

	if (!drains && !helper->follower && !helper->answer)
		return 0;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	err = pthread_create(&helper->thread, NULL, run, helper);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	helper->running = !err;
	helper->files->start->header.drained = !err && drains;
	return -err;
}

void helper_stop(struct helper *helper)
{
	struct trace_header *header = &helper->files->start->header;

	if (!helper->running)
		return;
	__atomic_store_n(&header->drained, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&header->patching, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&helper->stop, true, __ATOMIC_RELEASE);
	__atomic_add_fetch(&header->offers, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &header->offers, FUTEX_WAKE, INT_MAX);
	pthread_join(helper->thread, NULL);
}
