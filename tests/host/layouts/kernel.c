// SPDX-License-Identifier: MIT
/* What the headers copy from the kernel and glibc, against the real headers. Bit fields need a run. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pmcyc/bench.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <time.h>

#include "same.h"

SAME(PMCYC_CLOCK_MONOTONIC_, CLOCK_MONOTONIC);
SAME(PMCYC_CLOCK_RAW_, CLOCK_MONOTONIC_RAW);
SAME(PMCYC_CLOCK_REALTIME_, CLOCK_REALTIME);
SAME(PMCYC_CLOCK_BOOTTIME_, CLOCK_BOOTTIME);
SAME(PMCYC_F_SETSIG_, F_SETSIG);
SAME(PMCYC_F_GETSIG_, F_GETSIG);
SAME(PMCYC_F_DUPFD_CLOEXEC_, F_DUPFD_CLOEXEC);
SAME(PMCYC_IOC_GET_ID, _IOR(0xF1, 0x82, uint64_t));
SAME(PMCYC_PERF_IOC_ID_, PERF_EVENT_IOC_ID);
SAME(PMCYC_PERF_WITH_ID_, PERF_FORMAT_ID);
SAME(PMCYC_AT_FDCWD_, AT_FDCWD);
SAME(PMCYC_O_CLOEXEC_, O_CLOEXEC);
SAME(PMCYC_MADV_WIPEONFORK_, MADV_WIPEONFORK);
SAME(PMCYC_MAP_ANONYMOUS_, MAP_ANONYMOUS);
SAME_FIELD(struct pmcyc_timespec_, sec, struct timespec, tv_sec);
SAME_FIELD(struct pmcyc_timespec_, nsec, struct timespec, tv_nsec);
SAME(PMCYC_DIRENT_LENGTH_AT_, offsetof(struct dirent64, d_reclen));
SAME(PMCYC_DIRENT_NAME_AT_, offsetof(struct dirent64, d_name));

SAME(PMCYC_RUSAGE_THREAD_, RUSAGE_THREAD);
SAME(PMCYC_RUSAGE_WORDS_ * sizeof(long), sizeof(struct rusage));
SAME((PMCYC_RUSAGE_WORDS_ - 2) * sizeof(long), offsetof(struct rusage, ru_nvcsw));
SAME((PMCYC_RUSAGE_WORDS_ - 1) * sizeof(long), offsetof(struct rusage, ru_nivcsw));

SAME(PMCYC_RSEQ_CS_, offsetof(struct rseq, rseq_cs));
SAME(PMCYC_RSEQ_CS_ - sizeof(int32_t), offsetof(struct rseq, cpu_id));
SAME(PMCYC_RSEQ_SIGNATURE_, RSEQ_SIG);
SAME_FIELD(struct pmcyc_empty_section_, start, struct rseq_cs, start_ip);
SAME_FIELD(struct pmcyc_empty_section_, length, struct rseq_cs, post_commit_offset);
SAME_FIELD(struct pmcyc_empty_section_, abort, struct rseq_cs, abort_ip);
SAME(offsetof(struct pmcyc_empty_section_, signature), sizeof(struct rseq_cs));

/* The offsets that the routines of reader.h have written out. */
SAME(offsetof(struct pmcyc_reader_, rseq_cs), 8);
SAME(offsetof(struct pmcyc_reader_, word), 16);
SAME(offsetof(struct pmcyc_reader_, method), 32);
SAME(offsetof(struct pmcyc_reader_, clean_at), 48);
SAME(offsetof(struct pmcyc_thread_page, events), 0);

SAME(PMCYC_IOC_CHECK_CPU, _IO(0xF1, 0x80));
SAME(PMCYC_IOC_CHECK_AFFINITY, _IO(0xF1, 0x81));
SAME(PMCYC_IOC_CHECK_THREAD_PAGE, _IO(0xF1, 0x83));
SAME(PMCYC_PMUCTL_IOC_PMCCNTR, _IOW(0xF1, 0, int));
SAME(PMCYC_PMUCTL_IOC_CNTKCTL, _IOW(0xF1, 1, int));

#define SAME_IN_ATTR(ours, theirs) \
	SAME_FIELD(struct pmcyc_perf_attr_, ours, struct perf_event_attr, theirs)
#define SAME_IN_PAGE(ours, theirs) \
	SAME_FIELD(struct pmcyc_perf_page_, ours, struct perf_event_mmap_page, theirs)

SAME(sizeof(struct pmcyc_perf_attr_), PERF_ATTR_SIZE_VER0);
SAME_IN_ATTR(type, type);
SAME_IN_ATTR(size, size);
SAME_IN_ATTR(config, config);
SAME_IN_ATTR(read_format, read_format);
SAME_IN_ATTR(config1, config1);
SAME_IN_PAGE(lock, lock);
SAME_IN_PAGE(index, index);
SAME_IN_PAGE(offset, offset);
SAME_IN_PAGE(enabled, time_enabled);
SAME_IN_PAGE(running, time_running);
SAME_IN_PAGE(capabilities, capabilities);
SAME_IN_PAGE(time_shift, time_shift);
SAME_IN_PAGE(time_mult, time_mult);
SAME_IN_PAGE(time_offset, time_offset);
SAME_IN_PAGE(time_cycles, time_cycles);
SAME_IN_PAGE(time_mask, time_mask);

SAME(PMCYC_PERF_WITH_TIMES_, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
SAME(PMCYC_PERF_FD_CLOEXEC_, PERF_FLAG_FD_CLOEXEC);
SAME(PMCYC_PERF_IOC_ENABLE_, PERF_EVENT_IOC_ENABLE);
SAME(PMCYC_TYPE_HARDWARE, PERF_TYPE_HARDWARE);
SAME(PMCYC_TYPE_SOFTWARE, PERF_TYPE_SOFTWARE);
SAME(PMCYC_TYPE_CACHE, PERF_TYPE_HW_CACHE);
SAME(PMCYC_TYPE_RAW, PERF_TYPE_RAW);

static int differences;

static void expect(const char *what, uint64_t ours, uint64_t theirs)
{
	if (ours != theirs)
		differences += printf("%s: %#lx, not %#lx\n", what, ours, theirs) > 0;
}

static uint64_t flags_of(struct perf_event_attr attr)
{
	struct pmcyc_perf_attr_ ours;

	memcpy(&ours, &attr, sizeof(ours));
	return ours.flags;
}

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
	const char *name;
	uint32_t type;
	uint64_t config;
} generic[] = {
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "L1-dcache-loads", CACHE(L1D, READ, ACCESS) },
	{ "L1-icache-prefetches", CACHE(L1I, PREFETCH, ACCESS) },
	{ "LLC-store-misses", CACHE(LL, WRITE, MISS) },
	{ "dTLB-load-misses", CACHE(DTLB, READ, MISS) },
	{ "iTLB-loads", CACHE(ITLB, READ, ACCESS) },
	{ "branch-loads", CACHE(BPU, READ, ACCESS) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
};

int main(void)
{
	const struct perf_event_mmap_page page = { .cap_user_time = 1, .cap_user_time_short = 1 };

	expect("pinned", PMCYC_PERF_PINNED_, flags_of((struct perf_event_attr){ .pinned = 1 }));
	expect("user only", PMCYC_PERF_USER_ONLY_,
	       flags_of((struct perf_event_attr){ .exclude_kernel = 1, .exclude_hv = 1 }));
	expect("kernel only", PMCYC_PERF_KERNEL_ONLY_,
	       flags_of((struct perf_event_attr){ .exclude_user = 1, .exclude_hv = 1 }));
	expect("has time", PMCYC_PERF_HAS_TIME_, page.capabilities);
	for (size_t i = 0; i < sizeof(generic) / sizeof(generic[0]); i++) {
		struct pmcyc_event_id id;

		expect(generic[i].name, (uint64_t)pmcyc_event_by_name(generic[i].name, &id), 0);
		expect(generic[i].name, id.type, generic[i].type);
		expect(generic[i].name, id.config, generic[i].config);
	}
	return differences;
}
