// SPDX-License-Identifier: MIT
/* Checks for anything that forbids attaching to a process. They all run before it is changed. */
#include "attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "family.h"
#include "lib/base/file.h"
#include "loaded.h"
#include "seccomp.h"

static bool open_target(struct target *target, pid_t pid, struct error *error)
{
	const long long scope = read_number(0, "/proc/sys/kernel/yama/ptrace_scope");
	const int err = target_open(target, pid);
	const pid_t leader = (pid_t)status_number(pid, "Tgid", 10);

	if (!leader)
		return set_error(error, "there is no such process");
	if (leader != pid)
		return set_error(error, "that is the ID of a thread; give its process, %d", leader);
	if (err == -ESRCH)
		return set_error(
			error,
			"the process or its main thread has ended, or it is a thread of the kernel");
	if (err && scope >= 3)
		return set_error(
			error,
			"kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot; restart the program under pmcyc record");
	if (err && scope && geteuid())
		return set_error(
			error,
			"kernel.yama.ptrace_scope is %lld, which forbids ptrace here; use sudo",
			scope);
	return !err ||
	       set_error(
		       error,
		       "ptrace is not allowed: %s; use sudo, and in a container give CAP_SYS_PTRACE",
		       strerror(-err));
}

static bool is_dynamic_program(const struct target *target, struct error *error)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", target->pid);
	if (launch_word_size(path))
		return set_error(error,
				 "it is a 32-bit program, and only 64-bit code can be patched");
	array_for_each(region, target->regions) {
		if (!strncmp(basename(region->path), "ld-", 3) ||
		    !strncmp(basename(region->path), "ld.", 3))
			return true;
	}
	return set_error(
		error,
		"it is linked statically, so nothing can be loaded into it; link it dynamically, or use a uprobe (perf probe -x)");
}

bool attach_survey(struct attachment *attachment, pid_t pid, struct error *error)
{
	struct loaded_files files = { 0 };
	struct target target;
	const bool fine = open_target(&target, pid, error) && is_dynamic_program(&target, error);

	if (fine)
		loaded_files_find(&files, &target, attachment->planner);
	free(files.all.items);
	target_close(&target);
	return fine;
}

/*
 * Checks that nothing else is using the process. To keep a second pmcyc away, /proc/PID is locked,
 * and stays locked for as long as this process or the collector lives. A forked child of a recorded
 * process has no such lock, so has_live_channel() is checked too.
 */
static bool is_free(const struct target *target, struct error *error)
{
	const pid_t tracer = (pid_t)status_number(target->pid, "TracerPid", 10);
	char path[32];
	int folder;

	snprintf(path, sizeof(path), "/proc/%d", target->pid);
	folder = open(path, O_RDONLY | O_CLOEXEC);
	if ((folder >= 0 && flock(folder, LOCK_EX | LOCK_NB)) || has_live_channel(target))
		return set_error(error, "another pmcyc is attached to it; end that one first");
	if (tracer)
		return set_error(error, "process %d is tracing it; detach that debugger first",
				 tracer);
	if (thread_state(target->pid) == 'T')
		return set_error(error, "it is stopped; let it go on with kill -CONT");
	array_for_each(region, target->regions) {
		if (strstr(region->path, "libpmcyc-record.so"))
			return set_error(
				error,
				"pmcyc record started it, so it has a recorder already; restart it without pmcyc record, and then attach");
	}
	return true;
}

static bool can_be_changed(const struct loaded_file *file, struct error *error)
{
	return !file->is_shared ||
	       set_error(
		       error,
		       "the code of %.300s is in a shared mapping, so it cannot be changed; use a uprobe",
		       file->planned->path);
}

static bool can_be_patched(const struct loaded_files *files, struct error *error)
{
	const struct match *refused = NULL;

	if (!files->calls.dlopen || !files->calls.errno_location)
		return set_error(
			error,
			"its C library is not glibc, or cannot be read; restart the program under pmcyc record");
	array_for_each(file, files->all) {
		array_for_each(match, file->planned->matches) {
			if (!match->refusal)
				return can_be_changed(file, error);
			refused = match;
		}
	}
	if (refused)
		return set_error(error,
				 "no function that matches can be patched; for example, %.300s: %s",
				 refused->name, refusal_text(refused->refusal));
	return set_error(error, "no function in the process matches");
}

struct filter_check {
	const struct target *target;
	bool uses_perf, passes;
	struct error *error;
};

static void *check_filters(void *data)
{
	struct filter_check *check = data;

	check->passes = seccomp_allows_recording(check->target, check->uses_perf, check->error);
	return NULL;
}

bool attach_is_allowed(struct attachment *attachment, pid_t pid, struct error *error)
{
	struct loaded_files files = { 0 };
	struct target target;
	struct filter_check check = { &target, attachment->uses_perf, false, error };

	if (open_target(&target, pid, error) && is_free(&target, error))
		run_as_tracer(check_filters, &check);
	if (check.passes)
		loaded_files_find(&files, &target, attachment->planner);
	check.passes = check.passes && can_be_patched(&files, error);
	free(files.all.items);
	target_close(&target);
	return check.passes;
}
