/* SPDX-License-Identifier: MIT */
/* A queue's poll that reads the timer too: after a long gap or a switch, once in a while, or with no counter. */
#ifndef PMCYC_IMPL_POLL_LOOP_H
#define PMCYC_IMPL_POLL_LOOP_H

/* A probe of the speed holds the loop up for microseconds, so they are this far apart. */
#define PMCYC_POLL_PROBE_GAP_NS_ 20e6

/* Where only a system call can tell of a switch, a shorter gap is taken to have none. */
#define PMCYC_POLL_ASK_NS_ 50e3

PMCYC_INLINE_ void pmcyc_store_(uint64_t *word, uint64_t value)
{
	__atomic_store_n(word, value, __ATOMIC_RELAXED);
}

/* Orders the accesses around it. ThreadSanitizer has no fences, and gcc warns of that. */
PMCYC_INLINE_ void pmcyc_order_(void)
{
#ifndef __SANITIZE_THREAD__
	__atomic_thread_fence(__ATOMIC_ACQ_REL);
#endif
}

static inline void pmcyc_copy_words_(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		pmcyc_store_((uint64_t *)to + i, pmcyc_load_((const uint64_t *)from + i));
}

/* Six bits each of the exponent and the fraction of a float: half the instructions of a histogram's bucket. */
PMCYC_INLINE_ size_t pmcyc_poll_bucket_(uint64_t cycles)
{
	const float value = (float)(int64_t)cycles;
	uint32_t bits;

	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits >> 17 & (PMCYC_POLL_BUCKETS_ - 1);
}

PMCYC_API_ void pmcyc_poll_loop_init(struct pmcyc_poll_loop *loop, struct pmcyc_clock *c)
{
	memset(loop, 0, sizeof(*loop));
	loop->clock_ = c;
	loop->summary_.hz = pmcyc_hz(c);
}

PMCYC_API_ void pmcyc_poll_queue_init(struct pmcyc_poll_queue *queue, struct pmcyc_poll_loop *loop,
				      uint64_t id)
{
	memset(queue, 0, sizeof(*queue));
	queue->loop_ = loop;
	queue->clock_ = loop->clock_;
	queue->epoch_ = PMCYC_NO_EPOCH_;
	queue->id_ = id;
	for (struct pmcyc_poll_queue **end = &loop->queues_;; end = &(*end)->next_) {
		if (!*end) {
			__atomic_store_n(end, queue, __ATOMIC_RELEASE);
			return;
		}
	}
}

/* The queue of the loop's last poll, and that poll's packets. */
static inline struct pmcyc_poll_queue *pmcyc_poll_last_(const struct pmcyc_poll_loop *loop,
							uint64_t *packets)
{
	struct pmcyc_poll_queue *queue = loop->queues_;

	while (loop->charged_ != &queue->counts_.empty_cycles &&
	       loop->charged_ != &queue->counts_.busy_cycles)
		queue = queue->next_;
	*packets = loop->charged_ == &queue->counts_.busy_cycles ? queue->last_packets_ : 0;
	return queue;
}

static inline void pmcyc_poll_leave_out_(struct pmcyc_poll_loop *loop, uint64_t spoiled)
{
	uint64_t packets;
	struct pmcyc_poll_queue *queue = pmcyc_poll_last_(loop, &packets);

	pmcyc_add_(&queue->counts_.spoiled, spoiled);
	pmcyc_add_(&queue->counts_.uncharged_packets, packets);
}

PMCYC_API_ void pmcyc_poll_queue_resume(struct pmcyc_poll_queue *queue)
{
	queue->epoch_ = PMCYC_NO_EPOCH_;
}

PMCYC_API_ void pmcyc_poll_loop_resume(struct pmcyc_poll_loop *loop)
{
	if (loop->charged_)
		pmcyc_poll_leave_out_(loop, 0);
	loop->charged_ = NULL;
	loop->usual_gap_ = 0;
	for (struct pmcyc_poll_queue *queue = loop->queues_; queue; queue = queue->next_)
		queue->epoch_ = PMCYC_NO_EPOCH_;
}

/* The gap has just ended, and is longer than the shortest that is kept. */
static inline void pmcyc_poll_keep_gap_(struct pmcyc_poll_loop *loop, struct pmcyc_span span)
{
	struct pmcyc_poll_loop_summary *s = &loop->summary_;
	size_t place = s->gap_count < PMCYC_POLL_GAPS ? (size_t)s->gap_count : PMCYC_POLL_GAPS - 1;
	struct pmcyc_poll_gap gap = { 0, (uint64_t)span.ns, 0, 0, span.flags, { 0, 0, 0 } };

	gap.start_ns = pmcyc_now_ns(loop->clock_) - gap.ns;
	gap.queue = pmcyc_poll_last_(loop, &gap.packets)->id_;
	pmcyc_add_(&loop->version_, 1);
	pmcyc_order_();
	pmcyc_store_(&s->gap_count, place + 1);
	for (; place && s->gaps[place - 1].ns < gap.ns; place--)
		pmcyc_copy_words_(&s->gaps[place], &s->gaps[place - 1], sizeof(gap));
	pmcyc_copy_words_(&s->gaps[place], &gap, sizeof(gap));
	__atomic_store_n(&loop->version_, loop->version_ + 1, __ATOMIC_RELEASE);
}

/* What a gap must exceed to be kept. The margin keeps equal ones on the usual path. */
static inline double pmcyc_poll_long_ns_(const struct pmcyc_poll_loop *loop)
{
	return 1.01 * (double)loop->summary_.gaps[PMCYC_POLL_GAPS - 1].ns + 1;
}

/* The gap that ends now. After a switch, its cycles are those of its time. */
static inline struct pmcyc_span pmcyc_poll_gap_(const struct pmcyc_poll_loop *loop,
						struct pmcyc_reading_ now, unsigned int flags)
{
	const struct pmcyc_clock *c = loop->clock_;
	/* The last poll read no timer, but was at most 65,536 cycles after one that did. */
	const double before = (double)(loop->last_ - loop->timed_.cycles);
	const double timed =
		(double)(int64_t)(now.ticks - loop->timed_.ticks) * c->cycles_per_tick - before;
	const double counted = (double)(int64_t)(now.cycles - loop->last_);
	struct pmcyc_span gap = { timed > 0 ? (uint64_t)(timed + 0.5) : 0,
				  timed > 0 ? timed * c->ns_per_cycle : 0, flags, 0 };

	if (flags || !loop->counted_)
		return gap;
	gap.cycles = counted > 0 ? (uint64_t)counted : 0;
	if (pmcyc_distance_(counted, timed) <= c->slack + 0.02 * (before + counted))
		gap.ns = counted * c->ns_per_cycle;
	else
		gap.flags = PMCYC_RATE_CHANGED;
	/* Of a short gap, the disagreement is more likely from before it: share it out. */
	if (gap.flags && counted < before)
		gap.ns = counted * (timed + before) / (counted + before) * c->ns_per_cycle;
	return gap;
}

/* Charges the last poll. Returns the gap's cycles. */
static inline uint64_t pmcyc_poll_end_(struct pmcyc_poll_loop *loop, struct pmcyc_reading_ now,
				       unsigned int flags)
{
	const struct pmcyc_span gap = pmcyc_poll_gap_(loop, now, flags);
	const double ns =
		(double)(int64_t)(now.ticks - loop->timed_.ticks) * loop->clock_->ns_per_tick;
	const double kept_ns = flags ? ns - gap.ns : ns;
	struct pmcyc_poll_loop_summary *s = &loop->summary_;

	if (gap.ns > pmcyc_poll_long_ns_(loop))
		pmcyc_poll_keep_gap_(loop, gap);
	if (flags) {
		pmcyc_poll_leave_out_(loop, 1);
		pmcyc_add_(&s->switched_ns, (uint64_t)gap.ns);
	} else {
		pmcyc_add_(loop->charged_, gap.cycles);
	}
	pmcyc_add_(&s->cycles, loop->last_ - loop->timed_.cycles + (flags ? 0 : gap.cycles));
	pmcyc_add_(&s->ns, kept_ns > 0 ? (uint64_t)(kept_ns + 0.5) : 0);
	return gap.cycles;
}

/* The count is now another CPU's, or has paused. Moves each queue's last poll, so that intervals go on. */
static inline void pmcyc_poll_move_counts_(struct pmcyc_poll_loop *loop, uint64_t by)
{
	for (struct pmcyc_poll_queue *queue = loop->queues_; queue; queue = queue->next_) {
		queue->last_ += by;
		if (queue->epoch_ != PMCYC_NO_EPOCH_)
			queue->epoch_ = loop->clock_->epoch;
	}
}

static inline unsigned int pmcyc_poll_switch_flags_(struct pmcyc_poll_loop *loop, uint64_t ticks)
{
	struct pmcyc_clock *c = loop->clock_;

	if (!c->counts && !c->rseq_tells && loop->charged_ && c->epoch == loop->epoch_ &&
	    (double)(ticks - loop->timed_.ticks) * c->ns_per_tick < PMCYC_POLL_ASK_NS_)
		return 0;
	return pmcyc_switch_flags_(c, loop->epoch_);
}

/* Both counters; with no cycles if the source has none. It has no barrier then, as it is made for every poll. */
static inline struct pmcyc_reading_ pmcyc_poll_read_(struct pmcyc_clock *c)
{
	struct pmcyc_reading_ now = { PMCYC_NO_CYCLES_, 0 };

	if (c->counts)
		pmcyc_prepare_(c);
	now.cycles = pmcyc_source_cycles_(c);
	if (c->counts)
		pmcyc_barrier_();
	now.ticks = pmcyc_source_ticks_(c);
	return now;
}

/* Keeps pmcyc_hz() up to date. The time of a probe belongs to the poll, and to the gap that follows. */
static inline void pmcyc_poll_follow_speed_(struct pmcyc_poll_loop *loop, struct pmcyc_reading_ now)
{
	const struct pmcyc_stretch_ no_span = { 0, 0, 0 };
	struct pmcyc_poll_loop_summary *s = &loop->summary_;
	struct pmcyc_clock *c = loop->clock_;

	if (loop->counted_ && !c->misses_time)
		pmcyc_learn_(c, now, no_span);
	else if ((double)(now.ticks - c->probed_at) * c->ns_per_tick >= PMCYC_POLL_PROBE_GAP_NS_)
		pmcyc_probe_if_due_(c, now.ticks);
	if (pmcyc_hz(c) == s->hz)
		return;
	pmcyc_add_(&s->speed_changes,
		   pmcyc_distance_((double)pmcyc_hz(c), (double)s->hz) > 0.02 * (double)s->hz);
	pmcyc_store_(&s->hz, pmcyc_hz(c));
}

PMCYC_SLOW_PATH_ void pmcyc_poll_received_slowly_(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	struct pmcyc_poll_loop *loop = queue->loop_;
	struct pmcyc_clock *c = loop->clock_;
	const struct pmcyc_reading_ read = pmcyc_poll_read_(c);
	const uint64_t epoch = c->epoch, counted = read.cycles != PMCYC_NO_CYCLES_;
	const struct pmcyc_reading_ now = { counted ? read.cycles :
						      pmcyc_estimate_(c, read.ticks) + 1,
					    read.ticks };
	unsigned int flags = pmcyc_poll_switch_flags_(loop, now.ticks);

	/* A counter that was lost, or came back. */
	flags |= counted != loop->counted_ ? PMCYC_PREEMPTED : 0;
	if (loop->charged_) {
		const uint64_t expected = loop->last_ + pmcyc_poll_end_(loop, now, flags);

		if (flags)
			pmcyc_poll_move_counts_(loop, now.cycles - expected);
	}
	if (queue->epoch_ == PMCYC_NO_EPOCH_ || (int64_t)(now.cycles - queue->last_) < 0)
		pmcyc_add_(&queue->counts_.first_polls, 1);
	else
		pmcyc_add_(&queue->counts_.intervals[pmcyc_poll_bucket_(now.cycles - queue->last_)],
			   1);
	pmcyc_poll_begin_(loop, queue, now.cycles, packets);

	/* If the switch came just after the reading, that reading is the old CPU's: the next poll is slow too. */
	loop->epoch_ = counted ? epoch : c->epoch;
	queue->epoch_ = c->epoch;
	loop->timed_ = now;
	loop->counted_ = counted;
	pmcyc_poll_follow_speed_(loop, now);
	loop->timer_due_ = now.cycles + PMCYC_UNTIMED_CYCLES_;
	loop->usual_gap_ = counted && epoch == c->epoch ?
				   (uint64_t)(pmcyc_poll_long_ns_(loop) / c->ns_per_cycle) :
				   0;
	pmcyc_store_(&loop->summary_.cpu, (c->epoch & PMCYC_EPOCH_CPU_) >> 32);
	if (!counted) {
		pmcyc_store_(&loop->summary_.flags, PMCYC_ESTIMATED);
		pmcyc_store_(&queue->counts_.flags, PMCYC_ESTIMATED);
	}
}

#endif
