/* SPDX-License-Identifier: MIT */
/* The usual path of a queue's poll: a short gap, a counter that is read directly, and no context switch. */
#ifndef PMCYC_IMPL_POLL_LOOP_INLINE_H
#define PMCYC_IMPL_POLL_LOOP_INLINE_H

PMCYC_SLOW_PATH_ void pmcyc_poll_received_slowly_(struct pmcyc_poll_queue *queue, uint64_t packets);

/* Counts a poll's packets, and makes it the loop's last. */
PMCYC_INLINE_ void pmcyc_poll_begin_(struct pmcyc_poll_loop *loop, struct pmcyc_poll_queue *queue,
				     uint64_t now, uint64_t packets)
{
	struct pmcyc_poll_counts_ *counts = &queue->counts_;
	uint64_t *charged = &counts->empty_cycles, *word;

	queue->last_ = now;
	if (!PMCYC_LIKELY_(!packets)) {
		charged = &counts->busy_cycles;
		queue->last_packets_ = packets;
		if (!PMCYC_LIKELY_(packets < PMCYC_POLL_BURSTS_)) {
			pmcyc_add_(&counts->more_packets, packets - (PMCYC_POLL_BURSTS_ - 1));
			packets = PMCYC_POLL_BURSTS_ - 1;
		}
		word = counts->bursts + packets;
		PMCYC_AS_WRITTEN_(word);
		pmcyc_add_(word, 1);
	}
	loop->last_ = now;
	loop->charged_ = charged;
}

PMCYC_HOT_ int pmcyc_poll_try_received(struct pmcyc_poll_queue *queue, uint64_t packets)
{
#if PMCYC_HAVE_COUNTER
	struct pmcyc_poll_loop *loop = queue->loop_;
	struct pmcyc_mark now;

	PMCYC_CALL_ROUTINE_(queue->clock_, PMCYC_READ_PLAIN_, "", now);
	/* In C, gcc takes a third more. If nothing was read, the cycles are 0, and the gap is huge. */
	/* clang-format off */
	__asm__ goto("ldp x12, x13, [%[loop]]\n\t" /* last_, charged_ */
		     "ldp x14, x15, [%[loop], 16]\n\t" /* usual_gap_, timer_due_ */
		     "sub x12, %[now], x12\n\t"
		     "cmp x12, x14\n\t"
		     "ccmp %[now], x15, 2, lo\n\t"
		     "ldp x14, x15, [%[queue], 16]\n\t" /* last_, epoch_ */
		     "ccmp %[epoch], x15, 0, lo\n\t"
		     "b.ne %l[pmcyc_unusual_]\n\t"
		     "ldr x15, [x13]\n\t"
		     "add x15, x15, x12\n\t"
		     "str x15, [x13]\n\t"
		     /* As pmcyc_poll_bucket_(). */
		     "sub x14, %[now], x14\n\t"
		     "scvtf s31, x14\n\t"
		     "fmov w14, s31\n\t"
		     "ubfx x14, x14, 17, 12\n\t"
		     "add x14, %[queue], x14, lsl 3\n\t"
		     "ldr x15, [x14, %[intervals]]\n\t"
		     "add x15, x15, 1\n\t"
		     "str x15, [x14, %[intervals]]"
		     :
		     : [loop] "r"(loop), [queue] "r"(queue), [now] "r"(now.cycles_), [epoch] "r"(now.epoch_),
		       [intervals] "i"(offsetof(struct pmcyc_poll_queue, counts_.intervals))
		     : "x12", "x13", "x14", "x15", "v31", "cc", "memory"
		     : pmcyc_unusual_);
	/* clang-format on */
	pmcyc_poll_begin_(loop, queue, now.cycles_, packets);
	return 1;
pmcyc_unusual_:
#else
	(void)queue;
	(void)packets;
#endif
	return 0;
}

PMCYC_HOT_ void pmcyc_poll_received(struct pmcyc_poll_queue *queue, uint64_t packets)
{
	if (!PMCYC_LIKELY_(pmcyc_poll_try_received(queue, packets)))
		pmcyc_poll_received_slowly_(queue, packets);
}

#endif
