// SPDX-License-Identifier: MIT
/* Stands in for the ITT stub, to reach the calls that Debian's libraries do not make. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct id {
	unsigned long long parts[3];
};

static void *(*domain_create)(const char *), *(*handle_create)(const char *);
static void (*task_begin)(void *, struct id, struct id, void *), (*task_end)(void *);
static void (*frame_begin)(void *, void *), (*frame_end)(void *, void *);
static void (*set_name)(const char *), (*pause_all)(void), (*resume_all)(void),
	(*unknown)(void) = abort;

static struct {
	const char *name;
	void *pointer, *initial, *absent;
	int group;
} table[] = {
	{ .name = "__itt_domain_create", .pointer = &domain_create },
	{ .name = "__itt_string_handle_create", .pointer = &handle_create },
	{ .name = "__itt_task_begin", .pointer = &task_begin },
	{ .name = "__itt_task_end", .pointer = &task_end },
	{ .name = "__itt_frame_begin_v3", .pointer = &frame_begin },
	{ .name = "__itt_frame_end_v3", .pointer = &frame_end },
	{ .name = "__itt_thread_set_name", .pointer = &set_name },
	{ .name = "__itt_pause", .pointer = &pause_all },
	{ .name = "__itt_resume", .pointer = &resume_all },
	{ .name = "__itt_sync_create", .pointer = &unknown },
	{ 0 },
};

static struct {
	long head[7];
	pthread_mutex_t mutex;
	void *library[3], *table, *rest[8];
} stub = { .table = table };

static void *domain;

static void task(const char *name)
{
	task_begin(domain, (struct id){ 0 }, (struct id){ 0 }, handle_create(name));
	task_end(domain);
}

static void *end_frame(void *unused)
{
	frame_end(domain, NULL);
	return unused;
}

static void *resume(void *unused)
{
	resume_all();
	return unused;
}

/* Each name is new: one during the pause, and one as the first mark after it. */
static void *around_a_pause(void *name)
{
	pthread_t other;

	pause_all();
	task((char *)name + 1);
	pthread_create(&other, NULL, resume, NULL);
	pthread_join(other, NULL);
	task_begin(domain, (struct id){ 0 }, (struct id){ 0 }, handle_create(name));
	task_end(domain);
	return NULL;
}

/* A trace keeps a stack pointer modulo 16 MiB. These two are on opposite sides of that. */
static int on_two_stacks(void)
{
	static char stacks[2][8 << 20];
	pthread_attr_t where;
	pthread_t thread;

	pthread_attr_init(&where);
	for (int i = 0; i < 2; i++) {
		pthread_attr_setstack(&where, stacks[i], sizeof(stacks[i]));
		if (pthread_create(&thread, &where, around_a_pause, i ? "high" : "low") ||
		    pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}

/* The outer task is left out. Its end must not be taken for the inner one's. */
static int begins_in_a_pause(void)
{
	pause_all();
	task_begin(domain, (struct id){ 0 }, (struct id){ 0 }, handle_create("outer"));
	resume_all();
	task("inner");
	task("second");
	task_end(domain);
	return 0;
}

static void *make_handles(void *unused)
{
	while (handle_create("busy"))
		;
	return unused;
}

/* A child that finds the collector's lock taken is ended by its alarm. */
static int forks_beside_a_thread(void)
{
	pthread_t other;
	int status = pthread_create(&other, NULL, make_handles, NULL);

	for (int i = 0; i < 30 && !status; i++) {
		if (!fork()) {
			alarm(20);
			task("child");
			_exit(0);
		}
		wait(&status);
	}
	return status != 0;
}

int main(int argc, char **argv)
{
	const char *collector = getenv("INTEL_LIBITTNOTIFY64");
	pthread_t other;

	((void (*)(void *, int))dlsym(dlopen(collector, RTLD_LAZY), "__itt_api_init"))(&stub, -1);
	domain = domain_create("scene");
	if (unknown || !*(int *)domain || domain != domain_create("scene"))
		return 1;
	if (argc > 1 && !strcmp(argv[1], "stacks"))
		return on_two_stacks();
	if (argc > 1 && !strcmp(argv[1], "nested"))
		return begins_in_a_pause();
	if (argc > 1 && !strcmp(argv[1], "forks"))
		return forks_beside_a_thread();
	set_name("painter");
	task("before");
	pause_all();
	task("paused");
	usleep(300000);
	resume_all();
	task("after");
	frame_begin(domain, NULL);
	usleep(2000);
	pthread_create(&other, NULL, end_frame, NULL);
	return pthread_join(other, NULL);
}
