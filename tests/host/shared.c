// SPDX-License-Identifier: MIT
/* A program on libpmcyc.so, which knows the size of no structure that it allocates. */
#include <pmcyc/ffi.h>

static void work(void *clock)
{
	pmcyc_now_ns((const struct pmcyc_clock *)clock);
}

int main(void)
{
	struct pmcyc_clock *c = pmcyc_clock_new();
	struct pmcyc_events *events = pmcyc_events_new();
	struct pmcyc_bench *b = pmcyc_bench_new();
	struct pmcyc_hist *h = pmcyc_hist_new();
	struct pmcyc_poll *meter = pmcyc_poll_new();
	void *const all[] = { c, events, b, h, meter };
	struct pmcyc_poll_summary summary;

	pmcyc_close(c);
	if (pmcyc_open(c, 0) || pmcyc_events_open(events, "no-such-event") != -ENOENT)
		return 1;
	pmcyc_bench_init(b, c, "now");
	b->run = work;
	b->data = c;
	b->samples = 6;
	b->warm_up_seconds = 0.001;
	if (pmcyc_bench_run(b) || !(b->result.ns.median > 0))
		return 2;
	pmcyc_poll_init(meter, c);
	pmcyc_poll_record(meter, 3);
	summary = pmcyc_poll_summarise(meter);
	if (summary.polls + summary.spoiled != 1)
		return 3;
	pmcyc_hist_record(h, 2);
	printf("%s %s %d\n", pmcyc_version(), pmcyc_source_name(c), (int)pmcyc_hist_max(h));

	pmcyc_bench_free(b);
	pmcyc_close(c);
	for (size_t i = 0; i < sizeof(all) / sizeof(all[0]); i++)
		pmcyc_delete(all[i]);
	return 0;
}
