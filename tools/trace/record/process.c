// SPDX-License-Identifier: MIT
#include "stream.h"

#include <fcntl.h>
#include <limits.h>
#include <pmcyc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* From Linux 5.14 and glibc 2.35. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define FUTEX_WAIT 0
#define FUTEX_WAKE 1

#define LONGEST_WAIT_SECONDS 120

bool process_is_loaded;
struct trace_header *trace;
PER_THREAD bool inside_guard;
struct stream unstarted_stream, ignored_stream = { .ignored = true };
PER_THREAD struct stream *self = &unstarted_stream, *quick_stream = &unstarted_stream;

static char paths[2][PATH_MAX]; /* while pmcyc record runs, and afterwards */
static struct stat identity;
static int descriptor = -1;
static uint64_t *image; /* 0 in a forked child, until it records */
static uint64_t last_image, forked_at;

void *map_wiped_by_fork(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED || madvise(memory, size, MADV_WIPEONFORK) ? NULL : memory;
}

static int move_aside(int fd)
{
	const int moved = fcntl(fd, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

static bool is_trace(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == identity.st_dev &&
	       status.st_ino == identity.st_ino;
}

/* The program may have closed ours. Sets errno. */
static int trace_descriptor(void)
{
	int fd = __atomic_load_n(&descriptor, __ATOMIC_RELAXED);

	if (is_trace(fd))
		return fd;
	for (int i = 0; i < 2; i++) {
		fd = open(paths[i], O_RDWR | O_CLOEXEC);
		if (fd >= 0 && is_trace(fd)) {
			fd = move_aside(fd);
			__atomic_store_n(&descriptor, fd, __ATOMIC_RELAXED);
			return fd;
		}
		if (fd >= 0) {
			close(fd);
			errno = ESTALE;
		}
	}
	return -1;
}

uint64_t process_ticks(void)
{
	return trace->source == PMCYC_SOURCE_CLOCK ? pmcyc_kernel_now_() : pmcyc_ticks_ordered();
}

uint64_t process_new_id(void)
{
	return __atomic_add_fetch(&trace->last_id, 1, __ATOMIC_RELAXED);
}

void process_count_lost(int error)
{
	uint32_t none = 0;

	__atomic_compare_exchange_n(&trace->error, &none, (uint32_t)error, false, __ATOMIC_RELAXED,
				    __ATOMIC_RELAXED);
	__atomic_add_fetch(&trace->lost, 1, __ATOMIC_RELAXED);
}

/* Fills in the chunk, and finds it a place. Returns the descriptor, or -1 and sets errno. */
static int place(struct chunk *chunk, off_t *offset)
{
	const uint64_t size = sizeof(*chunk) + chunk->size;
	const int fd = trace_descriptor();
	struct rlimit limit;

	if (fd < 0)
		return -1;
	errno = EPIPE;
	if (trace->filter == FILTER_ENDED)
		return -1;
	chunk->pid = (uint32_t)getpid();
	chunk->body_check = BODY_OPEN;
	chunk_sign(chunk);
	*offset = (off_t)__atomic_fetch_add(&trace->end, size, __ATOMIC_RELAXED);
	/* Going past the limit would kill the program. */
	errno = EFBIG;
	return !getrlimit(RLIMIT_FSIZE, &limit) && (uint64_t)*offset + size > limit.rlim_cur ? -1 :
											       fd;
}

/* The head goes last, so that a chunk is whole or absent. Returns its place, or 0 and sets errno. */
static uint64_t append(struct chunk chunk, const struct iovec *parts, int count)
{
	off_t offset = 0;
	const int fd = place(&chunk, &offset);

	if (fd < 0)
		return 0;
	errno = ENOSPC; /* which a short write does not set */
	if (pwritev(fd, parts, count, offset + (off_t)sizeof(chunk)) != (ssize_t)chunk.size ||
	    pwrite(fd, &chunk, sizeof(chunk), offset) != sizeof(chunk))
		return 0;
	return (uint64_t)offset;
}

uint64_t note_write(enum chunk_type type, uint64_t owner, const struct note_head *head,
		    const char *text, size_t length)
{
	static const char zeros[16];
	const size_t used = strnlen(text, length);
	const struct iovec parts[] = { { (void *)head, sizeof(*head) },
				       { (void *)text, used },
				       { (void *)zeros, 16 - used % 16 } };
	const struct chunk chunk = { .type = type,
				     .size = (uint32_t)(sizeof(*head) + used + parts[2].iov_len),
				     .owner = owner };
	const uint64_t where = append(chunk, parts, 3);

	if (!where)
		process_count_lost(errno);
	return where;
}

bool trace_read(void *to, size_t size, uint64_t where)
{
	return pread(trace_descriptor(), to, size, (off_t)where) == (ssize_t)size;
}

bool chunk_drain(struct event *events)
{
	struct chunk *chunk = (struct chunk *)events - 1;

	if (!append(*chunk, &(struct iovec){ events, chunk->size }, 1))
		return false;
	__atomic_store_n(&chunk->body_check, BODY_VOID, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	memset(events, 0, chunk->size);
	__atomic_store_n(&chunk->body_check, BODY_FREE, __ATOMIC_RELEASE);
	return true;
}

/* With the queue full, the chunk waits for its own thread. */
void chunk_offer(uint64_t where)
{
	uint64_t *const queue = ((struct trace_start *)trace)->queue;
	const uint32_t turn = __atomic_load_n(&trace->offers, __ATOMIC_RELAXED);

	for (uint32_t i = 0; i < QUEUE_SLOTS; i++) {
		uint64_t none = 0;

		if (__atomic_compare_exchange_n(&queue[(turn + i) % QUEUE_SLOTS], &none, where,
						false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			break;
	}
	__atomic_add_fetch(&trace->offers, 1, __ATOMIC_RELEASE);
	syscall(SYS_futex, &trace->offers, FUTEX_WAKE, INT_MAX);
}

/* It holds a lock on the file for as long as it lives. */
static bool record_has_ended(void)
{
	const int fd = trace_descriptor();

	return !__atomic_load_n(&trace->patching, __ATOMIC_RELAXED) ||
	       (!flock(fd, LOCK_SH | LOCK_NB) && !flock(fd, LOCK_UN));
}

uint64_t note_ask(uint64_t where)
{
	const uint64_t start = process_ticks();
	const struct timespec nap = { .tv_nsec = 100000000 };
	uint64_t answer = 0;

	for (bool offer = true; !record_has_ended();) {
		uint32_t seen;

		if (offer)
			chunk_offer(where);
		seen = __atomic_load_n(&trace->offers, __ATOMIC_ACQUIRE);
		if (trace_read(&answer, sizeof(answer),
			       where + sizeof(struct chunk) +
				       offsetof(struct note_head, module.answer)) &&
		    answer)
			return answer;
		if (process_ticks() - start > LONGEST_WAIT_SECONDS * trace->tick_hz) {
			process_count_lost(ETIMEDOUT);
			break;
		}
		/* The queue may have been full. */
		offer = syscall(SYS_futex, &trace->offers, FUTEX_WAIT, seen, &nap) &&
			errno == ETIMEDOUT;
	}
	return 0;
}

struct event *chunk_map(uint64_t stream, uint32_t sequence, uint32_t size, uint64_t *where)
{
	struct chunk chunk = {
		.type = CHUNK_EVENTS, .size = size, .owner = stream, .sequence = sequence
	};
	const size_t page = (size_t)getpagesize();
	off_t offset = 0;
	const int fd = place(&chunk, &offset);
	const size_t lead = (size_t)offset % page, length = lead + sizeof(chunk) + size;
	char *memory;

	/* A mapping with no disk behind it would kill the program. */
	if (fd >= 0)
		errno = posix_fallocate(fd, offset, (off_t)(sizeof(chunk) + size));
	if (fd < 0 || errno)
		return NULL;
	memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset - (off_t)lead);
	if (memory == MAP_FAILED)
		return NULL;
	/* A page fault later would be charged to the program. */
	if (madvise(memory, length, MADV_POPULATE_WRITE)) {
		for (size_t at = page; at < length; at += page)
			((volatile char *)memory)[at] = 0;
	}
	*where = (uint64_t)offset;
	return mempcpy(memory + lead, &chunk, sizeof(chunk));
}

void chunk_release(struct event *events, uint32_t size, bool unmap)
{
	char *start = (char *)events - sizeof(struct chunk);

	start -= (uintptr_t)start % (uintptr_t)getpagesize();
	if (unmap)
		munmap(start, (size_t)((char *)events + size - start));
	else
		madvise(start, (size_t)((char *)events + size - start), MADV_DONTNEED);
}

uint64_t process_image(void)
{
	uint64_t known = __atomic_load_n(image, __ATOMIC_RELAXED), fresh;
	struct note_head note;

	if (known)
		return known;
	fresh = process_new_id();
	if (!__atomic_compare_exchange_n(image, &known, fresh, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		return known;
	note = (struct note_head){ .ticks = forked_at ?: process_ticks(),
				   .image.parent = last_image };
	note_write(CHUNK_IMAGE, fresh, &note, program_invocation_short_name, NAME_MAX_BYTES - 1);
	last_image = fresh;
	forked_at = 0;
	return fresh;
}

static void in_child(void)
{
	forked_at = forked_at ?: process_ticks();
}

static void attach(void)
{
	const char *named = secure_getenv(TRACE_VARIABLE);
	struct trace_header *header = MAP_FAILED;

	if (!named)
		return;
	snprintf(paths[0], PATH_MAX, "%s", named);
	snprintf(paths[1], PATH_MAX, "%s", secure_getenv(FINAL_TRACE_VARIABLE) ?: named);
	image = map_wiped_by_fork(sizeof(*image));
	if (image && (!stat(paths[0], &identity) || !stat(paths[1], &identity)) &&
	    trace_descriptor() >= 0 && identity.st_size >= (off_t)sizeof(struct trace_start))
		header = mmap(NULL, sizeof(struct trace_start), PROT_READ | PROT_WRITE, MAP_SHARED,
			      descriptor, 0);
	if (header == MAP_FAILED ||
	    memcmp(header->magic, TRACE_MAGIC, sizeof(header->magic)) != 0 ||
	    header->format != TRACE_FORMAT ||
	    ((const struct trace_start *)header)->chunk.type != CHUNK_QUEUE) {
		dprintf(STDERR_FILENO,
			"pmcyc: %s is not recorded: it cannot write to the trace %s\n",
			program_invocation_short_name, paths[1]);
		return;
	}
	trace = header;
	pthread_atfork(NULL, NULL, in_child);
	process_image();
}

bool guard_enter(struct guard *saved)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static bool unrecorded;
	const uint64_t all = UINT64_MAX;

	if (inside_guard || __atomic_load_n(&unrecorded, __ATOMIC_RELAXED))
		return false;
	/* Not through the C library, whose functions may be patched, and would come back here. */
	pmcyc_sys_(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, (long)&saved->signals, sizeof(all),
		   0);
	inside_guard = true;
	quick_stream = &ignored_stream;
	saved->error = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancellation);
	pthread_once(&once, attach);
	if (trace)
		return true;
	__atomic_store_n(&unrecorded, true, __ATOMIC_RELAXED);
	guard_leave(saved);
	return false;
}

void guard_leave(const struct guard *saved)
{
	errno = saved->error;
	pthread_setcancelstate(saved->cancellation, NULL);
	quick_stream = self;
	inside_guard = false;
	pmcyc_sys_(SYS_rt_sigprocmask, SIG_SETMASK, (long)&saved->signals, 0,
		   sizeof(saved->signals), 0);
}
