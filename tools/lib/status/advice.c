// SPDX-License-Identifier: MIT
#include "advice.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/machine/machine.h"

#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

static int module_error(void)
{
	const int device = open(PMCYC_DEVICE, O_RDONLY | O_CLOEXEC);
	int err;

	if (device < 0)
		return errno == EACCES || errno == EPERM ? -EACCES : -ENOENT;
	err = ioctl(device, PMCYC_IOC_CHECK_AFFINITY) ? -errno : 0;
	close(device);
	return err;
}

/*
 * Finds out whether this user may open a perf event, without opening one, because the first perf
 * event on a machine interrupts every CPU. The call below names neither a task nor a CPU. The
 * kernel checks permissions before it notices that, so EINVAL means that we have permission.
 */
static int perf_error(bool with_kernel)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = !with_kernel };

	if (!machine_has_pmu())
		return -ENODEV;
	syscall(SYS_perf_event_open, &attr, -1, -1, -1, 0);
	return errno == EINVAL ? 0 : errno == EACCES ? -EACCES : -ENOSYS;
}

static int source_error(enum pmcyc_source source)
{
	int err;

	if (source == PMCYC_SOURCE_CLOCK)
		return 0;
	if (!PMCYC_HAVE_COUNTER)
		return -ENOTSUP;
	if (source == PMCYC_SOURCE_TIMER)
		return 0;
	if (source == PMCYC_SOURCE_MODULE)
		return machine_has_pmuv3() ? module_error() : -ENODEV;
	err = perf_error(false);
	if (!err && source == PMCYC_SOURCE_PERF &&
	    (read_number(0, USER_ACCESS) != 1 || !machine_has_pmuv3()))
		return -EPERM;
	return err;
}

/*
 * A vendor's kernel older than 6.19 may leave PMCCNTR unused too. Only the module's message in the
 * kernel log reveals that.
 */
bool module_is_withheld(void)
{
	return access(PMCYC_SYSFS, F_OK) &&
	       (machine_withholds_counter() || machine_last_logged("pmcyc: ", "not use PMCCNTR"));
}

static const char *module_fix(int err)
{
	if (err == -ENOENT && module_is_withheld())
		return "it needs PMCCNTR, which this kernel does not use on these cores";
	switch (err) {
	case -ENOENT:
		return access(PMCYC_SYSFS, F_OK) ? "load the module: sudo modprobe pmcyc" :
						   "pass " PMCYC_DEVICE " into this container";
	case -EACCES:
		return "this user may not open " PMCYC_DEVICE
		       "; check its permissions, and the module's rule with pmcyc allow";
	case -EPERM:
		return "sudo pmcyc enable";
	default:
		return "keep the program on CPUs that pmcyc status shows as on, with taskset";
	}
}

static const char *perf_fix(enum pmcyc_source source, int err)
{
	if (source == PMCYC_SOURCE_PERF && access(USER_ACCESS, F_OK))
		return "it needs Linux 5.17 or later";
	switch (err) {
	case -EACCES:
		return source == PMCYC_SOURCE_PERF ?
			       "sudo sysctl kernel.perf_event_paranoid=2 kernel.perf_user_access=1" :
			       "sudo sysctl kernel.perf_event_paranoid=2";
	case -EPERM:
		return "sudo sysctl kernel.perf_user_access=1";
	case -EBUSY:
		return "end the programs whose pinned perf events fill the PMU";
	default:
		return "allow perf_event_open in this container's seccomp profile";
	}
}

const char *source_fix(enum pmcyc_source source, int err)
{
	if (err == -ENOTSUP)
		return "it needs ARM64";
	if (source <= PMCYC_SOURCE_PERF_SYSCALL && !machine_has_pmu())
		return "it needs a PMU, and the kernel found none";
	if (source <= PMCYC_SOURCE_PERF && !machine_has_pmuv3())
		return "it needs Arm's PMUv3, which Apple's cores lack";
	if (err == -EIO)
		return "the cycle counter is stopped, or counts only every 64th cycle; run sudo pmcyc enable";
	if (err == -ENOMEM || err == -EMFILE)
		return "raise this user's limits on open files and locked memory";
	return source == PMCYC_SOURCE_MODULE ? module_fix(err) : perf_fix(source, err);
}

static void describe_count(struct source_advice *advice, bool in_guest)
{
	const bool module = advice->source == PMCYC_SOURCE_MODULE;

	if (advice->source > PMCYC_SOURCE_PERF_SYSCALL)
		snprintf(advice->counts, sizeof(advice->counts),
			 "time, scaled to an estimate of cycles");
	else
		snprintf(advice->counts, sizeof(advice->counts), "the %s's cycles, kernel %s%s",
			 module ? "CPU" : "thread",
			 module || !perf_error(true) ? "included" : "left out",
			 in_guest ? ", host left out" : "");
}

struct source_advice advise_source(bool in_guest, const char *how_to_join)
{
	struct source_advice advice = { .source = PMCYC_SOURCE_MODULE };
	int err;

	for (; (err = source_error(advice.source)) != 0; advice.source++) {
		if (advice.source == PMCYC_SOURCE_MODULE && err == -EACCES && how_to_join)
			advice.fixes[advice.source] = how_to_join;
		else if (err != -ENOTSUP)
			advice.fixes[advice.source] = source_fix(advice.source, err);
	}
	describe_count(&advice, in_guest);
	return advice;
}
