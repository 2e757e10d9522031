// SPDX-License-Identifier: MIT
#include "attach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pmcyc/uapi.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "family.h"
#include "lib/base/file.h"
#include "lib/base/now.h"
#include "loaded.h"
#include "trampolines.h"

#define MOST_RECORDER_BYTES (64U << 20)

/* One process, while we attach to it or detach from it. */
struct visit {
	struct attachment *attachment;
	struct target target;
	struct hold_up *hold_up;
	struct error *error;
	bool succeeded, was_patched;

	/* For attaching. */
	struct collector *collector;
	const int *our_files;
	struct loaded_files files;
	struct trampolines trampolines;
	struct attach_request request;
	struct edits edits;
};

static bool fails(const struct visit *visit, const char *step, long err)
{
	return set_error(visit->error, "%s: %s", step, strerror((int)-err));
}

struct channel *attach_create_channel(struct attachment *attachment,
				      const struct pmcyc_clock *clock, struct error *error)
{
	struct stat status;
	struct channel *channel;

	attachment->channel_fd = sealed_memory_file(CHANNEL_NAME, NULL, sizeof(*channel), true);
	channel = attachment->channel = inbox_create_in(attachment->channel_fd, clock, error);
	if (!channel || fstat(attachment->channel_fd, &status))
		return NULL;
	attachment->channel_inode = status.st_ino;
	/*
	 * Threads may still hold image IDs and block tickets from a previous recording. Starting
	 * both counters at the current time keeps those numbers from being used again.
	 */
	channel->last_id = channel->block_tickets = now_ns();
	channel->attached = channel->ended = 1;
	return channel;
}

static bool make_edits(struct visit *visit, struct edits *edits)
{
	uint64_t pause_ns;
	const int err = edits_make(&visit->target, edits, &pause_ns);

	visit->hold_up->pause_ns = MAX(visit->hold_up->pause_ns, pause_ns);
	return !err || fails(visit,
			     err == -EACCES ? "its code could not be written" :
					      "its threads could not be stopped",
			     err);
}

static bool undo_patches(struct visit *visit)
{
	struct edits edits = trampolines_undo(&visit->trampolines);
	const bool done = make_edits(visit, &edits);

	visit->was_patched = edits.all.count;
	free(edits.all.items);
	return done;
}

static void give_back(struct visit *visit, struct borrowed *thread)
{
	const uint64_t ns = borrowed_return(thread);

	visit->hold_up->borrowed_ns = MAX(visit->hold_up->borrowed_ns, ns);
}

/*
 * Writes the trace's notes for the process and its patched files. In a program that pmcyc record
 * has started, the recorder sends these notes itself.
 */
static void describe(struct visit *visit)
{
	struct attach_request *request = &visit->request;
	struct channel *channel = visit->attachment->channel;
	struct message message = { .owner = ++channel->last_id,
				   .pid = (uint32_t)status_number(visit->target.pid, "NSpid", 10) };

	*request = (struct attach_request){ .image = message.owner,
					    .ticks = pmcyc_tap_ticks_(&channel->plan) };
	read_line(request->name, sizeof(request->name), "/proc/%d/comm", visit->target.pid);
	snprintf(message.note.text, sizeof(message.note.text), "%s", request->name);
	message.note.head =
		(struct note_head){ .ticks = request->ticks, .image.was_running = true };
	streams_add_note(&visit->collector->streams, CHUNK_IMAGE, &message);
	array_for_each(file, visit->files.all) {
		planner_load(visit->attachment->planner, file->planned);
		request->keeps_sve |= file->planned->plan->flags & PLAN_SVE;
		message.note.head = (struct note_head){ .ticks = request->ticks };
		loaded_file_describe(file, &message.note);
		if (file->planned->matches.count)
			streams_add_note(&visit->collector->streams, CHUNK_MODULE, &message);
	}
}

static void prepare_patch(struct visit *visit, struct borrowed *thread, int fd,
			  const struct loaded_file *file, uint32_t index)
{
	const struct planned_patch *patch = &file->planned->plan->patches[index];
	const uint64_t function = file->bias + patch->function;
	const struct wanted_trampoline wanted = {
		.site = { function + (patch->before ? INSTRUCTION_BYTES : 0), patch->word,
			  patch->before },
		.enter = visit->request.roles[patch->role].enter,
		.head = visit->request.roles[patch->role].head ?:
				event_head(EVENT_ENTER, MARK_PATCHED | function),
		.origin = patch_origin(file->planned->place, index),
	};
	uint32_t jump;

	/*
	 * Do not patch the loader. The recorder would then have to wait for the plan of each new
	 * file, and an attached process never waits for pmcyc.
	 */
	if (patch->role == ROLE_LOADER)
		return;
	jump = trampolines_place(&visit->trampolines, &thread->tracee, &wanted);
	if (!jump && !trampolines_add_room(&visit->trampolines, thread, fd, function,
					   file->planned->plan->count - index))
		jump = trampolines_place(&visit->trampolines, &thread->tracee, &wanted);
	if (jump)
		*APPEND(visit->edits.all) = (struct edit){ wanted.site.address, patch->word, jump,
							   wanted.origin, false };
	else
		planner_take_refusal(visit->attachment->planner, wanted.origin,
				     REFUSAL_OUT_OF_REACH);
}

static bool start_recorder(struct visit *visit, struct borrowed *thread, int theirs[HANDED_FILES])
{
	const char *path = visit->attachment->recorder_path;
	long err;

	if (!recorder_entry(&visit->target, path) &&
	    !(load_recorder(thread, &visit->files.calls, theirs[FILE_RECORDER],
			    checksum(path, strlen(path)), visit->error) &&
	      (target_read_regions(&visit->target) ||
	       set_error(visit->error, "its mappings cannot be read after loading the recorder"))))
		return false;
	visit->request.channel_fd = theirs[FILE_CHANNEL];
	visit->request.device_fd = theirs[FILE_DEVICE];
	theirs[FILE_DEVICE] = -1;
	err = call_recorder(thread, recorder_entry(&visit->target, path), &visit->request);
	return !err || fails(visit, "the recorder could not start in it", err);
}

static bool set_up(struct visit *visit)
{
	struct borrowed thread;
	int theirs[HANDED_FILES];
	const int err = borrow_thread(&thread, &visit->target, true,
				      *visit->files.allocator ? visit->files.allocator : NULL);
	bool fine;

	if (err == -EAGAIN)
		return set_error(
			visit->error,
			"in 5 seconds, none of its threads was at a point where it could safely load a library; try again, or restart the program under pmcyc record");
	if (err)
		return fails(visit, "none of its threads could be stopped", err);
	fine = hand_over_files(&thread, visit->our_files, theirs, visit->error) &&
	       start_recorder(visit, &thread, theirs);
	array_for_each(file, visit->files.all) {
		for (uint32_t i = 0; fine && file->planned->place && i < file->planned->plan->count;
		     i++)
			prepare_patch(visit, &thread, theirs[FILE_TRAMPOLINES], file, i);
	}
	for (size_t i = 0; i < HANDED_FILES; i++)
		close_in_process(&thread, theirs[i]);
	give_back(visit, &thread);
	return fine && (!thread.err ||
			fails(visit, "it ended or hung while the recorder started", thread.err));
}

static void *prepare(void *data)
{
	struct visit *visit = data;

	/* If an earlier recording was killed, its patches are still in place. Undo them first. */
	trampolines_read(&visit->trampolines, &visit->target);
	if (!undo_patches(visit))
		return NULL;
	loaded_files_find(&visit->files, &visit->target, visit->attachment->planner);
	describe(visit);
	visit->succeeded = set_up(visit);
	return NULL;
}

static void *patch(void *data)
{
	struct visit *visit = data;

	visit->succeeded = make_edits(visit, &visit->edits);
	array_for_each(edit, visit->edits.all) {
		if (!edit->done)
			planner_take_refusal(visit->attachment->planner, edit->origin,
					     REFUSAL_CHANGED);
	}
	return NULL;
}

static void visit_free(struct visit *visit)
{
	trampolines_free(&visit->trampolines);
	free(visit->files.all.items);
	free(visit->edits.all.items);
	target_close(&visit->target);
}

/*
 * Opens the files that each process will be given. The name of the recorder's memfd includes a
 * checksum of its contents, so that a process that has another version of the recorder loads this
 * version too.
 */
static bool open_files(struct attachment *attachment, const struct preload *recorder,
		       int files[HANDED_FILES], struct error *error)
{
	const bool has_module = attachment->channel->plan.source == PMCYC_SOURCE_MODULE;
	char path[PATH_MAX], name[48], *bytes;
	size_t size;

	if (!launch_name_library(recorder, path, error))
		return false;
	bytes = read_file(path, MOST_RECORDER_BYTES, &size);
	if (!bytes)
		return set_error(error, "cannot read %.300s: %s", path, strerror(errno));
	snprintf(name, sizeof(name), "pmcyc-recorder-%016" PRIx64, checksum(bytes, size));
	snprintf(attachment->recorder_path, sizeof(attachment->recorder_path), "/memfd:%s", name);
	files[FILE_RECORDER] = sealed_memory_file(name, bytes, size, false);
	files[FILE_CHANNEL] = attachment->channel_fd;
	files[FILE_TRAMPOLINES] =
		sealed_memory_file(TRAMPOLINES_NAME, NULL, TRAMPOLINES_FILE_BYTES, false);
	files[FILE_DEVICE] = has_module ? open(PMCYC_DEVICE, O_RDONLY | O_CLOEXEC) : -1;
	free(bytes);
	return (files[FILE_RECORDER] >= 0 && files[FILE_TRAMPOLINES] >= 0) ||
	       set_error(error, "cannot make the recorder's files in memory: %s", strerror(errno));
}

static bool run_step(struct visit *visit, void *(*step)(void *))
{
	struct error cause;

	visit->succeeded = false;
	run_as_tracer(step, visit);
	cause = *visit->error;
	return visit->succeeded ||
	       set_error(visit->error, "process %d: %.900s", visit->target.pid, cause.text);
}

bool attach_begin(struct attachment *attachment, const struct preload *recorder,
		  struct collector *collector, struct hold_up *hold_up, struct error *error)
{
	struct visit *visits = zeroed(attachment->pids.count, sizeof(*visits));
	int files[HANDED_FILES] = { -1, -1, -1, -1 };
	bool fine = open_files(attachment, recorder, files, error);
	size_t count = 0;

	attachment->channel->collector = (uint32_t)getpid();
	for (; fine && count < attachment->pids.count; count++) {
		visits[count] = (struct visit){ .attachment = attachment,
						.hold_up = hold_up,
						.error = error,
						.collector = collector,
						.our_files = files };
		family_note_program(attachment, attachment->pids.items[count]);
		fine = target_open(&visits[count].target, attachment->pids.items[count]) ?
			       set_error(error, "process %d has ended",
					 attachment->pids.items[count]) :
			       run_step(&visits[count], prepare);
	}
	__atomic_store_n(&attachment->channel->ended, !fine, __ATOMIC_SEQ_CST);
	for (size_t i = 0; i < count; i++) {
		fine = fine && run_step(&visits[i], patch);
		visit_free(&visits[i]);
	}
	for (size_t i = 0; i < HANDED_FILES; i++) {
		if (files[i] >= 0)
			close(files[i]);
	}
	free(visits);
	collector->was_loaded = fine;
	return fine;
}

static void *restore(void *data)
{
	struct visit *visit = data;

	trampolines_read(&visit->trampolines, &visit->target);
	visit->succeeded = undo_patches(visit);
	return NULL;
}

static void *release_counters(void *data)
{
	struct visit *visit = data;
	struct attach_request request = { .action = ATTACH_END };
	struct borrowed thread;
	const int err = borrow_thread(&thread, &visit->target, false, NULL);

	if (!err) {
		call_recorder(&thread,
			      recorder_entry(&visit->target, visit->attachment->recorder_path),
			      &request);
		give_back(visit, &thread);
	}
	visit->succeeded =
		!err || err == -ESRCH ||
		fails(visit,
		      "its instructions are restored, but its counters could not be released; attach and detach again, or restart the process",
		      err);
	return NULL;
}

/* Runs "step" on each recorded process, including those that are forked meanwhile. */
static bool in_each_process(const struct visit *model, void *(*step)(void *))
{
	struct map seen = { 0 };
	bool fine = true;

	for (bool any_new = true; any_new;) {
		const struct descendants family = family_find(model->attachment);

		any_new = false;
		array_for_each(process, family.all) {
			struct visit visit = *model;

			if (map_get(&seen, (uint64_t)process->pid, 0))
				continue;
			map_set(&seen, (uint64_t)process->pid, 0, 1);
			if (!target_open(&visit.target, process->pid) &&
			    is_recorded(visit.attachment, &visit.target)) {
				fine &= run_step(&visit, step);
				/*
				 * A server that forks all the time always has new children, but
				 * they inherit no patches once it is restored. So search again only
				 * if this process was still patched.
				 */
				any_new |= visit.was_patched;
			}
			visit_free(&visit);
		}
		free(family.all.items);
	}
	free(seen.slots);
	return fine;
}

bool attach_end(struct attachment *attachment, struct hold_up *hold_up, struct error *error)
{
	const struct visit model = { .attachment = attachment, .hold_up = hold_up, .error = error };
	const bool restored = in_each_process(&model, restore);

	__atomic_store_n(&attachment->channel->ended, 1, __ATOMIC_SEQ_CST);
	return restored &&
	       (!attachment->channel->plan.counts || in_each_process(&model, release_counters));
}
