// SPDX-License-Identifier: MIT
/* A program to record. Its first argument chooses what it does. */
#include <dlfcn.h>
#include <pmcyc/trace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink, handled;
static sigjmp_buf back;

static void leaf(void)
{
	sink++;
}

static void leaves(long count)
{
	while (count--)
		leaf();
}

static int fib(int n) /* NOLINT(misc-no-recursion) */
{
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void descend(long depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		descend(depth - 1);
}

static void *worker(void *name)
{
	pthread_setname_np(pthread_self(), name);
	leaves(3000);
	return NULL;
}

static void threads(void)
{
	pthread_t both[2];

	pthread_create(&both[0], NULL, worker, "one");
	pthread_create(&both[1], NULL, worker, "two");
	pthread_join(both[0], NULL);
	pthread_join(both[1], NULL);
}

static void forks(char *self)
{
	fib(22);
	if (!fork()) {
		leaves(20);
		execl(self, self, "leaves", "300", NULL);
	}
	wait(NULL);
	fib(22);
	leaves(1);
}

static void on_alarm(int unused)
{
	(void)unused;
	handled++;
}

static void signals(void)
{
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };
	long calls = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &often, NULL);
	for (; handled < 100; calls++)
		leaf();
	signal(SIGALRM, SIG_IGN);
	printf("{\"leaf\": %ld, \"on_alarm\": %ld}\n", calls, handled);
}

static void jump_out(int unused)
{
	(void)unused;
	siglongjmp(back, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void doomed(int by_signal)
{
	if (by_signal)
		raise(SIGUSR1);
	jump_out(0);
}

static void roomy(void)
{
	volatile char room[4096];

	room[0] = 0;
	sink += room[0];
}

static void jumps(void)
{
	static char other_stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_out, .sa_flags = SA_ONSTACK },
		  NULL);
	for (volatile int i = 0; i < 4; i++) {
		if (!sigsetjmp(back, 1))
			doomed(i % 2);
		roomy();
	}
}

static void open_region(const char *name)
{
	pmcyc_trace_begin(name);
}

static void regions(char **names)
{
	PMCYC_TRACE_SCOPE("outer");

	for (; *names; names++) {
		char *copy = strdup(*names);

		open_region(copy);
		free(copy);
		leaves(200);
		pmcyc_trace_end();
	}
}

/* Each library takes the place of the one before. */
static void plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);

		((void (*)(void))dlsym(library, "run"))();
		dlclose(library);
	}
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(what, "leaves") || !strcmp(what, "die"))
		leaves(number);
	if (!strcmp(what, "die"))
		kill(argc > 3 ? 0 : getpid(), SIGKILL);
	if (!strcmp(what, "fib"))
		fib((int)number);
	if (!strcmp(what, "deep"))
		descend(number);
	if (!strcmp(what, "threads"))
		threads();
	if (!strcmp(what, "forks"))
		forks(argv[0]);
	if (!strcmp(what, "signals"))
		signals();
	if (!strcmp(what, "jumps"))
		jumps();
	if (!strcmp(what, "regions"))
		regions(argv + 2);
	if (!strcmp(what, "plugins"))
		plugins(argv + 2);
	if (!strcmp(what, "closes")) {
		closefrom(3);
		leaves(number);
	}
	return 0;
}
