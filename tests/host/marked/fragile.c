// SPDX-License-Identifier: MIT
/* Programs that a careless recorder would change or kill. The first argument chooses one. */
#include <fcntl.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define UNRECORDED __attribute__((no_instrument_function))

#define THREAD_STACK (1 << 17)

/* The tests give the manual's list, as ALLOW(read) ALLOW(close) and so on. */
#ifndef ALLOWED
#define ALLOWED
#endif
#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),

static long works, handled;
static sigjmp_buf back;
static sem_t has_worked;

APART void work(void);

void work(void)
{
	__atomic_add_fetch(&works, 1, __ATOMIC_RELAXED);
}

UNRECORDED static void work_often(long count)
{
	while (count--)
		work();
}

UNRECORDED static void start(pthread_t *thread, void *(*run)(void *), void *stack)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	if (stack ? pthread_attr_setstack(&attributes, stack, THREAD_STACK) :
		    pthread_attr_setstacksize(&attributes, THREAD_STACK))
		abort();
	if (pthread_create(thread, &attributes, run, NULL))
		abort();
}

UNRECORDED static void handle_on_another_stack(int number, void (*handler)(int))
{
	static __thread char stack[1 << 15];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(number,
		  &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART },
		  NULL);
}

/* The nap sends each mark to the slow path, which needs more stack than the function does. */
APART static int descend(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile char room[200];

	room[0] = (char)depth;
	usleep(1);
	return depth < 1000000 ? descend(depth + 1) + room[0] : 0;
}

static void jump_back(int unused)
{
	(void)unused;
	__atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED);
	siglongjmp(back, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void *overflow(void *unused)
{
	handle_on_another_stack(SIGSEGV, jump_back);
	for (volatile int round = 0; round < 3; round++) {
		if (!sigsetjmp(back, 1))
			descend(0);
		work();
	}
	return unused;
}

static long wanted_signals;

/* With a system call in each mark, it can take the timer's whole period, so it must stop by itself. */
static void on_alarm(int unused)
{
	(void)unused;
	if (__atomic_add_fetch(&handled, 1, __ATOMIC_RELAXED) <= wanted_signals)
		work_often(70); /* more than a block holds */
}

static void *work_briefly(void *unused)
{
	work_often(300);
	return unused;
}

/* Signals come while threads start, while they change blocks, and while they end. */
UNRECORDED static void storm(long signals)
{
	const struct itimerval often = { { 0, 700 }, { 0, 700 } };
	pthread_t threads[3];
	sigset_t alarm;

	wanted_signals = signals;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART },
		  NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < signals) {
		pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
		for (int i = 0; i < 3; i++)
			start(&threads[i], work_briefly, NULL);
		pthread_sigmask(SIG_BLOCK, &alarm, NULL);
		for (int i = 0; i < 3; i++)
			pthread_join(threads[i], NULL);
	}
}

/* The handler jumps out of whatever it has interrupted, which is mostly a mark. */
UNRECORDED static void jumps_out_of_marks(void)
{
	const struct itimerval often = { { 0, 300 }, { 0, 300 } }, never = { 0 };

	signal(SIGALRM, jump_back);
	if (!sigsetjmp(back, 1))
		setitimer(ITIMER_REAL, &often, NULL);
	while (__atomic_load_n(&handled, __ATOMIC_RELAXED) < 200)
		work();
	signal(SIGALRM, SIG_IGN);
	setitimer(ITIMER_REAL, &never, NULL);
	work_briefly(NULL);
}

UNRECORDED static int raised_exceptions(void)
{
	int raised = 0;

	for (int i = 0; i < 100; i++) {
		usleep(600);
		feclearexcept(FE_ALL_EXCEPT);
		work();
		raised += fetestexcept(FE_ALL_EXCEPT) != 0;
	}
	return raised;
}

UNRECORDED static void sandboxed(long calls, int forks)
{
	struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
				       ALLOWED ALLOW(write) ALLOW(exit_group) ALLOW(clone)
					       ALLOW(wait4) ALLOW(set_robust_list) BPF_STMT(
						       BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };
	int status = 0;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ sizeof(rules) / sizeof(*rules), rules }))
		abort();
	work_often(calls);
	if (forks && !fork())
		work_often(calls);
	else if (forks && (wait(&status) < 0 || status))
		abort();
	exit(0);
}

static void *work_and_stay(void *unused)
{
	work();
	sem_post(&has_worked);
	while (!unused)
		pause();
	return unused;
}

/* Returns the number of its mappings. */
UNRECORDED static int crowd(long threads, long files)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int lines = 0;

	for (pthread_t thread; threads--; sem_wait(&has_worked))
		start(&thread, work_and_stay, NULL);
	while (files--) {
		if (open("/dev/null", O_RDONLY) < 0)
			abort();
	}
	for (int c; maps && (c = getc(maps)) != EOF;)
		lines += c == '\n';
	return lines;
}

/* The first mark, changes of block, and marks after a switch. */
UNRECORDED static void *use_the_stack(void *unused)
{
	for (int i = 0; i < 5; i++) {
		work_often(100);
		usleep(3000);
	}
	return unused;
}

/* Returns how many bytes of its stack a thread has touched. */
UNRECORDED static int stack_used(void)
{
	static char stack[THREAD_STACK] __attribute__((aligned(4096)));
	pthread_t thread;
	int untouched = 0;

	memset(stack, 0x55, sizeof(stack));
	start(&thread, use_the_stack, stack);
	pthread_join(thread, NULL);
	while (stack[untouched] == 0x55)
		untouched++;
	return THREAD_STACK - untouched;
}

UNRECORDED int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";
	const long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t thread;
	int answer = 0;

	if (!strcmp(what, "overflow")) {
		start(&thread, overflow, NULL);
		pthread_join(thread, NULL);
	}
	if (!strcmp(what, "storm"))
		storm(number);
	if (!strcmp(what, "jumps-out"))
		jumps_out_of_marks();
	if (!strcmp(what, "floating-point"))
		answer = raised_exceptions();
	if (!strcmp(what, "sandboxed"))
		sandboxed(number, argc > 3);
	if (!strcmp(what, "crowd"))
		answer = crowd(number, argc > 3 ? strtol(argv[3], NULL, 10) : 0);
	if (!strcmp(what, "stack"))
		answer = stack_used();
	printf("{\"work\": %ld, \"handled\": %ld, \"answer\": %d}\n", works, handled, answer);
	return 0;
}
