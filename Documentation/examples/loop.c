// SPDX-License-Identifier: MIT
/* Times a loop. Build it with: cc -O2 -Iinclude loop.c */
#include <inttypes.h>
#include <pmcyc.h>
#include <stdio.h>

static struct pmcyc_span time_loop(struct pmcyc_clock *c)
{
	const struct pmcyc_mark start = pmcyc_begin(c);

	for (volatile int i = 0; i < 10000; i++)
		;
	return pmcyc_end(c, start);
}

int main(void)
{
	struct pmcyc_clock c;
	struct pmcyc_span span;
	const int err = pmcyc_open(&c, 0);
	int tries = 0;

	if (err) {
		fprintf(stderr, "pmcyc_open: %s\n", strerror(-err));
		return 1;
	}
	do
		span = time_loop(&c);
	while (span.flags & PMCYC_SPOILED && ++tries < 100);

	printf("10000 rounds: %" PRIu64 " cycles, %.1f ns, flags %u, source %s\n", span.cycles,
	       span.ns, span.flags, pmcyc_source_name(&c));
	pmcyc_close(&c);
	return 0;
}
