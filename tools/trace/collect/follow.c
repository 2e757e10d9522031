// SPDX-License-Identifier: MIT
#include "follow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/now.h"
#include "lib/base/units.h"

/* A place stays empty if its process was killed between taking and filling it. */
#define LONGEST_WAIT_NS NS_PER_S

/* A stream with this many chunks after a missing one goes on without it. */
#define MOST_AFTER_A_GAP 64

/* Chunks that one call finds, at most, so that full ones do not wait long to be emptied. */
#define BATCH 256

/* A chunk of events that has not been read. */
struct waiting {
	uint64_t at;
	struct chunk head;
	bool in_transit, done;
};

struct follower {
	struct trace_files *files;
	struct trace_file file;
	struct processes processes;
	struct profile profile;
	struct map catchers;
	struct replay replay;
	struct player *player;
	struct filter filter;
	ARRAY(struct waiting) waiting;
	uint64_t scanned, stuck_since, pid_namespace;
	bool ending;
};

struct follower *follower_start(struct trace_files *files, const struct filter_options *options)
{
	struct follower *f = zeroed(1, sizeof(*f));
	struct stat namespace;

	f->files = files;
	f->file = (struct trace_file){ .fd = files->working_fd,
				       .header = files->start->header,
				       .body = zeroed(1, CHUNK_MAX_BODY) };
	f->scanned = sizeof(struct trace_start);
	f->pid_namespace = stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
	processes_init(&f->processes);
	profile_init(&f->profile, false);
	filter_start(&f->filter, options, &f->processes, files);
	f->replay = (struct replay){ .processes = &f->processes,
				     .profile = &f->profile,
				     .observer = &f->filter.observer,
				     .catchers = &f->catchers };
	f->player = player_start(&f->replay, &f->file.header);
	return f;
}

/* Where the file system cannot do this, the working file keeps its size until the end. */
static void punch(const struct follower *f, uint64_t at, const struct chunk *head)
{
	fallocate(f->file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)at,
		  (off_t)(sizeof(*head) + head->size));
}

static bool find_next(struct follower *f)
{
	if (f->scanned >= __atomic_load_n(&f->files->start->header.end, __ATOMIC_RELAXED))
		return false;
	if (!chunk_at(&f->file, f->scanned)) {
		f->stuck_since = f->stuck_since ?: now_ns();
		f->file.next = f->scanned;
		if ((!f->ending && now_ns() - f->stuck_since < LONGEST_WAIT_NS) ||
		    !chunk_next(&f->file))
			return false;
	}
	f->stuck_since = 0;
	f->scanned = f->file.next;
	return true;
}

/* Returns whether there may be more. */
static bool scan(struct follower *f)
{
	for (int found = 0; f->ending || found < BATCH; found++) {
		if (!find_next(f))
			return false;
		if (f->file.chunk.type == CHUNK_EVENTS) {
			APPEND(f->waiting)->at = f->file.at;
			continue;
		}
		if (f->file.chunk.type == CHUNK_PATCHES)
			continue;
		processes_take(&f->processes, &f->file);
		sink_add_note(&f->filter.sink, f->file.chunk, f->file.body);
		punch(f, f->file.at, &f->file.chunk);
	}
	return true;
}

static bool is_empty(const struct waiting *chunk)
{
	return chunk->head.body_check == BODY_VOID;
}

/* A copy comes before the chunk that it was made of, and empty chunks last. */
static int in_stream_order(const void *a, const void *b)
{
	const struct waiting *x = a, *y = b;

	if (x->head.owner != y->head.owner)
		return x->head.owner < y->head.owner ? -1 : 1;
	if (is_empty(x) != is_empty(y))
		return is_empty(x) - is_empty(y);
	if (x->head.sequence != y->head.sequence)
		return x->head.sequence < y->head.sequence ? -1 : 1;
	return x->at > y->at ? -1 : 1;
}

static bool has_ended(struct follower *f, uint64_t stream)
{
	const uint32_t index = thread_index(&f->processes, stream);
	const struct thread *thread = &f->processes.threads.items[index];

	return f->ending || (thread->pid_namespace && thread->pid_namespace == f->pid_namespace &&
			     syscall(SYS_tgkill, thread->pid, thread->tid, 0) && errno == ESRCH);
}

/* Takes those of one stream's chunks that are next, and will not change again. */
static void read_stream(struct follower *f, struct waiting *first, const struct waiting *end)
{
	const uint64_t stream = first->head.owner;
	const bool ended = has_ended(f, stream);
	uint32_t newest = 0;

	for (const struct waiting *chunk = first; chunk < end && !is_empty(chunk); chunk++)
		newest = chunk->head.sequence;
	for (struct waiting *chunk = first; chunk < end; chunk++) {
		const uint32_t sequence = chunk->head.sequence,
			       expected = player_expects(f->player, stream);

		if (is_empty(chunk) || (chunk->in_transit && !ended))
			continue;
		/* Since its head was read, its thread may have handed it in and used it again. */
		if (!chunk_at(&f->file, chunk->at) || f->file.chunk.sequence != sequence ||
		    f->file.chunk.body_check == BODY_VOID || (f->file.in_transit && !f->ending))
			return;
		if (!f->ending && ((sequence == newest && !ended) ||
				   (sequence > expected && end - chunk < MOST_AFTER_A_GAP)))
			return;
		if (sequence >= expected || expected == UINT32_MAX)
			player_take(f->player, &f->file);
		punch(f, chunk->at, &chunk->head);
		chunk->done = true;
	}
}

/* Returns whether there may be more. */
static bool read_some(struct follower *f)
{
	const bool more = scan(f);
	size_t kept = 0;

	array_for_each(chunk, f->waiting) {
		/* A head cannot be read just while its thread changes it. */
		if (chunk_at(&f->file, chunk->at))
			*chunk = (struct waiting){ chunk->at, f->file.chunk, f->file.in_transit,
						   false };
		else
			chunk->head.body_check = BODY_VOID;
	}
	if (f->waiting.count)
		qsort(f->waiting.items, f->waiting.count, sizeof(struct waiting), in_stream_order);
	for (size_t from = 0, to = 0; from < f->waiting.count; from = to) {
		struct waiting *items = f->waiting.items;

		while (to < f->waiting.count && items[to].head.owner == items[from].head.owner)
			to++;
		read_stream(f, items + from, items + to);
		/* All that is left of an ended stream is chunks that it would have used again. */
		for (size_t i = from; is_empty(&items[from]) && items[from].head.owner && i < to &&
				      has_ended(f, items[from].head.owner);
		     i++) {
			punch(f, items[i].at, &items[i].head);
			items[i].done = true;
		}
	}
	array_for_each(chunk, f->waiting) {
		if (!chunk->done)
			f->waiting.items[kept++] = *chunk;
	}
	f->waiting.count = kept;
	return more;
}

void follower_catch_up(struct follower *f)
{
	while (read_some(f))
		;
	filter_flush_old(&f->filter);
}

int follower_end(struct follower *f)
{
	int err;

	/* What the command left running stops recording: nobody would read it. */
	f->files->start->header.filter = FILTER_ENDED;
	f->ending = true;
	read_some(f);
	player_end(f->player);
	err = filter_end(&f->filter, &f->replay);
	processes_free(&f->processes);
	profile_free(&f->profile);
	free(f->catchers.slots);
	free(f->waiting.items);
	free(f->file.body);
	free(f);
	return err;
}
