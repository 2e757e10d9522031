// SPDX-License-Identifier: MIT
/* Leaves a process behind that holds a perf event, which keeps perf's hooks in the scheduler on. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "support.h"

int main(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY };

	require(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0);
	require(daemon(1, 0) == 0);
	return pause();
}
