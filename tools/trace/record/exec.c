// SPDX-License-Identifier: MIT
/*
 * Wrappers for the functions that start another program. Each wrapper tells pmcyc record what is
 * about to run, so that pmcyc record can name the program if it never loads the recorder. No
 * wrapper changes the new program's environment.
 */
#include "next.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "objects.h"
#include "stream.h"

const char *recorder_path = "";

static bool contains(const char *text, const char *part)
{
	for (; text && *text; text++) {
		if (text_after(text, part))
			return true;
	}
	return false;
}

/* What would keep a program with this environment from being recorded, as an enum exec_detail. */
static uint64_t obstacles_in(char *const *environment)
{
	const char *named = variable_in(environment, CHANNEL_VARIABLE "=");
	const uint32_t user = (uint32_t)call_libc((void *)geteuid, 0, 0, 0);

	return (contains(variable_in(environment, "LD_PRELOAD="), base_name(recorder_path)) ?
			0 :
			EXEC_WITHOUT_PRELOAD) |
	       (named && text_equals(named, channel_name) ? 0 : EXEC_WITHOUT_CHANNEL) |
	       (user && user != channel->user ? EXEC_AS_OTHER_USER : 0);
}

static uint64_t ticks_now(void)
{
	return process ? pmcyc_tap_ticks_(&shared_taps.plan) : 0;
}

/*
 * Tells pmcyc record that process "pid" starts the program at "path", at some time after "ticks". A
 * pid of 0 means the calling process. A null path reports that the exec has failed.
 */
static void announce(pid_t pid, uint64_t ticks, const char *path, char *const *environment,
		     uint64_t detail)
{
	struct message *message;

	if (!process)
		return;
	if (path && contains(path, "/"))
		detail &= ~(uint64_t)EXEC_BY_PATH;
	message = message_take(path ? MESSAGE_EXEC : MESSAGE_EXEC_FAILED, 0,
			       path ? detail | obstacles_in(environment) : 0);
	if (!message)
		return;
	message->pid = (uint32_t)(pid ?: system_call(SYS_getpid, 0, 0, 0, 0, 0, 0));
	message->note.head.ticks = ticks;
	if (path && detail & (EXEC_BY_PATH | EXEC_BY_SHELL))
		text_copy(message->note.text, message->note.text + NAME_MAX_BYTES, path);
	else if (path)
		message_add_path(message, message->note.text, path);
	message_send(message);
}

/* An exec returns only if it has failed. */
static int failed(long result)
{
	announce(0, 0, NULL, NULL, 0);
	return (int)result;
}

EXPORTED int execv(const char *path, char *const arguments[])
{
	announce(0, ticks_now(), path, environ, 0);
	return failed(NEXT(NEXT_EXECV, execv)(path, arguments));
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
	announce(0, ticks_now(), path, environment, 0);
	return failed(NEXT(NEXT_EXECVE, execve)(path, arguments, environment));
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
	announce(0, ticks_now(), file, environ, EXEC_BY_PATH);
	return failed(NEXT(NEXT_EXECVP, execvp)(file, arguments));
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	announce(0, ticks_now(), file, environment, EXEC_BY_PATH);
	return failed(NEXT(NEXT_EXECVPE, execvpe)(file, arguments, environment));
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
	announce(0, ticks_now(), arguments[0] ?: "", environment, EXEC_BY_PATH);
	return failed(NEXT(NEXT_FEXECVE, fexecve)(fd, arguments, environment));
}

/* Implements execl(), execle() and execlp() by calling the matching execv*() wrapper. */
static int exec_list(enum next which, const char *path, const char *first, va_list rest)
{
	size_t count = 1;
	va_list again;

	va_copy(again, rest);
	for (const char *word = first; word; word = va_arg(again, const char *))
		count++;
	va_end(again);

	char *arguments[count];

	for (size_t i = 0; i < count; i++)
		arguments[i] = i ? va_arg(rest, char *) : (char *)first;
	if (which == NEXT_EXECVE)
		return execve(path, arguments, va_arg(rest, char **));
	return which == NEXT_EXECV ? execv(path, arguments) : execvp(path, arguments);
}

#define WRAP_LIST(name, which)                                      \
	EXPORTED int name(const char *path, const char *first, ...) \
	{                                                           \
		va_list rest;                                       \
		int result;                                         \
                                                                    \
		va_start(rest, first);                              \
		result = exec_list(which, path, first, rest);       \
		va_end(rest);                                       \
		return result;                                      \
	}

WRAP_LIST(execl, NEXT_EXECV)
WRAP_LIST(execle, NEXT_EXECVE)
WRAP_LIST(execlp, NEXT_EXECVP)

#define WRAP_SPAWN(name, which, detail)                                                          \
	EXPORTED int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *files, \
			  const posix_spawnattr_t *attributes, char *const arguments[],          \
			  char *const environment[])                                             \
	{                                                                                        \
		const uint64_t ticks = ticks_now();                                              \
		pid_t own = 0, *child = pid ?: &own;                                             \
		int err;                                                                         \
                                                                                                 \
		stream_lend();                                                                   \
		err = NEXT(which, name)(child, path, files, attributes, arguments, environment); \
		if (!err)                                                                        \
			announce(*child, ticks, path, environment, detail);                      \
		return err;                                                                      \
	}

WRAP_SPAWN(posix_spawn, NEXT_POSIX_SPAWN, 0)
WRAP_SPAWN(posix_spawnp, NEXT_POSIX_SPAWNP, EXEC_BY_PATH)

/*
 * A shell that is recorded announces the programs that it runs. So the command is announced here
 * only if the shell will not be recorded.
 */
static void announce_shell(const char *command)
{
	if (process && command && obstacles_in(environ))
		announce(0, ticks_now(), command, environ, EXEC_BY_SHELL);
	stream_lend();
}

EXPORTED int system(const char *command)
{
	announce_shell(command);
	return NEXT(NEXT_SYSTEM, system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	announce_shell(command);
	return NEXT(NEXT_POPEN, popen)(command, mode);
}

#if PMCYC_HAVE_COUNTER || (defined(__x86_64__) && defined(__LP64__))

EXPORTED long on_syscall(long number, long a, long b, long c, long d, long e,
			 long f) __asm__("syscall");
EXPORTED int on_execveat(int folder, const char *path, char *const *arguments,
			 char *const *environment, int flags) __asm__("execveat");

/*
 * Calls the real syscall(). This must work even before dlsym() has found that function, because
 * dlsym() may allocate memory, and the allocator may call syscall().
 */
static long pass_on(long number, long a, long b, long c, long d, long e, long f)
{
	long result;

	if (next_functions[NEXT_SYSCALL])
		return NEXT(NEXT_SYSCALL, on_syscall)(number, a, b, c, d, e, f);
	result = system_call(number, a, b, c, d, e, f);
	if (result < 0 && result > -4096)
		errno = (int)-result;
	return result < 0 && result > -4096 ? -1 : result;
}

int on_execveat(int folder, const char *path, char *const *arguments, char *const *environment,
		int flags)
{
	announce(0, ticks_now(), *path || !arguments ? path : arguments[0] ?: "", environment, 0);
	return failed(pass_on(SYS_execveat, folder, (long)path, (long)arguments, (long)environment,
			      flags, 0));
}

long on_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_execveat && b)
		return on_execveat((int)a, pointer_to(b), pointer_to(c), pointer_to(d), (int)e);
	if (number != SYS_execve)
		return pass_on(number, a, b, c, d, e, f);
	announce(0, ticks_now(), pointer_to(a), pointer_to(c), 0);
	return failed(pass_on(number, a, b, c, 0, 0, 0));
}

#endif
