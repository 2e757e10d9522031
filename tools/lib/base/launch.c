// SPDX-License-Identifier: MIT
#include "launch.h"

#include <elf.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "file.h"
#include "now.h"

/* Beside this program, as it is built, or where make install puts it. */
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

/* LD_PRELOAD cannot hold a blank or a colon, so such a path goes through a descriptor of ours. */
static bool name_library(const struct preload *library, char path[PATH_MAX], struct error *error)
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
	if (!name_library(library, path, error))
		return false;
	/* Last, because a sanitizer's library insists on being first. gcc's may be told not to. */
	return (append_to("LD_PRELOAD", path) &&
		append_to("ASAN_OPTIONS", "verify_asan_link_order=0")) ||
	       set_error(error, "out of memory");
}

bool launch_find(const char *command, char path[PATH_MAX])
{
	const char *folders = strchr(command, '/') ? "" : getenv("PATH") ?: "";
	struct stat status;

	do {
		const int length = (int)strcspn(folders, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", command);
		if (!stat(path, &status) && S_ISREG(status.st_mode))
			return true;
		folders += length;
	} while (*folders++);
	return false;
}

/* The loader prints "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)". It runs none of the program. */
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

pid_t launch(char *const *command)
{
	const sigset_t signals = awaited_signals();
	posix_spawnattr_t attributes;
	sigset_t before;
	pid_t child = 0;
	int err;

	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &before);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &before);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
	posix_spawnattr_destroy(&attributes);
	return err ? -err : child;
}

int launch_wait(pid_t child, uint64_t until_ns)
{
	const sigset_t signals = awaited_signals();
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		const uint64_t now = now_ns(), left = until_ns - now;
		const struct timespec wait = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };
		siginfo_t info;
		int number;

		if (now >= until_ns)
			return -1;
		number = sigtimedwait(&signals, &info, until_ns == UINT64_MAX ? NULL : &wait);
		/* The terminal sends its own to both of us. */
		if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
			kill(child, number);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
