// SPDX-License-Identifier: MIT
#include "seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define FIX "; restart the program under pmcyc record without the filter, or use a uprobe"
#define CALL(name)                \
	{                         \
		SYS_##name, #name \
	}

/* The system calls that attaching, dlopen() and a mark may make. */
static const struct {
	uint32_t number;
	const char *name;
} needed[] = {
	CALL(perf_event_open), CALL(rt_sigreturn),   CALL(socketpair),	  CALL(recvmsg),
	CALL(openat),	       CALL(read),	     CALL(pread64),	  CALL(fstat),
	CALL(newfstatat),      CALL(close),	     CALL(mmap),	  CALL(munmap),
	CALL(mprotect),	       CALL(madvise),	     CALL(brk),		  CALL(futex),
	CALL(nanosleep),       CALL(rt_sigprocmask), CALL(getpid),	  CALL(gettid),
	CALL(getcpu),	       CALL(getrusage),	     CALL(clock_gettime), CALL(ioctl),
	CALL(fcntl),	       CALL(prctl),	     CALL(prlimit64),	  CALL(readlinkat),
	CALL(restart_syscall),
};

/* What is known about the BPF accumulator when an instruction of the filter is reached. */
struct knowledge {
	bool is_reached, is_known;
	uint32_t value;
};

static void reach(struct knowledge *at, struct knowledge from)
{
	from.is_known &= !at->is_reached || (at->is_known && at->value == from.value);
	*at = from;
}

static bool is_taken(const struct sock_filter *jump, uint32_t value)
{
	return BPF_OP(jump->code) == BPF_JEQ ? value == jump->k :
	       BPF_OP(jump->code) == BPF_JGT ? value > jump->k :
	       BPF_OP(jump->code) == BPF_JGE ? value >= jump->k :
					       value & jump->k;
}

/*
 * Whether the filter might kill the process for this system call. It follows every path that some
 * arguments could take. One pass is enough, because a filter jumps only forwards, and the kernel
 * has already validated the jumps.
 */
static bool may_kill(const struct sock_filter *filter, size_t count, uint32_t number)
{
	struct knowledge *at = zeroed(count + 1, sizeof(*at));
	bool kills = false;

	at[0].is_reached = true;
	for (size_t i = 0; i < count; i++) {
		const struct sock_filter *step = &filter[i];
		const bool decides = at[i].is_known && BPF_SRC(step->code) == BPF_K;
		const uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;

		if (!at[i].is_reached)
			continue;
		if (BPF_CLASS(step->code) == BPF_RET) {
			kills |= BPF_RVAL(step->code) != BPF_K ||
				 (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
				  action != SECCOMP_RET_ERRNO);
		} else if (step->code == (BPF_JMP | BPF_JA)) {
			reach(&at[i + 1 + step->k], at[i]);
		} else if (BPF_CLASS(step->code) == BPF_JMP) {
			if (!decides || is_taken(step, at[i].value))
				reach(&at[i + 1 + step->jt], at[i]);
			if (!decides || !is_taken(step, at[i].value))
				reach(&at[i + 1 + step->jf], at[i]);
		} else {
			reach(&at[i + 1],
			      (struct knowledge){
				      true,
				      step->code == (BPF_LD | BPF_W | BPF_ABS) &&
					      step->k <= offsetof(struct seccomp_data, arch),
				      step->k ? AUDIT_ARCH_AARCH64 : number });
		}
	}
	free(at);
	return kills;
}

static bool filters_allow(const struct tracee *tracee, bool uses_perf, struct error *error)
{
	static struct sock_filter filter[BPF_MAXINSNS];

	for (uintptr_t index = 0;; index++) {
		const long count =
			tracee_request(tracee, PTRACE_SECCOMP_GET_FILTER, index, (uintptr_t)filter);

		if (count < 0)
			return errno == ENOENT || errno == ESRCH ||
			       set_error(
				       error,
				       "it has a seccomp filter that might kill it, and pmcyc must read that filter before it attaches; use sudo, outside any container, on a kernel with CONFIG_CHECKPOINT_RESTORE");
		for (size_t i = !uses_perf; i < sizeof(needed) / sizeof(*needed); i++) {
			if (may_kill(filter, (size_t)count, needed[i].number))
				return set_error(
					error,
					"its seccomp filter might kill it for the system call %s%s",
					needed[i].name,
					i ? FIX :
					    "; load the module, or set PMCYC_SOURCE=timer, and count no PMU events");
		}
	}
}

bool seccomp_allows_recording(const struct target *target, bool uses_perf, struct error *error)
{
	const struct thread_ids threads = threads_of(target->pid);
	bool allows = true;

	sightings_collect(target->pid);
	for (size_t i = 0; i < threads.all.count && allows; i++) {
		const uint64_t mode = status_number(threads.all.items[i], "Seccomp", 10);
		struct tracee tracee = { .target = target, .id = threads.all.items[i] };
		int err;

		if (mode == SECCOMP_MODE_STRICT)
			allows = set_error(
				error, "it is in seccomp's strict mode, which would kill it" FIX);
		if (mode != SECCOMP_MODE_FILTER)
			continue;
		err = tracee_stop(&tracee);
		if (!err)
			allows = filters_allow(&tracee, uses_perf, error);
		else if (err != -ESRCH && thread_state(tracee.id))
			allows = set_error(
				error,
				"thread %d has a seccomp filter, and cannot be stopped to read it just now; try again",
				tracee.id);
		tracee_release(&tracee);
	}
	free(threads.all.items);
	return allows;
}
