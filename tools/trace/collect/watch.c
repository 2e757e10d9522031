// SPDX-License-Identifier: MIT
#include "watch.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/launch.h"
#include "lib/base/now.h"

#define LOOK_NS NS_PER_S

/*
 * The longest time that the dynamic loader may take between mapping a file and running the
 * recorder's code.
 */
#define LONGEST_LOAD_NS (20 * NS_PER_S)

#define MOST_KNOWN_FILES 100000
#define MOST_ENVIRONMENT_BYTES (4U << 20)

#define NEVER_ARRIVED \
	"the recorder never started in it: it ended too early, or could not load the recorder or attach its shared memory"

struct expected_program {
	pid_t pid;
	uint64_t ticks, since;
	char *path;
	const char *reason;
	/*
	 * Set if an obstacle to recording is known. The program then counts as unrecorded even if
	 * the recorder starts under the same PID, because the program may have executed another
	 * one.
	 */
	bool certain;
	bool has_ended;
};

struct watched_process {
	pid_t pid;
	uint64_t code_kib;
	uint64_t unrecorded_since; /* when it was first seen without the channel, or 0 */
};

struct unknown_file {
	char *path;
	uint64_t since;
};

void watch_start(struct watch *watch)
{
	descendants_find(0, NULL, &watch->strangers);
	watch->looked_at = now_ns();
}

static const char *obstacle_in(uint64_t detail)
{
	if (detail & EXEC_WITHOUT_PRELOAD)
		return "it was started with an environment whose LD_PRELOAD lacks the recorder";
	if (detail & EXEC_WITHOUT_CHANNEL)
		return "it was started with an environment that lacks this recording's " CHANNEL_VARIABLE;
	if (detail & EXEC_AS_OTHER_USER)
		return "it was started as another user, who may not write to this recording";
	return NULL;
}

static void expect(struct watch *watch, const struct message *message)
{
	const char *text = message->note.text;
	char found[PATH_MAX], resolved[PATH_MAX];
	const char *path = message->detail & EXEC_BY_SHELL			      ? NULL :
			   message->detail & EXEC_BY_PATH && launch_find(text, found) ? found :
											text;
	const char *reason = (path ? launch_obstacle(path) : NULL) ?: obstacle_in(message->detail);

	*APPEND(watch->expected) = (struct expected_program){
		.pid = path ? (pid_t)message->pid : 0,
		.ticks = message->note.head.ticks,
		.since = now_ns(),
		.path = copy_text(path && realpath(path, resolved) ? resolved : text),
		.reason = reason ?: NEVER_ARRIVED,
		.certain = reason,
	};
}

void watch_take(struct watch *watch, const struct message *message)
{
	const char *path = strchr(message->note.text, ' ');

	if (message->kind == MESSAGE_EXEC)
		expect(watch, message);
	if (message->kind == MESSAGE_IMAGE && !message->note.head.image.parent)
		watch->arrived[message->pid % WATCHED_PIDS] = message->note.head.ticks;
	if (message->kind == MESSAGE_MODULE && path && watch->known_files.count < MOST_KNOWN_FILES)
		map_set(&watch->known_files, checksum(path + 1, strlen(path + 1)), 0, 1);
	for (size_t i = watch->expected.count; message->kind == MESSAGE_EXEC_FAILED && i-- > 0;) {
		struct expected_program *program = &watch->expected.items[i];

		if (program->pid == (pid_t)message->pid && program->reason) {
			program->reason = NULL;
			break;
		}
	}
}

static bool is_known(const struct watch *watch, const char *path)
{
	return watch->known_files.count == MOST_KNOWN_FILES ||
	       map_get(&watch->known_files, checksum(path, strlen(path)), 0);
}

static void suspect(struct watch *watch, const char *path)
{
	array_for_each(file, watch->unknown) {
		if (!strcmp(file->path, path))
			return;
	}
	*APPEND(watch->unknown) = (struct unknown_file){ copy_text(path), now_ns() };
}

/*
 * Reads the process's mappings. Returns false only if they are readable and the channel is not
 * among them. With "files", it also notes each executable file that the recorder has not reported.
 */
static bool read_mappings(struct watch *watch, pid_t pid, bool files)
{
	FILE *maps = open_regular("/proc/%d/maps", pid);
	bool attached = false, any = false;
	char line[PATH_MAX + 128];

	while (maps && (files || !attached) && fgets(line, sizeof(line), maps)) {
		char *path = strchr(line, '/'), *rest;
		const uint64_t from = strtoull(line, &rest, 16), to = strtoull(rest + 1, &rest, 16);

		any = true;
		if (!path)
			continue;
		path[strcspn(path, "\n")] = '\0';
		attached |= !strncmp(path, "/SYSV00000000 ", 14) &&
			    to - from >= sizeof(struct channel) &&
			    to - from < sizeof(struct channel) + 65536;
		if (files && rest[3] == 'x' && !is_known(watch, path))
			suspect(watch, path);
	}
	if (maps)
		fclose(maps);
	return attached || !any;
}

static uint64_t obstacles_of(pid_t pid)
{
	char path[64];
	size_t size = 0;
	struct stat status;
	char *environment;
	uint64_t detail = EXEC_WITHOUT_PRELOAD | EXEC_WITHOUT_CHANNEL;

	snprintf(path, sizeof(path), "/proc/%d/environ", pid);
	environment = read_file(path, MOST_ENVIRONMENT_BYTES, &size);
	for (const char *at = environment; at && at < environment + size; at += strlen(at) + 1) {
		if (!strncmp(at, "LD_PRELOAD=", 11) && strstr(at, getenv("LD_PRELOAD") ?: ""))
			detail &= ~(uint64_t)EXEC_WITHOUT_PRELOAD;
		if (!strncmp(at, CHANNEL_VARIABLE "=", sizeof(CHANNEL_VARIABLE)))
			detail &= ~(uint64_t)EXEC_WITHOUT_CHANNEL;
	}
	detail = environment ? detail : 0;
	free(environment);
	return detail | (!stat(path, &status) && status.st_uid && status.st_uid != geteuid() ?
				 EXEC_AS_OTHER_USER :
				 0);
}

static void name_unrecorded(struct watch *watch, const struct watched_process *process)
{
	char link[64], path[PATH_MAX];
	const char *reason;

	snprintf(link, sizeof(link), "/proc/%d/exe", process->pid);
	if (!realpath(link, path))
		return;
	reason = launch_obstacle(path) ?: obstacle_in(obstacles_of(process->pid));
	if (reason || now_ns() > process->unrecorded_since + LONGEST_LOAD_NS)
		gaps_add(watch->gaps, GAP_PROCESS, reason ?: NEVER_ARRIVED, "%s", path);
}

/*
 * Scans the command's descendants. The mappings of a recorded process are read again only when the
 * size of its code has changed. The old and the new list of processes are both sorted by PID.
 */
static void look_at_processes(struct watch *watch, bool last)
{
	__typeof__(watch->processes) before = watch->processes;
	struct descendants others = { 0 };
	const struct descendants living = descendants_find(watch->root, &watch->strangers, &others);
	size_t old = 0;

	memset(&watch->processes, 0, sizeof(watch->processes));
	free(watch->inner_pids.slots);
	watch->inner_pids = (struct map){ 0 };
	array_for_each(each, living.all) {
		struct watched_process process = { each->pid, each->code_kib, 0 };
		const struct watched_process *known;

		while (old < before.count && before.items[old].pid < each->pid)
			old++;
		known = old < before.count && before.items[old].pid == each->pid ?
				&before.items[old] :
				NULL;
		if (!known || known->code_kib != each->code_kib || known->unrecorded_since) {
			if (!read_mappings(watch, each->pid, false))
				process.unrecorded_since =
					(known ? known->unrecorded_since : 0) ?: now_ns();
			else if (watch->found_unknown)
				read_mappings(watch, each->pid, true);
		}
		/*
		 * A process in the middle of an exec has no environment yet, so wait for a second
		 * scan before reporting it.
		 */
		if (process.unrecorded_since && (last || (known && known->unrecorded_since)))
			name_unrecorded(watch, &process);
		*APPEND(watch->processes) = process;
		map_set(&watch->inner_pids, (uint64_t)each->inner_pid, 0, 1);
	}
	free(before.items);
	free(living.all.items);
	free(watch->strangers.all.items);
	watch->strangers = others;
}

bool watch_look(struct watch *watch, bool last)
{
	const uint64_t now = now_ns();

	if (!last && now < watch->looked_at + LOOK_NS)
		return false;
	watch->looked_at = now;
	array_for_each(program, watch->expected) {
		/*
		 * A program in another PID namespace sends a PID that may not exist in ours, so it
		 * can seem to have ended at once. Give a new program time to load the recorder.
		 */
		if (last || now > program->since + LOOK_NS)
			program->has_ended =
				program->certain || (kill(program->pid, 0) && errno == ESRCH);
	}
	if (!last || watch->any_left)
		look_at_processes(watch, last);
	return !last;
}

static void judge_files(struct watch *watch, bool last)
{
	size_t kept = 0;

	array_for_each(file, watch->unknown) {
		const bool known = is_known(watch, file->path);

		if (!known && !last && now_ns() < file->since + LONGEST_LOAD_NS) {
			watch->unknown.items[kept++] = *file;
			continue;
		}
		if (!known)
			watch->found_unknown(watch->context, file->path);
		map_set(&watch->known_files, checksum(file->path, strlen(file->path)), 0, 1);
		free(file->path);
	}
	watch->unknown.count = kept;
}

void watch_judge(struct watch *watch, bool last)
{
	size_t kept = 0;

	array_for_each(program, watch->expected) {
		const bool is_missing =
			program->reason &&
			(program->certain ||
			 watch->arrived[(uint32_t)program->pid % WATCHED_PIDS] <= program->ticks);

		if (is_missing && program->has_ended)
			gaps_add(watch->gaps, GAP_PROCESS, program->reason, "%s", program->path);
		if (is_missing && !program->has_ended && !last)
			watch->expected.items[kept++] = *program;
		else
			free(program->path);
	}
	watch->expected.count = kept;
	judge_files(watch, last);
	if (!last)
		return;
	free(watch->expected.items);
	free(watch->processes.items);
	free(watch->strangers.all.items);
	free(watch->inner_pids.slots);
	free(watch->unknown.items);
	free(watch->known_files.slots);
}
