/* SPDX-License-Identifier: MIT */
/* Catching up after a context switch, a fork or the loss of a descriptor. */
#ifndef PMCYC_IMPL_EPOCH_H
#define PMCYC_IMPL_EPOCH_H

/*
 * An epoch changes whenever the clock's thread has left its CPU. It holds
 * the thread's count of context switches in the low 32 bits, then the CPU, then
 * the clock's count of owners.
 */
#define PMCYC_EPOCH_CPU_ (UINT64_C(0xffff) << 32)
#define PMCYC_EPOCH_OWNER_ (UINT64_C(0xffff) << 48)

#if PMCYC_HAVE_COUNTER
/* Whether to try opening what was lost: ten times a second at most, in case that keeps failing. */
static inline int pmcyc_may_reopen_(struct pmcyc_clock *c)
{
	return pmcyc_ticks() >= c->page->reopen_after;
}

static inline int pmcyc_note_reopening_(struct pmcyc_clock *c, int err)
{
	c->page->reopen_after = err ? pmcyc_ticks() + c->tick_hz / 10 : 0;
	return err;
}

static inline void pmcyc_recheck_module_(struct pmcyc_clock *c)
{
	int err = pmcyc_module_check_cpu_(c);

	if (err == -EBADF && pmcyc_may_reopen_(c) &&
	    !pmcyc_note_reopening_(c, pmcyc_module_open_(c)))
		err = pmcyc_module_check_cpu_(c);
	c->has_counter = !err;
}

/* New events count from 0, so the epoch says that they are another counter. */
static inline void pmcyc_recheck_perf_(struct pmcyc_clock *c, int new_owner)
{
	if (!new_owner && c->has_counter && pmcyc_source_cycles_(c) == PMCYC_NO_CYCLES_)
		pmcyc_perf_enable_again_(c);
	if (!new_owner && (c->has_counter || !pmcyc_may_reopen_(c)))
		return;
	pmcyc_perf_close_(c);
	pmcyc_set_owner_(c);
	c->has_counter = !pmcyc_note_reopening_(c, pmcyc_perf_open_(c));
	if (!new_owner && c->has_counter) {
		c->generation++;
		c->count_flags ^= c->gave_count ? PMCYC_PREEMPTED : 0;
	}
}

/* The routines that may read for this clock now, or null. */
static inline const uintptr_t *pmcyc_choose_routines_(const struct pmcyc_clock *c,
						      const struct pmcyc_routines_ *routines)
{
	if (!routines || !c->has_counter)
		return NULL;
	if (c->source == PMCYC_SOURCE_PERF && c->perf_lock_word)
		return c->trapped ? routines->perf_trapped : routines->perf;
	if (c->source == PMCYC_SOURCE_MODULE && c->rseq_tells)
		return routines->module;
	return c->source == PMCYC_SOURCE_TIMER && c->rseq_tells ? routines->timer : NULL;
}
#endif

static inline void pmcyc_forget_overheads_(struct pmcyc_clock *c)
{
	for (int i = 0; i < PMCYC_BUILDS_; i++) {
		c->page->builds[i].window = 0;
		c->page->builds[i].subtracted = INT64_MAX; /* no cycles-only span is that long */
	}
}

/* Lets spans read inline for as long as this epoch lasts, if they can. */
static inline void pmcyc_start_inline_reads_(struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	struct pmcyc_page_ *page = c->page;
	const struct pmcyc_routines_ *routines = page->routines;
	const uintptr_t *code = pmcyc_choose_routines_(c, routines);
	const volatile uint64_t *word = c->uses_rseq ? pmcyc_rseq_word_() : NULL;
	const int check_owner = c->shared || !c->rseq_tells || !word;

	if (!code || (!word && !c->perf_lock_word))
		return;
	c->page->reads_fail = 0;
	/* Overheads that were measured with no counter. */
	if (!(c->measured_path & 1))
		pmcyc_forget_overheads_(c);
	/* Without perf's lock, the page's version stands in: it is always 0. */
	page->lock_word = c->perf_lock_word ? c->perf_lock_word : (const uint32_t *)(void *)page;
	page->lock = c->perf_lock_seen;
	for (int read = 0; read < PMCYC_READS_; read++) {
		page->reads[read].word_offset = (int64_t)((uintptr_t)(word ? word : &page->self) -
							  (uintptr_t)pmcyc_thread_());
		page->after_owner[read] = code[read];
		page->reads[read].code = check_owner ? routines->check_owner[read] : code[read];
	}
#else
	(void)c;
#endif
}

/* After a switch: is the counter still ours, here and for this thread? */
static inline void pmcyc_recheck_source_(struct pmcyc_clock *c, int new_owner)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_MODULE)
		pmcyc_recheck_module_(c);
	else if (c->counts)
		pmcyc_recheck_perf_(c, new_owner);
#endif
	if (new_owner)
		pmcyc_set_owner_(c);
}

/* Whether c->epoch is sure to be up to date. A forked child has no page of perf's. */
PMCYC_INLINE_ int pmcyc_epoch_is_current_(const struct pmcyc_clock *c)
{
	if (!pmcyc_owned_(c))
		return 0;
	if (c->perf_lock_word)
		return *c->perf_lock_word == c->perf_lock_seen;
	return c->rseq_tells && pmcyc_rseq_is_set_(c);
}

/* From here on, a switch cannot go unseen. Returns the CPU's number, or a negative value. */
static inline int32_t pmcyc_expect_next_switch_(struct pmcyc_clock *c)
{
	const int32_t cpu = pmcyc_rseq_set_(c);

#if PMCYC_HAVE_COUNTER
	const struct pmcyc_routines_ *routines = c->page->routines;

	if (c->source == PMCYC_SOURCE_PERF) {
		c->perf_lock_word = pmcyc_perf_sync_(c) ? &c->perf_page->lock : NULL;
		c->perf_lock_seen = (uint32_t)c->perf_lock;
		c->page->base = c->perf_base;
		c->page->counter_code = (routines ? routines->counter_code : 0) +
					c->perf_index * PMCYC_COUNTER_CODE_SIZE_;
	}
#endif
	return cpu;
}

/* The module can lose its counter with no switch. */
static inline int pmcyc_seems_to_have_counter_(const struct pmcyc_clock *c)
{
#if PMCYC_HAVE_COUNTER
	if (c->source == PMCYC_SOURCE_MODULE && c->has_counter)
		return pmcyc_counter_is_readable_();
#endif
	return c->has_counter;
}

/* Brings c->epoch up to date by asking the kernel. If that does not say, it takes there to be a switch. */
PMCYC_OUTLINE_ void pmcyc_update_epoch_(struct pmcyc_clock *c)
{
	int32_t cpu = (pmcyc_stop_inline_reads_(c->page), pmcyc_expect_next_switch_(c));
	const int64_t switches = pmcyc_switches_();
	uint64_t place = (uint32_t)(switches < 0 ? c->epoch + 1 : (uint64_t)switches);

	if (cpu < 0)
		pmcyc_sys_(SYS_getcpu, (long)&cpu, 0, 0, 0, 0);
	place |= (uint64_t)(uint32_t)cpu << 32 & PMCYC_EPOCH_CPU_;
	if (place != (c->epoch & ~PMCYC_EPOCH_OWNER_) || !pmcyc_owned_(c) ||
	    !pmcyc_seems_to_have_counter_(c)) {
		const int32_t thread = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
		const int new_owner = thread != c->thread || !pmcyc_owned_(c);

		c->check_overhead |= ((place ^ c->epoch) & PMCYC_EPOCH_CPU_) != 0;
		/* A thread's counter has paused, which could hide a rise in speed. */
		if (c->counts & PMCYC_COUNTS_THREAD)
			c->kept_window = 0;
		c->thread = thread;
		c->generation += (uint32_t)new_owner;
		pmcyc_recheck_source_(c, new_owner);
		c->epoch = place | (uint64_t)c->generation << 48;
	}
	/* The top bits keep it apart from a page's address, and from what others keep there. */
	if (switches >= 0)
		c->page->key =
			UINT64_C(0xc5) << 56 ^ (uint64_t)c->thread << 32 ^ (uint64_t)switches;
	pmcyc_start_inline_reads_(c);
}

/* Gets ready for a read. Returns whether that can be made inline. */
PMCYC_SLOW_PATH_ int pmcyc_prepare_(struct pmcyc_clock *c)
{
	const uint32_t generation = c->generation;

	/* Where the module has no counter, it may get one back at any time. */
	if (!pmcyc_epoch_is_current_(c) || !pmcyc_seems_to_have_counter_(c) ||
	    (c->perf_lock_word && c->uses_rseq && !pmcyc_rseq_is_set_(c)))
		pmcyc_update_epoch_(c);
	/* New events have new pages. */
	if (c->generation != generation)
		pmcyc_update_epoch_(c);
	return c->page->reads[PMCYC_READ_FIRST_].code != 0;
}

/* One reading with both counters, for learning the rate. */
static inline struct pmcyc_reading_ pmcyc_read_now_(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ reading;
	struct pmcyc_mark now;

	PMCYC_CALL_ROUTINE_(c, PMCYC_READ_LAST_, "", now);
	reading.cycles = now.cycles_;
	reading.ticks = now.ticks_;
	return now.cycles_ && c->counts ? reading : pmcyc_read_slowly_(c, now.reserved_, 1);
}

/* PMCYC_MIGRATED and PMCYC_PREEMPTED, for a span that began in this epoch. */
static inline unsigned int pmcyc_switch_flags_(struct pmcyc_clock *c, uint64_t epoch)
{
	if (!pmcyc_epoch_is_current_(c))
		pmcyc_update_epoch_(c);
	if ((c->epoch ^ epoch) & (PMCYC_EPOCH_CPU_ | PMCYC_EPOCH_OWNER_))
		return PMCYC_MIGRATED | PMCYC_PREEMPTED;
	return c->epoch != epoch ? PMCYC_PREEMPTED : 0;
}

/* The cycles between two counts, or PMCYC_NO_CYCLES_ if they do not belong together. */
static inline uint64_t pmcyc_cycles_between_(const struct pmcyc_clock *c, uint64_t epoch,
					     uint64_t first, uint64_t last)
{
	const uint64_t other_counter =
		PMCYC_EPOCH_OWNER_ | (c->counts & PMCYC_COUNTS_CPU ? PMCYC_EPOCH_CPU_ : 0);

	/* A count that stands still or goes back has been tampered with. */
	if (!c->counts || ((c->epoch ^ epoch) & other_counter) || first == PMCYC_NO_CYCLES_ ||
	    last == PMCYC_NO_CYCLES_ || last <= first)
		return PMCYC_NO_CYCLES_;
	return last - first;
}

#endif
