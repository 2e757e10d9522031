// SPDX-License-Identifier: MIT
/* A program that does what is hard for a recorder. Its first argument chooses what. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define UNRECORDED __attribute__((no_instrument_function))

static volatile long sink;
static jmp_buf back;

APART static void leaf(void)
{
	sink = 1;
}

APART static void fail(void)
{
	longjmp(back, 1);
}

__attribute__((always_inline)) static inline void parse(void)
{
	fail();
}

APART static void jumps(void)
{
	for (volatile int i = 0; i < 5; i++) {
		if (!setjmp(back))
			parse();
		leaf();
	}
}

APART static void child_exec(void)
{
	execl("/bin/sh", "sh", "-c", "exit 3", (char *)NULL);
	_exit(127);
}

APART static void vforks(void)
{
	for (volatile int i = 0; i < 3; i++) {
		int status = 0;

		if (!vfork()) /* NOLINT */
			child_exec(); /* NOLINT */
		if (wait(&status) < 0 || WEXITSTATUS(status) != 3)
			abort();
		leaf();
	}
}

#ifdef WITH_IFUNC
static void (*pick(void))(void)
{
	return leaf;
}

void picked(void) __attribute__((ifunc("pick")));
#else
#define picked leaf
#endif

static void on_signal(int unused)
{
	(void)unused;
	for (int i = 0; i < 20000; i++)
		leaf();
}

/* The thread's first mark, and every change of chunk, are on a stack of 8 KiB with nothing below it. */
UNRECORDED static void *on_a_small_stack(void *unused)
{
	char *pages = mmap(NULL, 2 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages + (1 << 16), 1 << 16, PROT_READ | PROT_WRITE);
	if (sigaltstack(&(stack_t){ .ss_sp = pages + (1 << 16), .ss_size = 8192 }, NULL))
		abort();
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	return unused;
}

static void *brief(void *unused)
{
	leaf();
	return unused;
}

APART static void threads(void *(*run)(void *), long count)
{
	for (pthread_t thread; count--;) {
		if (pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL))
			abort();
	}
}

APART static void leaves(long count)
{
	while (count--)
		leaf();
}

APART static void nap(void)
{
	usleep(200000);
}

/* The 777th call is the slow one. */
APART static void handle(long number)
{
	leaves(3);
	if (number == 777)
		nap();
}

APART static void serve(long count)
{
	for (long i = 1; i <= count; i++)
		handle(i);
}

APART static void last_words(void)
{
	leaf();
}

static void *serve_many(void *unused)
{
	leaves(300000);
	return unused;
}

/* Five functions that call each other at random, some for less than a mark costs. */
static void wander(int depth);

/* NOLINTBEGIN(misc-no-recursion) */
#define WANDERER(name)                    \
	APART static void name(int depth) \
	{                                 \
		wander(depth - 1);        \
	}                                 \
	struct name

WANDERER(north);
WANDERER(east);
WANDERER(south);
WANDERER(west);
WANDERER(up);
/* NOLINTEND(misc-no-recursion) */

UNRECORDED static void wander(int depth) /* NOLINT(misc-no-recursion) */
{
	static void (*const ways[])(int) = { north, east, south, west, up };

	for (long turns = random() % 4; depth && turns; turns--)
		ways[random() % 5](depth);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t other;

	if (!strcmp(what, "jumps"))
		jumps();
	if (!strcmp(what, "vforks"))
		vforks();
	if (!strcmp(what, "ifunc"))
		picked();
	if (!strcmp(what, "small-stack"))
		threads(on_a_small_stack, 1);
	if (!strcmp(what, "threads"))
		threads(brief, number);
	if (!strcmp(what, "serve")) {
		serve(number);
		last_words();
	}
	if (!strcmp(what, "busy") && !pthread_create(&other, NULL, serve_many, NULL)) {
		serve_many(NULL);
		pthread_join(other, NULL);
	}
	if (!strcmp(what, "deepbind"))
		((void (*)(void))dlsym(dlopen(argv[2], RTLD_NOW | RTLD_DEEPBIND), "run"))();
	if (!strcmp(what, "truncate")) {
		leaves(10);
		if (truncate(argv[2], 0))
			abort();
		leaves(50000);
	}
	for (int i = 0; !strcmp(what, "wander") && i < 30; i++) {
		srandom((unsigned int)(100 * number + i));
		wander(7);
	}
	puts("done");
	return 0;
}
