// SPDX-License-Identifier: MIT
/* Clocks under seccomp filters, under -icount. PMCYC_SOURCE chooses the source. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pmcyc.h>
#include <pmcyc/events.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "support.h"

/* clang-format off */
#define CALL(name) { #name, SYS_##name }
/* clang-format on */

static const struct call {
	const char *name;
	uint32_t number;
} calls[] = {
	CALL(openat), CALL(close),	     CALL(read),      CALL(getdents64), CALL(fcntl),
	CALL(ioctl),  CALL(perf_event_open), CALL(mmap),      CALL(munmap),	CALL(madvise),
	CALL(gettid), CALL(getcpu),	     CALL(getrusage), CALL(nanosleep),	CALL(clock_gettime),
};

/* What this program itself needs. */
static const uint32_t own[] = { SYS_sched_setaffinity, SYS_clock_nanosleep, SYS_write,
				SYS_exit_group };

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static void filter(const uint32_t *numbers, size_t count, uint32_t for_those, uint32_t for_others)
{
	struct sock_filter code[COUNT(calls) + COUNT(own) + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	const struct sock_fprog program = { (unsigned short)(count + 3), code };

	for (size_t i = 0; i < count; i++)
		code[1 + i] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, numbers[i],
							   count - i, 0);
	code[count + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, for_others);
	code[count + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, for_those);
	require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void deny(const struct call *call)
{
	filter(&call->number, 1, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
}

static void spans_are_right_or_flagged(struct pmcyc_clock *c)
{
	int too_long = 0; /* as one with an interrupt is */

	for (int i = 0; i < 4; i++) {
		struct pmcyc_mark mark = pmcyc_begin(c);
		struct pmcyc_span span = (spin(50000), pmcyc_end(c, mark));

		if (!(span.flags & ~PMCYC_ESTIMATED)) {
			too_long += span.cycles > 101000;
			if (span.cycles < 99000 || too_long > 2)
				die("%lu cycles, with flags %#x", span.cycles, span.flags);
		}
		mark = pmcyc_begin(c);
		if (i % 2)
			usleep(1000);
		else
			pin(!(i / 2));
		require(pmcyc_end(c, mark).flags & PMCYC_PREEMPTED);
	}
}

static void events_are_right_or_flagged(struct pmcyc_events *e)
{
	pmcyc_events_begin(e);
	spin(50000);
	pmcyc_events_end(e);
	require(e->event[0].flags & PMCYC_EVENT_NOT_COUNTED ||
		(e->event[0].count > 99000 && e->event[0].count < 300000));
}

/* A named source may refuse to open under the filter. The best one must not. */
static void run(const struct call *before, const struct call *after)
{
	static struct pmcyc_events e;
	struct pmcyc_clock c;
	int events_err;

	if (before)
		deny(before);
	if (pmcyc_open(&c, 0)) {
		require(before && unsetenv("PMCYC_SOURCE") == 0);
		require(pmcyc_open(&c, 0) == 0);
	}
	events_err = pmcyc_events_open(&e, "instructions");
	require(before || !events_err);
	if (after)
		deny(after);
	spans_are_right_or_flagged(&c);
	if (!events_err)
		events_are_right_or_flagged(&e);
	pmcyc_events_close(&e);
	pmcyc_close(&c);
}

static void each_call_fails(char **args)
{
	(void)args;
	for (size_t i = 0; i < 2 * COUNT(calls); i++) {
		const struct call *call = &calls[i / 2];
		int status = 0;

		if (fork() == 0) {
			run(i % 2 ? NULL : call, i % 2 ? call : NULL);
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			die("status %#x with %s denied %s opening", status, call->name,
			    i % 2 ? "after" : "before");
	}
}

static void all_others_kill(char **args)
{
	uint32_t numbers[COUNT(calls) + COUNT(own)];

	(void)args;
	for (size_t i = 0; i < COUNT(calls); i++)
		numbers[i] = calls[i].number;
	memcpy(numbers + COUNT(calls), own, sizeof(own));
	filter(numbers, COUNT(numbers), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
	run(NULL, NULL);
}

/* without CALL PROGRAM...: runs a program in which that system call fails. */
static void without(char **args)
{
	for (size_t i = 0; i < COUNT(calls); i++) {
		if (!strcmp(args[0], calls[i].name))
			deny(&calls[i]);
	}
	require(execvp(args[1], args + 1) == 0);
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = {
		{ "each-call-fails", each_call_fails },
		{ "all-others-kill", all_others_kill },
		{ "without", without },
		{ NULL, NULL },
	};

	(void)argc;
	pin(0);
	return run_scenario(list, argv);
}
