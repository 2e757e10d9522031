/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * What the module and user space agree on. It includes nothing, so that it
 * works without kernel headers.
 */
#ifndef PMCYC_UAPI_H
#define PMCYC_UAPI_H

#define PMCYC_VERSION "0.2.0"

/* Anyone may open it whom the rule admits. While it is open or mapped, the module stays loaded and on. */
#define PMCYC_DEVICE "/dev/pmcyc"
#define PMCYC_SYSFS "/sys/kernel/pmcyc"

/*
 * Both ask whether the counter can be read, and take no argument: on this CPU,
 * or on every CPU that the calling thread may run on. They return 0, or fail:
 *
 *   EPERM   root has turned access off
 *   EACCES  the rule leaves this thread out
 *   EIO     the counter is stopped or divided on this CPU
 *   ENXIO   cpus= leaves out such a CPU
 *   EBUSY   another perf event holds the counter there
 *   ENODEV  perf does not offer the counter there
 */
#define PMCYC_IOC_CHECK_CPU 0xF180U /* _IO(0xF1, 0x80) */
#define PMCYC_IOC_CHECK_AFFINITY 0xF181U /* _IO(0xF1, 0x81) */

/* Writes 64 bits that no other open file of the device has. */
#define PMCYC_IOC_GET_ID 0x8008F182U /* _IOR(0xF1, 0x82, __u64) */

/*
 * Returns 0 if a thread can map its page, which follows. It fails with EOPNOTSUPP on a
 * kernel without tracepoints.
 */
#define PMCYC_IOC_CHECK_THREAD_PAGE 0xF183U /* _IO(0xF1, 0x83) */

/*
 * Starts to add up the calling thread's delays in its page, for as long as that is mapped. Other
 * users' tasks are named only while the thread has CAP_SYS_ADMIN. Fails with ENOENT if the thread
 * has no page.
 */
#define PMCYC_IOC_TRACK_DELAYS 0xF184U /* _IO(0xF1, 0x84) */

/* Where a thread's time went. The module measures the interrupts, the tasks and the sleep. */
enum pmcyc_cause {
	PMCYC_CAUSE_UNKNOWN,
	PMCYC_CAUSE_WORK, /* the thread's own, with its system calls and page faults */
	PMCYC_CAUSE_INTERRUPT,
	PMCYC_CAUSE_TASK, /* the thread was ready to run, and waited for a CPU */
	PMCYC_CAUSE_ASLEEP,
	PMCYC_CAUSE_PAUSED, /* time passed with no cycles: firmware, a hypervisor, WFE or a slower clock */
	PMCYC_CAUSES
};

static inline const char *pmcyc_cause_name(enum pmcyc_cause cause)
{
	static const char *const names[PMCYC_CAUSES] = { "unknown", "work",   "interrupt",
							 "task",    "asleep", "paused" };

	return names[cause];
}

/* These take the place of a task's name. */
#define PMCYC_NAME_IDLE "(idle)"
#define PMCYC_NAME_KERNEL_THREAD "(kernel thread)"
#define PMCYC_NAME_OTHER_USER "(another user)"

/* All the time that one interrupt, the tasks of one name, or sleep has taken from a thread. */
struct pmcyc_delay {
	unsigned long long ticks; /* of the generic timer */
	unsigned long long changed_at; /* the page's delay_changes, when the ticks last grew */
	unsigned int serial; /* grows when the entry starts from 0 for another cause */
	unsigned int cause;
	int irq; /* as numbered in /proc/interrupts; -1 if it has no number there */
	char name[36]; /* empty for sleep, and for tasks that are not known */
};

#define PMCYC_DELAYS 48

/*
 * One page of the device, mapped for reading at this offset, describes the thread that
 * mapped it. A forked child does not inherit the mapping.
 */
#define PMCYC_THREAD_PAGE_OFFSET 0x100000

struct pmcyc_thread_page {
	/*
	 * Grows by 1 at each interrupt. It grows by PMCYC_ONE_SWITCH when the thread leaves its
	 * CPU, and whenever else PMCYC_IOC_CHECK_CPU may have a new answer.
	 */
	unsigned long long events;
	unsigned long long interrupts; /* handlers that ran while the thread had the CPU */
	unsigned long long handler_cycles; /* spent in those handlers */
	int last_irq; /* as numbered in /proc/interrupts; -1 before the first */

	/* The rest is zero until PMCYC_IOC_TRACK_DELAYS. */
	unsigned int delay_count; /* the entries in use, which is at least 1 from then on */
	unsigned long long delay_changes;
	unsigned long long
		away_cycles; /* the counter at each return to a CPU, less that at leaving */
	unsigned long long
		uncounted_switches; /* those that away_cycles lacks, for want of a counter */
	struct pmcyc_delay delays[PMCYC_DELAYS];
};

#define PMCYC_ONE_SWITCH (1ULL << 32)

/* /dev/pmuctl: both take a pointer to a structure of one int, non-zero for on. */
#define PMCYC_PMUCTL_IOC_PMCCNTR 0x4004F100U
#define PMCYC_PMUCTL_IOC_CNTKCTL 0x4004F101U

/* PMCYC_SYSFS/cpuN/state holds one of these names. */
enum pmcyc_state {
	PMCYC_STATE_OFFLINE,
	PMCYC_STATE_ON,
	PMCYC_STATE_OFF,
	PMCYC_STATE_EXCLUDED,
	PMCYC_STATE_TAKEN,
	PMCYC_STATE_NO_PMU,
	PMCYC_STATE_NO_DRIVER,
	PMCYC_STATE_WITHHELD,
	PMCYC_STATE_FAILED,
	PMCYC_STATE_STOPPED,
	PMCYC_STATE_DIVIDED,
	PMCYC_STATES
};

static inline const char *pmcyc_state_name(enum pmcyc_state state)
{
	static const char *const names[PMCYC_STATES] = {
		"offline",   "on",	 "off",	   "excluded", "taken",	  "no-pmu",
		"no-driver", "withheld", "failed", "stopped",  "divided",
	};

	return names[state];
}

#endif
