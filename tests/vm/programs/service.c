// SPDX-License-Identifier: MIT
/* Programs to attach to, with nothing of pmcyc in them. Each checks that it has not been disturbed. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support.h"

#define APART __attribute__((noinline, used))
#define WAIT_MS 40

static const volatile char *stop;
static long calls;

APART static void disk(long rounds)
{
	spin(rounds + 1);
}

APART static void lookup(long rounds)
{
	disk(rounds);
	spin(50);
}

APART static long handle(long value, long rounds)
{
	__atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
	lookup(rounds);
	return 3 * value + 1;
}

static void handle_often(long count, long rounds)
{
	for (long i = 0; i < count; i++)
		require(handle(i, rounds) == 3 * i + 1);
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *handle_in_thread(void *count)
{
	handle_often(*(long *)count, 500);
	return NULL;
}

static void obey(const char *order, long count, const char *word)
{
	pthread_t thread;

	if (!strcmp(order, "calls"))
		handle_often(count, 500);
	if (!strcmp(order, "slow"))
		handle_often(1, count);
	if (!strcmp(order, "thread"))
		require(!pthread_create(&thread, NULL, handle_in_thread, &count) &&
			!pthread_join(thread, NULL));
	if (!strcmp(order, "load"))
		require(dlopen(word, RTLD_NOW));
	if (!strcmp(order, "exec") && !fork())
		execlp("sleep", "sleep", "3", NULL);
	/* The child stays, as a worker does. */
	if (!strcmp(order, "fork") && !fork()) {
		handle_often(count, 500);
		printf("child %d\n", getpid());
		fflush(stdout);
		while (!*stop)
			usleep(10000);
		_exit(0);
	}
}

/* serve FIFO: takes a line of "ORDER ARGUMENT" from there, and answers "done". */
static void serve(char **args)
{
	struct pollfd orders = { open(args[0], O_RDWR), POLLIN, 0 };

	ready();
	while (!*stop) {
		char line[256] = "", *rest = line;
		const int found = poll(&orders, 1, WAIT_MS);
		const char *order;

		require(found >= 0);
		if (!found || read(orders.fd, line, sizeof(line) - 1) <= 0)
			continue;
		order = strsep(&rest, " ");
		rest[strcspn(rest, "\n")] = '\0';
		obey(order, number(rest), rest);
		puts("done");
		fflush(stdout);
	}
	printf("{\"calls\": %ld}\n", calls);
}

/* filtered kill|errno CALL FIFO: the same, behind a seccomp filter against one system call. */
static void filtered(char **args)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number(args[1]), 0, 1),
		BPF_STMT(BPF_RET | BPF_K,
			 *args[0] == 'k' ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
		!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }));
	serve(args + 2);
}

static void wait_once(const char *kind, int poller, int socket)
{
	const struct timespec span = { 0, WAIT_MS * 1000000L };
	struct epoll_event event;
	struct timespec until;
	sigset_t awaited;
	sem_t never;

	sigemptyset(&awaited);
	if (!strcmp(kind, "epoll")) {
		require(epoll_wait(poller, &event, 1, WAIT_MS) == 0);
	} else if (!strcmp(kind, "poll")) {
		require(poll(NULL, 0, WAIT_MS) == 0);
	} else if (!strcmp(kind, "sleep")) {
		require(nanosleep(&span, NULL) == 0);
	} else if (!strcmp(kind, "signal")) {
		require(sigtimedwait(&awaited, NULL, &span) < 0 && errno == EAGAIN);
	} else if (!strcmp(kind, "receive")) {
		require(recv(socket, &event, 1, 0) < 0 && errno == EAGAIN);
	} else {
		clock_gettime(CLOCK_REALTIME, &until);
		until.tv_sec++;
		require(!sem_init(&never, 0, 0) && sem_timedwait(&never, &until) < 0 &&
			errno == ETIMEDOUT);
	}
}

static void *wait_in(void *kind)
{
	/* A thread that begins a new call on a socket just before a stop may get EINTR, so make that rare. */
	const struct timeval span = { 2, 0 };
	const int poller = epoll_create1(0);
	int sockets[2];

	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) &&
		!setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &span, sizeof(span)));
	while (!*stop) {
		wait_once(kind, poller, sockets[0]);
		handle_often(1, 500);
	}
	return NULL;
}

static int long_pipe[2];

static void *write_at_length(void *unused)
{
	static char bytes[1 << 20];

	require(write(long_pipe[1], bytes, sizeof(bytes)) == sizeof(bytes));
	close(long_pipe[1]);
	return unused;
}

/* waits KIND...: a thread for each, the first of them the main one. With several, one more is stuck in a write. */
static void waits(char **args)
{
	pthread_t threads[16];
	char bytes[4096];
	int count = 0;

	require(!pipe(long_pipe));
	for (; args[count + 1]; count++)
		require(!pthread_create(&threads[count], NULL, wait_in, args[count + 1]));
	if (count)
		require(!pthread_create(&threads[count++], NULL, write_at_length, NULL));
	ready();
	wait_in(args[0]);
	while (count && read(long_pipe[0], bytes, sizeof(bytes)) > 0)
		;
	while (count)
		pthread_join(threads[--count], NULL);
	puts("undisturbed");
}

/* sleeps SECONDS: prints how long one sleep took. */
static void sleeps(char **args)
{
	const double start = seconds();

	ready();
	require(!nanosleep(&(struct timespec){ number(args[0]), 0 }, NULL));
	printf("%f\n", seconds() - start);
}

static volatile sig_atomic_t signals_taken;

static void on_signal(int unused)
{
	(void)unused;
	signals_taken++;
}

/* A child sends one signal at a time, and waits for the answer. A lost signal or wake-up stops both. */
static void signals(char **args)
{
	const int poller = epoll_create1(0);
	const pid_t parent = getpid();
	struct epoll_event event;
	sigset_t own, none;
	int answers[2];
	char byte = 0;

	(void)args;
	sigemptyset(&none);
	sigemptyset(&own);
	sigaddset(&own, SIGUSR1);
	require(!sigprocmask(SIG_BLOCK, &own, NULL) && signal(SIGUSR1, on_signal) != SIG_ERR &&
		!pipe(answers));
	if (!fork()) {
		close(answers[1]);
		while (!usleep(1000) && !kill(parent, SIGUSR1) && read(answers[0], &byte, 1) == 1)
			;
		_exit(0);
	}
	ready();
	for (int expected = 1; !*stop; expected++) {
		require(epoll_pwait(poller, &event, 1, 20000, &none) < 0 && errno == EINTR &&
			signals_taken == expected);
		handle_often(1, 500);
		require(write(answers[1], &byte, 1) == 1);
	}
	puts("undisturbed");
}

/* It never makes a system call, and keeps its state in registers. */
static void computes(char **args)
{
	double sum = 0, count = 0;

	(void)args;
	ready();
	errno = EDOM;
	while (!*stop) {
		for (int i = 0; i < 100000; i++) {
			count += 1;
			sum += 3;
		}
		handle_often(1, 500);
	}
	require(sum == 3 * count && *(volatile int *)&errno == EDOM);
	puts("undisturbed");
}

static void *allocate(void *unused)
{
	char *kept[64] = { 0 };

	for (size_t round = 0; !*stop; round++) {
		const size_t place = round * 7 % 64, size = 16 + place * place * 9;

		require(!kept[place] ||
			(kept[place][0] == (char)place && kept[place][size - 1] == (char)place));
		free(kept[place]);
		kept[place] = malloc(size);
		require(kept[place]);
		kept[place][0] = kept[place][size - 1] = (char)place;
		handle_often(1, 2000);
	}
	for (size_t place = 0; place < 64; place++)
		free(kept[place]);
	return unused;
}

static void *load_and_unload(void *path)
{
	pthread_t brief;
	long count = 3;

	while (!*stop) {
		void *library = dlopen(path, RTLD_NOW);
		int (*entry)(int) = library ? (int (*)(int))dlsym(library, "later_entry") : NULL;

		require(entry && entry(2) == 7 && !dlclose(library));
		require(!pthread_create(&brief, NULL, handle_in_thread, &count) &&
			!pthread_join(brief, NULL));
	}
	return NULL;
}

/* busy LIBRARY: threads that allocate, load that library, and start more threads. */
static void busy(char **args)
{
	pthread_t threads[2];

	require(!pthread_create(&threads[0], NULL, allocate, NULL) &&
		!pthread_create(&threads[1], NULL, load_and_unload, args[0]));
	ready();
	allocate(NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	puts("undisturbed");
}

static int connections[2][2];

/* Answers each request with the number of its connection. A request of 0 ends the thread. */
static void *answer(void *unused)
{
	for (char request = 1, turn = 0; request; turn = (char)!turn) {
		require(read(connections[(int)turn][1], &request, 1) == 1);
		usleep(100);
		require(write(connections[(int)turn][1], &turn, 1) == 1);
	}
	return unused;
}

/* EINTR is allowed here, because pmcyc cannot know which socket the call was on. */
APART static void receive(int connection)
{
	ssize_t count;
	char reply;

	while ((count = recv(connections[connection][0], &reply, 1, 0)) < 0 && errno == EINTR)
		;
	require(count == 1 && reply == connection);
}

static void ask(int connection, char request)
{
	require(write(connections[connection][0], &request, 1) == 1);
	receive(connection);
}

static void connect_with_time_outs(void)
{
	const struct timeval limit = { 20, 0 };

	for (int i = 0; i < 2; i++)
		require(!socketpair(AF_UNIX, SOCK_STREAM, 0, connections[i]) &&
			!setsockopt(connections[i][0], SOL_SOCKET, SO_RCVTIMEO, &limit,
				    sizeof(limit)));
}

/* alternates: a client of two servers. Its calls of recv() differ in nothing but the socket. */
static void alternates(char **args)
{
	pthread_t server;
	int turn = 0;

	(void)args;
	connect_with_time_outs();
	require(!pthread_create(&server, NULL, answer, NULL));
	ready();
	for (; !*stop; turn = !turn) {
		ask(turn, 1);
		handle_often(1, 1);
	}
	ask(turn, 0);
	pthread_join(server, NULL);
	puts("each reply came from the right socket");
}

/* Answers on the other connection whenever someone opens or closes the watched file. */
static void *answer_at_each_look(void *watch)
{
	struct inotify_event look;

	for (char turn = 0;; turn = (char)!turn) {
		require(read(*(int *)watch, &look, sizeof(look)) == sizeof(look));
		require(write(connections[(int)turn][1], &turn, 1) == 1);
	}
}

/*
 * dodges: the main thread waits on the second socket while its file "syscall" in /proc is open, and
 * on the first at all other times. Whoever reads that file from CPU 0 thus always sees the wrong one.
 */
static void dodges(char **args)
{
	int watch = inotify_init();
	pthread_t server;
	char path[64];

	(void)args;
	pin(0);
	keep_the_cpu();
	connect_with_time_outs();
	snprintf(path, sizeof(path), "/proc/%d/task/%d/syscall", getpid(), getpid());
	/* The open descriptor keeps the file's inode, and so the watch, from being replaced. */
	require(open(path, O_RDONLY) >= 0 &&
		inotify_add_watch(watch, path, IN_OPEN | IN_CLOSE) >= 0 &&
		!pthread_create(&server, NULL, answer_at_each_look, &watch));
	ready();
	for (int turn = 0; !*stop; turn = !turn)
		receive(turn);
	puts("each reply came from the right socket");
	exit(0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "serve", serve },   { "filtered", filtered },	    { "waits", waits },
		{ "sleeps", sleeps }, { "signals", signals },	    { "computes", computes },
		{ "busy", busy },     { "alternates", alternates }, { "dodges", dodges },
		{ NULL, NULL },
	};

	(void)argc;
	stop = stop_flag();
	return run_scenario(list, argv);
}
