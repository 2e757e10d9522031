// SPDX-License-Identifier: MIT
/* A program that starts others, outlives its parent, or never rests. Its first argument chooses what. */
#include <dlfcn.h>
#include <pmcyc/trace.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define UNRECORDED __attribute__((no_instrument_function))

static volatile long sink;

APART static void *request(void *unused)
{
	sink++;
	return unused;
}

APART static void last_call(void)
{
	sink++;
}

APART static void slow_call(void)
{
	usleep(50000);
}

APART static void childs_work(void)
{
	usleep(200000);
}

APART static void forks(void)
{
	if (!fork()) {
		childs_work();
		_exit(0);
	}
}

UNRECORDED static void requests(long count)
{
	while (count--)
		request(NULL);
}

/* Says that it has come this far, and goes on until the test creates the file "go". */
UNRECORDED static void wait_for_the_test(long requests_meanwhile)
{
	FILE *file = fopen("ready.new", "w");

	fprintf(file, "%d\n", getpid());
	fclose(file);
	rename("ready.new", "ready");
	while (access("go", F_OK)) {
		requests(requests_meanwhile);
		usleep(requests_meanwhile ? 0 : 10000);
	}
}

UNRECORDED static void churn(const char *of, long count)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		char name[200];

		snprintf(name, sizeof(name), "%0190ld", i);
		if (!strcmp(of, "names")) {
			pmcyc_trace_begin(name);
			pmcyc_trace_end();
		} else if (!strcmp(of, "threads")) {
			pthread_create(&thread, NULL, request, NULL);
			pthread_join(thread, NULL);
		} else if (!fork()) {
			_exit(request(NULL) != NULL);
		} else {
			wait(NULL);
		}
	}
}

/* Past the C library, as Go's runtime does. */
UNRECORDED static void exec_unseen(char **command)
{
	long (*const own)(long, ...) = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");

	own(SYS_execve, command[0], command, (char *[]){ NULL });
}

/* Each way runs the command with an empty environment, or as another user. */
UNRECORDED static void start(const char *way, char **command)
{
	char *nothing[] = { NULL };

	if (!strcmp(way, "posix_spawn")) {
		posix_spawn(NULL, command[0], NULL, NULL, command, nothing);
	} else if (!strcmp(way, "system")) {
		sink = clearenv() + system(command[0]); /* NOLINT(cert-env33-c) */
	} else if (!fork()) {
		if (!strcmp(way, "execle"))
			execle(command[0], command[0], NULL, nothing);
		if (!strcmp(way, "execvpe"))
			execvpe(command[0], command, nothing);
		if (!strcmp(way, "syscall"))
			syscall(SYS_execve, command[0], command, nothing);
		if (!strcmp(way, "unseen"))
			exec_unseen(command);
		if (!strcmp(way, "nobody") && !setuid(65534))
			execv(command[0], command);
		_exit(0);
	}
	wait(NULL);
}

/* It forks with no mark after system(), and the child's first mark is in another thread. */
UNRECORDED static void forks_after_a_shell(void)
{
	pthread_t thread;

	sink = system("true"); /* NOLINT(cert-env33-c) */
	if (!fork()) {
		pthread_create(&thread, NULL, request, NULL);
		pthread_join(thread, NULL);
		requests(1000);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	request(NULL);
	if (!strcmp(what, "daemon") && daemon(1, 1))
		return 1;
	if (!strcmp(what, "quiet"))
		slow_call();
	if (!strcmp(what, "daemon") || !strcmp(what, "quiet") || !strcmp(what, "busy")) {
		wait_for_the_test(!strcmp(what, "busy") ? 1000 : 0);
		requests(number);
	}
	if (!strcmp(what, "churn"))
		churn(argv[3], number);
	if (!strcmp(what, "start"))
		start(argv[2], argv + 3);
	if (!strcmp(what, "namespace"))
		((void (*)(void))dlsym(dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW), "run"))();
	if (!strcmp(what, "after-shell"))
		forks_after_a_shell();
	if (!strcmp(what, "execs") && number) {
		sprintf(argv[2], "%ld", number - 1);
		execv(argv[0], argv);
	}
	if (!strcmp(what, "forks")) {
		forks();
		wait(NULL);
	}
	last_call();
	puts("done");
	return 0;
}
