// SPDX-License-Identifier: MIT
/* Work that is delayed in a known way, and work with a known number of events. */
#include <linux/perf_event.h>
#include <pmcyc/poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "support.h"

#define KEPT __attribute__((noinline))
#define WORK_ROUNDS 1000000 /* two million instructions */
#define PAGES 50

static int to_rivals[2][2], ticker;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void hog_for(uint64_t ns)
{
	for (const uint64_t start = now_ns(); now_ns() - start < ns;)
		spin(100);
}

/* Each byte in its pipe makes it take the CPU for that many milliseconds. */
static void start_rival(int index, const char *name)
{
	char ms;

	require(pipe(to_rivals[index]) == 0);
	if (fork())
		return;
	close(to_rivals[index][1]);
	close(to_rivals[0][1]);
	prctl(PR_SET_NAME, name);
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 }));
	while (read(to_rivals[index][0], &ms, 1) == 1) {
		/* The first rival wakes the second, so that both run during one wait. */
		if (!index)
			require(write(to_rivals[1][1], "\4", 1) == 1);
		hog_for((uint64_t)ms * 1000000);
	}
	_exit(0);
}

/* While it is enabled, its timer interrupts the thread every 20 us. */
static void open_ticker(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = 20000,
					.disabled = 1 };

	ticker = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	require(ticker >= 0);
}

static void prepare(void)
{
	start_rival(1, "second-rival");
	start_rival(0, "first-rival");
	open_ticker();
	usleep(10000);
	keep_the_cpu();
}

KEPT void works(void)
{
	spin(WORK_ROUNDS);
}

KEPT void sleeps(void)
{
	spin(WORK_ROUNDS);
	usleep(10000);
}

KEPT void waits(void)
{
	require(write(to_rivals[0][1], "\10", 1) == 1);
	spin(WORK_ROUNDS);
}

KEPT void ticks(void)
{
	spin(WORK_ROUNDS);
	__asm__ volatile("");
}

/* All of these timers expire in one interrupt. */
static void arm_many_timers(void)
{
	const uint64_t due = now_ns() + 10000000;
	const struct itimerspec once = { .it_value = { (time_t)(due / 1000000000),
						       (long)(due % 1000000000) } };

	for (int i = 0; i < 900; i++)
		require(timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), TFD_TIMER_ABSTIME,
					&once, NULL) == 0);
	while (now_ns() < due - 1000000)
		spin(100);
}

KEPT void is_interrupted(void)
{
	spin(WORK_ROUNDS);
	__asm__ volatile("nop");
}

/* The model's firmware takes its time at a barrier. */
KEPT void pauses(void)
{
	for (int i = 0; i < 1000; i++) {
		spin(10000);
		__asm__ volatile("isb");
	}
}

KEPT void request(void (*handler)(void))
{
	handler();
	__asm__ volatile("");
}

static void run_each(void (*before)(void))
{
	static void (*const handlers[])(void) = { works, sleeps, waits, ticks };

	for (size_t i = 0; i < sizeof(handlers) / sizeof(*handlers); i++) {
		if (handlers[i] == ticks)
			require(ioctl(ticker, PERF_EVENT_IOC_ENABLE, 0) == 0);
		before();
		request(handlers[i]);
	}
	before();
	require(ioctl(ticker, PERF_EVENT_IOC_DISABLE, 0) == 0);
}

static void nothing(void)
{
}

static void calls(char **args)
{
	(void)args;
	prepare();
	run_each(nothing);
	arm_many_timers();
	request(is_interrupted);
}

static void firmware(char **args)
{
	(void)args;
	keep_the_cpu();
	let_the_core_speed_up();
	for (int i = 0; i < 3; i++)
		request(pauses);
}

/* beside [UID]: the call waits for whichever task has been started beside this program. */
static void beside(char **args)
{
	require(!args[0] || !setuid((uid_t)number(args[0])));
	for (int i = 0; i < 20; i++)
		request(works);
}

KEPT void reads_zeros(void)
{
	static char zeros[4 << 20];
	const int fd = open("/dev/zero", O_RDONLY);

	require(read(fd, zeros, sizeof(zeros)) == sizeof(zeros));
	close(fd);
}

/* The child's time-outs make the tick raise the TIMER softirq, while the parent is in the kernel. */
static void system_calls(char **args)
{
	int sockets[2];
	char byte;

	(void)args;
	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) &&
		!setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 1000 },
			    sizeof(struct timeval)));
	if (!fork()) {
		close(sockets[1]);
		while (recv(sockets[0], &byte, 1, 0) < 0)
			;
		_exit(0);
	}
	for (int i = 0; i < 100; i++)
		request(reads_zeros);
}

static struct pmcyc_poll_queue queue;

/* Each gap's packets say which one it is. */
static void poll_once(void)
{
	static uint64_t packets;

	pmcyc_poll_received(&queue, ++packets);
}

static void print_gaps(const struct pmcyc_poll_loop *loop)
{
	const struct pmcyc_poll_loop_summary s = pmcyc_poll_loop_summarise(loop);

	for (const struct pmcyc_poll_gap *gap = s.gaps; gap < s.gaps + s.gap_count; gap++)
		printf("{\"packets\": %.0f, \"ns\": %.0f, \"cause\": \"%s\", \"name\": \"%s\", \"share\": %f}\n",
		       (double)gap->packets, (double)gap->ns, pmcyc_poll_gap_cause(gap), gap->name,
		       gap->share);
}

/* gaps [short]: with "short", the loop's own gaps are far shorter than anything that disturbs it. */
static void gaps(char **args)
{
	static struct pmcyc_poll_loop loop;
	struct pmcyc_clock c;

	prepare();
	if (args[0] && getenv("RAMP_MS"))
		let_the_core_speed_up();
	require(pmcyc_open(&c, 0) == 0);
	pmcyc_poll_loop_init(&loop, &c);
	pmcyc_poll_queue_init(&queue, &loop, 0);
	if (!args[0])
		run_each(poll_once);
	for (int i = 0; args[0] && i < 300000; i++) {
		spin(100);
		pmcyc_poll_received(&queue, 0);
	}
	print_gaps(&loop);
}

/* bursts MS: takes the CPU for 2 ms at a time, this far apart. */
static void bursts(char **args)
{
	const volatile char *stop = stop_flag();

	prctl(PR_SET_NAME, "burster");
	keep_the_cpu();
	ready();
	while (!*stop) {
		usleep((useconds_t)number(args[0]) * 1000);
		hog_for(2000000);
	}
}

/* Leaves no time on its CPU for an ordinary thread. */
static void hog(char **args)
{
	const volatile char *stop = stop_flag();

	(void)args;
	ready();
	keep_the_cpu();
	while (!*stop)
		spin(100);
}

/* With its return, it has 1,001 instructions. */
KEPT void thousand_nops(void)
{
	__asm__ volatile(".rept 1000\nnop\n.endr");
}

KEPT void touch_pages(char *memory, size_t count)
{
	for (size_t i = 0; i < count; i++)
		((volatile char *)memory)[i * 4096] = 1;
}

/* Its last call touches five times as many pages. */
static void *count_events(void *rounds)
{
	for (long round = (long)rounds; round > 0; round--) {
		const size_t pages = round == 1 ? 5 * PAGES : PAGES;
		char *memory = mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		require(memory != MAP_FAILED);
		touch_pages(memory, pages);
		munmap(memory, pages * 4096);
		for (int i = 0; i < 10; i++)
			thousand_nops();
		usleep(100);
	}
	return NULL;
}

/* events [THREADS]: 20 rounds in each thread. With threads, a forked child makes 20 more. */
static void events(char **args)
{
	static pthread_t threads[1000];
	const long count = args[0] ? number(args[0]) : 0;
	int status;

	for (long i = 0; i < count; i++)
		require(pthread_create(&threads[i], NULL, count_events, (void *)20) == 0);
	count_events((void *)20);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	if (count && !fork()) {
		count_events((void *)20);
		exit(0);
	}
	require(!count || (wait(&status) > 0 && !status));
}

/* Stops the child at each system call, as strace does, from its first SIGSTOP to its second. */
static void trace_between_stops(pid_t child)
{
	int status, stops = 0;

	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		stops += WSTOPSIG(status) == SIGSTOP;
		require(!ptrace(stops < 2 ? PTRACE_SYSCALL : PTRACE_DETACH, child, NULL, NULL));
	}
	require(stops == 2 && !status);
}

/* A child makes one call of request() under a tracer, and then 20 rounds on its own. */
static void events_after_a_tracer(char **args)
{
	const pid_t child = fork();

	(void)args;
	if (child) {
		trace_between_stops(child);
		return;
	}
	request(nothing);
	require(!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP));
	request(nothing);
	require(!raise(SIGSTOP));
	count_events((void *)20);
}

static void serve(char **args)
{
	const volatile char *stop = stop_flag();

	(void)args;
	ready();
	while (!*stop)
		count_events((void *)2);
}

static volatile sig_atomic_t forks, is_child;

static void fork_and_return(int number)
{
	int status;

	(void)number;
	is_child = !fork();
	require(is_child || (wait(&status) > 0 && !status));
	forks++;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, is_child ? 0 : 200 + forks } },
		  NULL);
}

/* Each child goes on inside the mark that the signal has interrupted. */
static void forks_in_a_handler(char **args)
{
	(void)args;
	sigaction(SIGALRM,
		  &(struct sigaction){ .sa_handler = fork_and_return, .sa_flags = SA_RESTART },
		  NULL);
	raise(SIGALRM);
	while (forks < 100 && !is_child)
		request(nothing);
	signal(SIGALRM, SIG_IGN);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "calls", calls },
		{ "firmware", firmware },
		{ "beside", beside },
		{ "gaps", gaps },
		{ "bursts", bursts },
		{ "events", events },
		{ "serve", serve },
		{ "forks", forks_in_a_handler },
		{ "hog", hog },
		{ "system-calls", system_calls },
		{ "after-a-tracer", events_after_a_tracer },
		{ NULL, NULL },
	};

	(void)argc;
	return run_scenario(list, argv);
}
