// SPDX-License-Identifier: MIT
#include "launch.h"

#include <elf.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "file.h"
#include "now.h"

/*
 * Looks for the library beside this program, where the build puts it, and then in the folder where
 * make install puts it.
 */
static bool find_library(const char *name, char path[PATH_MAX])
{
	static const char *const places[] = { ".", "../lib/pmcyc" };
	char self[PATH_MAX], guess[2 * PATH_MAX];
	const char *folder = realpath("/proc/self/exe", self) ? dirname(self) : ".";

	for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
		snprintf(guess, sizeof(guess), "%s/%s/%s", folder, places[i], name);
		if (realpath(guess, path))
			return true;
	}
	return false;
}

/*
 * A path in LD_PRELOAD cannot contain a space or a colon. If the library's path has one, we keep
 * the file open and name it as /proc/PID/fd/N instead.
 */
bool launch_name_library(const struct preload *library, char path[PATH_MAX], struct error *error)
{
	FILE *file = NULL;

	if (find_library(library->name, path)) {
		if (!strpbrk(path, " :"))
			return true;
		file = open_regular("%s", path);
	} else if (library->start) {
		file = fdopen(memfd_create(library->name, MFD_CLOEXEC), "w");
		if (file &&
		    (!fwrite(library->start, (size_t)(library->end - library->start), 1, file) ||
		     fflush(file)))
			return set_error(error, "cannot unpack %s: %s", library->name,
					 strerror(errno));
	}
	if (!file)
		return set_error(error,
				 "cannot find %s beside pmcyc or in ../lib/pmcyc; run make install",
				 library->name);
	snprintf(path, PATH_MAX, "/proc/%d/fd/%d", (int)getpid(), fileno(file));
	return true;
}

static bool append_to(const char *variable, const char *word)
{
	const char *others = getenv(variable) ?: "";
	char *all;
	bool good;

	if (asprintf(&all, "%s%s%s", others, *others ? ":" : "", word) < 0)
		return false;
	good = !setenv(variable, all, 1);
	free(all);
	return good;
}

bool launch_preload(const struct preload *library, char path[PATH_MAX], struct error *error)
{
	if (!launch_name_library(library, path, error))
		return false;
	/*
	 * Our library goes last in LD_PRELOAD, because a sanitizer's library insists on being
	 * loaded first. ASAN_OPTIONS turns that check off for gcc's AddressSanitizer.
	 */
	return (append_to("LD_PRELOAD", path) &&
		append_to("ASAN_OPTIONS", "verify_asan_link_order=0")) ||
	       set_error(error, "out of memory");
}

bool launch_find(const char *command, char path[PATH_MAX])
{
	const bool is_path = strchr(command, '/');
	/* This search is that of posix_spawnp(), which passes over a file that it may not execute. */
	const char *folders = is_path ? "" : getenv("PATH") ?: "/bin:/usr/bin";
	struct stat status;

	do {
		const int length = (int)strcspn(folders, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", command);
		if (!stat(path, &status) && S_ISREG(status.st_mode) &&
		    (is_path || !access(path, X_OK)))
			return true;
		folders += length;
	} while (*folders++);
	return false;
}

/*
 * With --list, the loader prints "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)" for each library. It
 * runs none of the program's code.
 */
void launch_list_libraries(const char *loader, const char *program, void (*found)(const char *path))
{
	char *const command[] = { (char *)loader, "--list", realpath(program, NULL), NULL };
	FILE *output = fdopen(memfd_create("libraries", MFD_CLOEXEC), "w+");
	posix_spawn_file_actions_t actions;
	char line[2 * PATH_MAX];
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	if (output && !posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) &&
	    !posix_spawn(&child, loader, &actions, NULL, command, environ)) {
		waitpid(child, NULL, 0);
		rewind(output);
		while (fgets(line, sizeof(line), output)) {
			char *arrow = strstr(line, " => "), *end = strstr(line, " (0x");

			if (end) {
				*end = 0;
				found(arrow ? arrow + strlen(" => ") : line + strspn(line, "\t"));
			}
		}
	}
	posix_spawn_file_actions_destroy(&actions);
	if (output)
		fclose(output);
	free(command[2]);
}

int launch_word_size(const char *command)
{
	unsigned char start[EI_NIDENT] = { 0 };
	char path[PATH_MAX];
	FILE *file = launch_find(command, path) ? open_regular("%s", path) : NULL;

	if (file && fread(start, sizeof(start), 1, file) != 1)
		start[0] = 0;
	if (file)
		fclose(file);
	return !memcmp(start, ELFMAG, SELFMAG) && start[EI_CLASS] != sizeof(void *) / 4 ?
		       32 * start[EI_CLASS] :
		       0;
}

/*
 * A static program is an ELF file that names no interpreter. The dynamic loader (ld-*) names none
 * either, but it does load libraries, so it does not count as static.
 */
static bool is_static(const char *path)
{
	FILE *file = open_regular("%s", path);
	ElfW(Ehdr) head;
	ElfW(Phdr) segment;
	bool found = file && fread(&head, sizeof(head), 1, file) == 1 &&
		     !memcmp(head.e_ident, ELFMAG, SELFMAG) &&
		     !fseek(file, (long)head.e_phoff, SEEK_SET);

	for (size_t i = 0; found && i < head.e_phnum; i++)
		found = fread(&segment, sizeof(segment), 1, file) == 1 &&
			segment.p_type != PT_INTERP;
	if (file)
		fclose(file);
	return found && strncmp(strrchr(path, '/') + 1, "ld-", 3) != 0;
}

const char *launch_obstacle(const char *path)
{
	char line[PATH_MAX], program[PATH_MAX];
	struct stat status;

	/* For a script, examine the interpreter that its first line names. */
	if (!read_line(line, sizeof(line), "%s", path) && !strncmp(line, "#!", 2)) {
		char *interpreter = line + 2 + strspn(line + 2, " \t");

		path = strsep(&interpreter, " \t");
	}
	if (!realpath(path, program) || stat(program, &status))
		return NULL;
	if (launch_word_size(program))
		return sizeof(void *) == 8 ?
			       "it is a 32-bit program, and pmcyc is built for 64 bits" :
			       "it is a 64-bit program, and pmcyc is built for 32 bits";
	if (is_static(program))
		return "it is linked statically, so no library can be loaded into it";
	if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	    (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	    (getuid() && getxattr(program, "security.capability", NULL, 0) > 0))
		return "it is setuid or setgid, or has capabilities, so the loader ignores LD_PRELOAD";
	return NULL;
}

static sigset_t awaited_signals(void)
{
	static const int numbers[] = {
		SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
	};
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
		sigaddset(&signals, numbers[i]);
	return signals;
}

void launch_hold_signals(void)
{
	const sigset_t signals = awaited_signals();

	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
}

pid_t launch(char *const *command)
{
	posix_spawnattr_t attributes;
	sigset_t before;
	pid_t child = 0;
	int err;

	sigprocmask(SIG_BLOCK, NULL, &before);
	launch_hold_signals();
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &before);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);
	return err ? -err : child;
}

/*
 * Waits for a signal until "until_ns", and forwards it to the command. Returns the signal's number,
 * or 0 if none arrived in time.
 */
static int pass_on_a_signal(pid_t command, uint64_t until_ns)
{
	const sigset_t signals = awaited_signals();
	const uint64_t now = now_ns(), left = until_ns > now ? until_ns - now : 0;
	const struct timespec wait = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };
	siginfo_t info;
	const int number = sigtimedwait(&signals, &info, until_ns == UINT64_MAX ? NULL : &wait);

	/* A signal from the terminal reaches the command directly, so do not send it twice. */
	if (command && number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
		kill(command, number);
	return number > 0 ? number : 0;
}

int launch_exit_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int launch_wait(pid_t child, uint64_t until_ns)
{
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		if (now_ns() >= until_ns)
			return -1;
		pass_on_a_signal(child, until_ns);
	}
	return launch_exit_status(status);
}

struct launch_event launch_next_event(pid_t command, uint64_t until_ns)
{
	struct launch_event event = { 0 };
	siginfo_t info = { 0 };
	int number;

	waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
	if (info.si_pid) {
		read_line(event.name, sizeof(event.name), "/proc/%d/comm", info.si_pid);
		event.ended = waitpid(info.si_pid, &event.status, 0);
		info.si_pid = 0;
		waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
		event.more_have_ended = info.si_pid;
	}
	/*
	 * If a signal has ended a child, the same signal may be pending for us too. So check for
	 * signals in that case as well, but without waiting.
	 */
	number = pass_on_a_signal(event.ended == command ? 0 : command, event.ended ? 0 : until_ns);
	event.asked_to_stop = number && number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2;
	return event;
}
