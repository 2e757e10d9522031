/* SPDX-License-Identifier: MIT */
/*
 * A tap gives one thread the raw readings of a source. It is the recorder's interface to the
 * core, and programs do not include it.
 *
 * Unlike a clock, a tap calibrates nothing and does no floating-point arithmetic. A signal
 * handler may use it at any moment, apart from while it is opened or closed. For that reason,
 * catching up has two steps: pmcyc_tap_look_() fills in a view on the caller's stack, and
 * pmcyc_tap_resume_() lets quick reads go on from that view.
 */
#ifndef PMCYC_IMPL_TAP_H
#define PMCYC_IMPL_TAP_H

#include "switches.h"
#include "tap_events.h"
#include "tap_plan.h"

/* A probe that is within 1 part in this many of the known rate has found no change. */
#define PMCYC_TAP_SAME_RATE_ 100

/* What the taps of one process share. Set the plan and lowest_fd, and zero the rest. */
struct pmcyc_tap_shared_ {
	struct pmcyc_empty_section_ section __attribute__((aligned(32)));
	struct pmcyc_tap_plan_ plan;
	int lowest_fd;
	struct pmcyc_fd_ device; /* the module's; it stays open */
	uint64_t reopen_after; /* in ticks */
};

struct pmcyc_tap_ {
	struct pmcyc_reader_ reader; /* first, for PMCYC_TAP_READ_ */
	struct pmcyc_source_ source;
	struct pmcyc_tap_shared_ *shared;
	const uintptr_t *owner; /* quick reads fail unless this word holds the thread pointer */
	uint64_t switches; /* the kernel's count, in the view that was last resumed */
	int32_t thread_id, cpu;
};

/* In a reading's cycles: the ticks are valid, but there is no counter. 0 means that the read has failed. */
#define PMCYC_TAP_NO_CYCLES_ PMCYC_NO_CYCLES_

/* No thread has the thread pointer 0, so a reader with this owner never reads. */
static const uintptr_t pmcyc_tap_nobody_ = 0;

/* clang-format off */
#define PMCYC_TAP_CLOSED_ { .reader = { .owner = &pmcyc_tap_nobody_ } }
/* clang-format on */

/* The state of the thread at one moment. */
struct pmcyc_tap_view_ {
	struct pmcyc_reader_ reader;
	uint64_t cycles, ticks; /* a reading */
	uint64_t switches;
	int32_t cpu;
	int switched, same_cpu; /* since the view that was last resumed */
};

/*
 * For assembler code on ARM64, after a barrier: a quick read of the tap in x14. It gives the
 * cycles in x16, or 0 if it failed, and the ticks in x17. It changes x10 to x13, x15, x30 and
 * the flags. The file must also say PMCYC_TAP_DEFINE_READ_, which brings in the routine.
 */
#define PMCYC_TAP_READ_ "bl pmcyc_read_last\n"
#define PMCYC_TAP_DEFINE_READ_                                                           \
	__attribute__((used)) static void pmcyc_tap_define_read_(struct pmcyc_tap_ *tap) \
	{                                                                                \
		struct pmcyc_reading_ unused;                                            \
                                                                                         \
		PMCYC_TRY_READ_(PMCYC_READ_LAST_, &tap->reader, unused);                 \
	}

/* The calling thread's thread pointer, for the word that pmcyc_tap_open_() is given. */
static inline uintptr_t pmcyc_tap_thread_(void)
{
	return pmcyc_thread_();
}

static inline void pmcyc_tap_barrier_(void)
{
	pmcyc_barrier_();
}

/* How many descriptors, and how many mappings, a thread's own tap holds. */
static inline uint32_t pmcyc_tap_descriptors_(const struct pmcyc_tap_plan_ *plan)
{
	return plan->source == PMCYC_SOURCE_PERF_SYSCALL ? plan->pmus : 0;
}

static inline uint32_t pmcyc_tap_mappings_(const struct pmcyc_tap_plan_ *plan)
{
	return plan->source == PMCYC_SOURCE_PERF ? plan->pmus : plan->source == PMCYC_SOURCE_MODULE;
}

/* Whether something that was lost may be opened again now. It must not be tried at every mark. */
static inline int pmcyc_tap_may_reopen_(struct pmcyc_tap_shared_ *shared)
{
	if (pmcyc_ticks() < shared->reopen_after)
		return 0;
	shared->reopen_after = pmcyc_ticks() + shared->plan.tick_hz / PMCYC_REOPENS_PER_SECOND_;
	return 1;
}

/* Gives the tap the process's descriptor of the module. The program may have closed that. */
static inline void pmcyc_tap_find_device_(struct pmcyc_tap_ *tap, int at_once)
{
	struct pmcyc_fd_ device = tap->shared->device;

	/* If threads race here, one more descriptor stays open. */
	if (!pmcyc_fd_is_ours_(&device, PMCYC_IOC_GET_ID) &&
	    (at_once || pmcyc_tap_may_reopen_(tap->shared)) &&
	    !pmcyc_keep_fd_(&device, pmcyc_open_file_(PMCYC_AT_FDCWD_, PMCYC_DEVICE),
			    tap->shared->lowest_fd, PMCYC_IOC_GET_ID))
		tap->shared->device = device;
	tap->source.device = device;
}

/* Closes the process's descriptor of the module, and takes this one in its place, unless it is negative. */
static inline void pmcyc_tap_set_device_(struct pmcyc_tap_shared_ *shared, int fd)
{
	pmcyc_close_fd_(&shared->device, PMCYC_IOC_GET_ID);
	pmcyc_keep_fd_(&shared->device, fd, shared->lowest_fd, PMCYC_IOC_GET_ID);
}

/* The address of a page that the tap has mapped, counting from 0. After the last, it is 0. */
static inline uintptr_t pmcyc_tap_page_(const struct pmcyc_tap_ *tap, uint32_t index)
{
	if (index < tap->source.perf_events)
		return (uintptr_t)tap->source.perf_pages[index];
	return index ? 0 : (uintptr_t)tap->source.device_mapping;
}

/* An event that is read directly lives as long as its page is mapped, and needs no descriptor. */
static inline int pmcyc_tap_open_events_(struct pmcyc_tap_ *tap)
{
	const struct pmcyc_tap_plan_ *plan = &tap->shared->plan;
	int err = 0;

	pmcyc_perf_close_(&tap->source, 0);
	for (uint32_t i = 0; i < plan->pmus && i < PMCYC_MAX_PMUS && !err; i++) {
		err = pmcyc_perf_add_(&tap->source, plan->cycles[i].type, plan->cycles[i].code);
		if (!tap->source.by_call)
			pmcyc_close_fd_(&tap->source.perf_fds[i], PMCYC_PERF_IOC_ID_);
	}
	if (err)
		pmcyc_perf_close_(&tap->source, 0);
	return err;
}

/* Makes quick reads fail until the next view is resumed. */
static inline void pmcyc_tap_suspend_(struct pmcyc_tap_ *tap)
{
	tap->reader.owner = &pmcyc_tap_nobody_;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/*
 * Opens a closed tap for the calling thread. Without "may_hold", or if that fails, the tap holds
 * no descriptor or mapping of its own. The module then still gives cycles, but more reads need a
 * system call; the perf sources give way to the timer. Returns whether the tap holds any.
 */
static inline int pmcyc_tap_open_(struct pmcyc_tap_ *tap, struct pmcyc_tap_shared_ *shared,
				  const uintptr_t *owner, int may_hold)
{
	struct pmcyc_source_ *source = &tap->source;

	tap->shared = shared;
	tap->owner = owner;
	tap->thread_id = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
	shared->section.signature = PMCYC_RSEQ_SIGNATURE_;
	shared->section.abort = (uintptr_t)&shared->section.abort_target;
	source->kind = (enum pmcyc_source)shared->plan.source;
	source->counts = PMCYC_HAVE_COUNTER ? shared->plan.counts : 0;
	source->trapped = shared->plan.trapped != 0;
	source->by_call = pmcyc_is_read_by_call_(source->kind);
	source->lowest_fd = source->by_call ? shared->lowest_fd : PMCYC_LOWEST_FD_;
	if (source->counts & PMCYC_COUNTS_CPU) {
		pmcyc_tap_find_device_(tap, 1);
		if (may_hold && pmcyc_fd_is_marked_(&source->device) &&
		    !pmcyc_module_ioctl_(source, PMCYC_IOC_CHECK_THREAD_PAGE))
			source->device_mapping =
				pmcyc_map_(source->device.number, PMCYC_THREAD_PAGE_OFFSET);
		source->thread_page = (const struct pmcyc_thread_page *)source->device_mapping;
		pmcyc_module_track_delays_(source);
	} else if (source->counts && (!may_hold || pmcyc_tap_open_events_(tap))) {
		source->kind = PMCYC_SOURCE_TIMER;
		source->counts = source->by_call = 0;
	}
	return source->thread_page || source->perf_events;
}

/* "forked" says that this is a child's copy of its parent's tap, whose mappings are gone. */
static inline void pmcyc_tap_close_(struct pmcyc_tap_ *tap, int forked)
{
	const struct pmcyc_tap_ closed = PMCYC_TAP_CLOSED_;

	tap->source.device.number = 0; /* the descriptor is the process's */
	pmcyc_module_close_(&tap->source, forked);
	pmcyc_perf_close_(&tap->source, forked);
	*tap = closed;
}

static inline enum pmcyc_source pmcyc_tap_source_(const struct pmcyc_tap_ *tap)
{
	return tap->source.kind;
}

/* Sets the view's reader. Returns 0 or -errno. */
static inline int pmcyc_tap_check_counter_(struct pmcyc_tap_ *tap, struct pmcyc_reader_ *reader)
{
	struct pmcyc_source_ *source = &tap->source;
	int err;

	if (!source->counts)
		return -ENODEV;
	if (source->counts & PMCYC_COUNTS_CPU) {
		err = pmcyc_module_check_(source, reader);
		if (err == -EBADF)
			pmcyc_tap_find_device_(tap, 0);
		return err == -EBADF ? pmcyc_module_check_(source, reader) : err;
	}
	if (!source->by_call)
		return pmcyc_perf_watch_(source, reader) ? 0 : -EBUSY;
	if (pmcyc_perf_read_by_call_(source) != PMCYC_NO_CYCLES_)
		return 0;
	/* The count starts again from 0, so this view has none. */
	if (pmcyc_tap_may_reopen_(tap->shared))
		pmcyc_tap_open_events_(tap);
	return -EBUSY;
}

/* The number of the thread's context switches so far. Without an answer, there may have been one. */
static inline uint64_t pmcyc_tap_switches_(const struct pmcyc_tap_ *tap)
{
	const int64_t count = pmcyc_count_switches_();

	return count < 0 ? tap->switches + 1 : (uint64_t)count;
}

/*
 * Asks the kernel about the thread, and makes a reading that cannot fail. The reader's word is
 * sampled before the count of switches, so a switch during this function fails the next quick read.
 */
static inline void pmcyc_tap_look_(struct pmcyc_tap_ *tap, struct pmcyc_tap_view_ *view)
{
	const struct pmcyc_tap_plan_ *plan = &tap->shared->plan;
	volatile uint64_t *rseq_cs = pmcyc_rseq_cs_(&tap->reader.spare_rseq_cs);
	struct pmcyc_reading_ now = { PMCYC_NO_CYCLES_, 0 };
	struct pmcyc_reader_ *reader = &view->reader;

	reader->word = NULL;
	reader->expected = reader->base = 0;
	if (pmcyc_tap_check_counter_(tap, reader))
		reader->method = PMCYC_READ_TIMER_ONLY_;
	else if (tap->source.by_call)
		reader->method = PMCYC_READ_CYCLE_COUNTER_;
	reader->rseq_cs = pmcyc_reads_pmu_(&tap->source) ? rseq_cs : &tap->reader.spare_rseq_cs;
	if (plan->watches_rseq_cs && !pmcyc_reads_pmu_(&tap->source) && pmcyc_rseq_cs_(NULL)) {
		*rseq_cs = reader->expected = (uintptr_t)&tap->shared->section;
		reader->word = rseq_cs;
	}
	view->switches = pmcyc_tap_switches_(tap);
	view->switched = view->switches != tap->switches;
	view->cpu = pmcyc_cpu_();
	view->same_cpu = view->cpu == tap->cpu;
	pmcyc_barrier_();
	if (reader->method != PMCYC_READ_TIMER_ONLY_)
		now = pmcyc_read_afresh_(&tap->source);
	view->cycles = now.cycles;
	view->ticks = now.ticks ? now.ticks : pmcyc_tap_ticks_(plan);
}

/* Declares that the thread has not been switched out between the resumed view and these ticks. */
static inline void pmcyc_tap_trust_(struct pmcyc_tap_ *tap, uint64_t ticks)
{
	tap->reader.clean_at = ticks;
}

/*
 * Lets reads go on from a view. Returns whether a quick read is then enough, and needs no
 * pmcyc_tap_kept_cpu_(). The expected value is stored last: if a signal handler has resumed a
 * newer view meanwhile, this older value fails the next read.
 */
static inline int pmcyc_tap_resume_(struct pmcyc_tap_ *tap, const struct pmcyc_tap_view_ *view)
{
	pmcyc_tap_suspend_(tap);
	tap->switches = view->switches;
	tap->cpu = view->cpu;
	tap->reader.rseq_cs = view->reader.rseq_cs;
	tap->reader.method = view->reader.method;
	tap->reader.base = view->reader.base;
	tap->reader.word = view->reader.word ? view->reader.word : &tap->reader.expected;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	tap->reader.expected = view->reader.expected;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!tap->source.by_call)
		tap->reader.owner = tap->owner;
	return view->reader.word && !tap->source.by_call;
}

/* Reads a source that no quick read can. After a known switch, it leaves the cycles alone. */
static inline void pmcyc_tap_read_by_call_(const struct pmcyc_tap_ *tap, uint64_t *cycles,
					   uint64_t *ticks)
{
	const int counts = tap->reader.method != PMCYC_READ_TIMER_ONLY_;
	uint64_t count;

	if (!tap->source.by_call || !tap->reader.word)
		return;
	count = counts ? pmcyc_perf_read_by_call_(&tap->source) : PMCYC_NO_CYCLES_;
	*ticks = pmcyc_tap_ticks_(&tap->shared->plan);
	if ((!counts || count != PMCYC_NO_CYCLES_) && *tap->reader.word == tap->reader.expected)
		*cycles = count;
}

/* After a quick read has failed: returns whether only an interrupt was the cause, which is then forgotten. */
static inline int pmcyc_tap_forget_interrupts_(struct pmcyc_tap_ *tap)
{
	const uint64_t word = tap->source.thread_page ? tap->source.thread_page->events : 0;
	const uint64_t change = word ^ tap->reader.expected;

	/* The module can get a lost counter back in any interrupt, which only a look would notice. */
	if (!tap->source.thread_page || tap->reader.method == PMCYC_READ_TIMER_ONLY_ || !change ||
	    change >= PMCYC_ONE_SWITCH)
		return 0;
	tap->reader.expected = word;
	return 1;
}

/* A quick read, for C code. The cycles are 0 if it has failed. */
static inline void pmcyc_tap_read_(const struct pmcyc_tap_ *tap, uint64_t *cycles, uint64_t *ticks)
{
	struct pmcyc_reading_ now;

	PMCYC_TRY_READ_(PMCYC_READ_LAST_, &tap->reader, now);
	*cycles = now.cycles;
	*ticks = now.ticks;
}

/* The thread's page, if the module adds up its delays there; otherwise null. */
static inline const volatile struct pmcyc_thread_page *
pmcyc_tap_delays_(const struct pmcyc_tap_ *tap)
{
	const volatile struct pmcyc_thread_page *page = tap->source.thread_page;

	return page && page->delay_count ? page : NULL;
}

/* Whether a switch before a successful reading, with these ticks, is ruled out with no system call. */
static inline int pmcyc_tap_kept_cpu_(struct pmcyc_tap_ *tap, uint64_t ticks)
{
	if (tap->reader.word == &tap->reader.expected &&
	    ticks > tap->reader.clean_at + tap->shared->plan.shortest_switch)
		return 0;
	tap->reader.clean_at = ticks;
	return 1;
}

/* The same question, for the kernel. */
static inline int pmcyc_tap_ask_if_kept_cpu_(const struct pmcyc_tap_ *tap)
{
	return pmcyc_tap_switches_(tap) == tap->switches;
}

static inline uint64_t pmcyc_tap_ticks_after_chain_(const struct pmcyc_tap_plan_ *plan,
						    unsigned long rounds)
{
	pmcyc_barrier_();
	pmcyc_run_chain_(rounds);
	pmcyc_barrier_();
	return pmcyc_tap_ticks_(plan);
}

/* One try of probe.h's chain, with each addition taken as one cycle. Returns Hz, or 0. */
static inline uint64_t pmcyc_tap_try_rate_(const struct pmcyc_tap_plan_ *plan, uint64_t guess)
{
	const uint64_t rounds =
		plan->try_length * guess / plan->tick_hz / PMCYC_ADDITIONS_PER_ROUND_ + 1;
	const uint64_t start = pmcyc_tap_ticks_after_chain_(plan, 1);
	const uint64_t middle = pmcyc_tap_ticks_after_chain_(plan, 1);
	const uint64_t end = pmcyc_tap_ticks_after_chain_(plan, 1 + (unsigned long)rounds);
	const int64_t ticks = (int64_t)(end - 2 * middle + start);

	return ticks > 0 ? rounds * PMCYC_ADDITIONS_PER_ROUND_ * plan->tick_hz / (uint64_t)ticks :
			   0;
}

/*
 * Measures the core's speed in Hz, and returns the known rate if the first try agrees with it.
 * Otherwise it takes the second fastest of several tries, since one try alone can be too fast.
 */
static inline uint64_t pmcyc_tap_probe_(const struct pmcyc_tap_plan_ *plan, uint64_t known)
{
	uint64_t fastest = pmcyc_tap_try_rate_(plan, known), second = 0;

	if (fastest - (known - known / PMCYC_TAP_SAME_RATE_) <= known / PMCYC_TAP_SAME_RATE_ * 2)
		return known;
	for (int tries = 0; tries < PMCYC_FEWEST_TRIES_; tries++) {
		const int plausible = fastest < known * PMCYC_WIDEST_GUESS_ &&
				      fastest > known / PMCYC_WIDEST_GUESS_;
		const uint64_t hz = pmcyc_tap_try_rate_(plan, plausible ? fastest : known);

		second = hz > fastest ? fastest : hz > second ? hz : second;
		fastest = hz > fastest ? hz : fastest;
	}
	return second ? second : known;
}

#endif
