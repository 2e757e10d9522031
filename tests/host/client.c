// SPDX-License-Identifier: MIT
/* Built twice, as two translation units of one program: with -DSECOND and without. */
#include <stdio.h>

#include <pmcyc.h>
#include <pmcyc/bench.h>
#include <pmcyc/poll.h>
#include <pmcyc/trace.h>

struct pmcyc_span end_elsewhere(struct pmcyc_clock *c, struct pmcyc_mark mark);

#ifdef SECOND
struct pmcyc_span end_elsewhere(struct pmcyc_clock *c, struct pmcyc_mark mark)
{
	const uint64_t start = pmcyc_now_ns(c);

	while (pmcyc_now_ns(c) - start < 5000000)
		;
	return pmcyc_end(c, mark);
}
#else
int main(void)
{
	struct pmcyc_poll_queue queue;
	struct pmcyc_poll_loop loop;
	struct pmcyc_clock c;
	struct pmcyc_span span;
	struct pmcyc_bench b;
	PMCYC_TRACE_SCOPE("main");

	if (pmcyc_open(&c, 0))
		return 1;
	pmcyc_bench_init(&b, &c, "now");
	b.samples = 6;
	b.warm_up_seconds = 0.001;
	PMCYC_BENCH_LOOP(&b)
		PMCYC_KEEP(pmcyc_now_ns(&c));
	pmcyc_bench_free(&b);
	pmcyc_poll_loop_init(&loop, &c);
	pmcyc_poll_queue_init(&queue, &loop, 0);
	pmcyc_poll_received(&queue, 3);
	span = end_elsewhere(&c, pmcyc_begin(&c));
	puts(pmcyc_source_name(&c));
	pmcyc_close(&c);
	return span.ns < 4e6 || span.cycles == 0 || b.result.error ||
	       pmcyc_poll_queue_summarise(&queue, NULL).packets != 3;
}
#endif
