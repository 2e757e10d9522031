// SPDX-License-Identifier: MIT
/*
 * ARM64 allows only a few kinds of instruction to be replaced while another CPU may be running
 * them. So the threads are stopped while the edits are made.
 */
#include "edits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/now.h"
#include "tracee.h"

/*
 * If a thread has not stopped after FIRST_WAIT_NS, its state is checked. A thread that may just be
 * waiting for a CPU is given up to LONGEST_WAIT_NS.
 */
#define FIRST_WAIT_NS (2 * NS_PER_MS)
#define LONGEST_WAIT_NS (2 * NS_PER_S)

struct stopped {
	ARRAY(struct tracee) all;
	struct map seen;
};

static bool has_ended(pid_t thread)
{
	/* For a thread that is gone, thread_state() returns 0, which strchr() matches too. */
	return strchr("ZX", thread_state(thread));
}

/*
 * A thread in uninterruptible sleep counts as stopped, because it will stop before it returns to
 * user space.
 */
static int wait_for_stop(struct tracee *tracee, uint64_t since)
{
	int err;

	while ((err = tracee_wait(tracee, now_ns() + FIRST_WAIT_NS)) == -ETIMEDOUT) {
		if (thread_state(tracee->id) == 'D' || has_ended(tracee->id))
			return 0;
		if (now_ns() > since + LONGEST_WAIT_NS)
			return err;
	}
	if (!err)
		tracee_settle(tracee);
	return 0;
}

/* Stops the threads that are new since the last call. Returns how many there were, or -errno. */
static int stop_more(const struct target *target, struct stopped *stopped, uint64_t *since)
{
	const struct thread_ids threads = threads_of(target->pid);
	const size_t first = stopped->all.count;
	int err = 0;

	array_for_each(id, threads.all) {
		if (!map_get(&stopped->seen, (uint64_t)*id, 0))
			*APPEND(stopped->all) = (struct tracee){ .target = target, .id = *id };
		map_set(&stopped->seen, (uint64_t)*id, 0, 1);
	}
	free(threads.all.items);
	*since = *since ?: now_ns();
	for (size_t i = first; i < stopped->all.count && !err; i++) {
		struct tracee *tracee = &stopped->all.items[i];

		/*
		 * -EBUSY means that the thread sleeps in a call such as a long write. It is left
		 * alone: a stop would certainly cut that call short, and the thread is very
		 * unlikely to reach an instruction just as it changes.
		 */
		err = tracee_interrupt(tracee);
		err = err == -EBUSY || (err && has_ended(tracee->id)) ? 0 : err;
	}
	for (size_t i = first; i < stopped->all.count; i++) {
		if (stopped->all.items[i].is_seized)
			err = wait_for_stop(&stopped->all.items[i], *since) ?: err;
	}
	return err ?: (int)(stopped->all.count - first);
}

/* If every thread was left asleep, /proc is the only way in, and the kernel may refuse that. */
static bool write_instruction(const struct target *target, const struct stopped *stopped,
			      const struct edit *edit)
{
	array_for_each(tracee, stopped->all) {
		if (tracee->is_stopped &&
		    tracee_write_code(tracee, edit->address, &edit->to, sizeof(edit->to)))
			return true;
	}
	return target_write(target, edit->address, &edit->to, sizeof(edit->to));
}

int edits_make(const struct target *target, struct edits *edits, uint64_t *pause_ns)
{
	struct stopped stopped = { 0 };
	bool was_refused = false;
	uint64_t since = 0;
	int err;

	*pause_ns = 0;
	if (!edits->all.count)
		return 0;
	sightings_collect(target->pid);
	while ((err = stop_more(target, &stopped, &since)) > 0)
		;
	array_for_each(edit, edits->all) {
		uint32_t word;

		if (err || !target_read(target, edit->address, &word, sizeof(word)) ||
		    word != edit->from)
			continue;
		edit->done = write_instruction(target, &stopped, edit);
		was_refused |= !edit->done;
	}
	array_for_each(tracee, stopped.all)
		tracee_release(tracee);
	*pause_ns = now_ns() - since;
	free(stopped.all.items);
	free(stopped.seen.slots);
	return was_refused ? -EACCES : err;
}
