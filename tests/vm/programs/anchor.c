// SPDX-License-Identifier: MIT
/*
 * anchor perf|kvm: leaves a process behind that holds a perf event or an empty
 * VM. The kernel keeps their hooks in the scheduler on for as long as it lives.
 */
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "support.h"

static void hold(long fd)
{
	require(fd >= 0);
	require(daemon(1, 0) == 0);
	pause();
}

static void perf(char **args)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY };

	(void)args;
	hold(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
}

static void kvm(char **args)
{
	(void)args;
	hold(ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0));
}

int main(int argc, char **argv)
{
	static const struct scenario list[] = { { "perf", perf }, { "kvm", kvm }, { NULL, NULL } };

	(void)argc;
	return run_scenario(list, argv);
}
