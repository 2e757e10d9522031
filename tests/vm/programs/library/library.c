// SPDX-License-Identifier: MIT
#include "library.h"

#define NOPS(n) __asm__ volatile(".rept " #n "\nnop\n.endr")

static int open_clock(struct pmcyc_clock *c)
{
	return pmcyc_open(c, 0);
}

static int open_events(struct pmcyc_events *e)
{
	return pmcyc_events_open(e, "instructions");
}

static struct pmcyc_span time_100_nops(struct pmcyc_clock *c)
{
	struct pmcyc_mark mark = pmcyc_begin(c);

	NOPS(100);
	return pmcyc_end(c, mark);
}

static struct pmcyc_count count_100_nops(struct pmcyc_clock *c)
{
	const struct pmcyc_mark mark = pmcyc_begin_cycles(c);

	NOPS(100);
	return pmcyc_end_cycles(c, mark);
}

static void count_events_of_100_nops(struct pmcyc_events *e)
{
	pmcyc_events_begin(e);
	NOPS(100);
	pmcyc_events_end(e);
}

static struct pmcyc_span time_1000_nops(struct pmcyc_clock *c)
{
	struct pmcyc_mark mark = pmcyc_begin(c);

	NOPS(1000);
	return pmcyc_end(c, mark);
}

struct library library = {
	open_clock,    open_events, time_100_nops, count_100_nops, count_events_of_100_nops,
	time_1000_nops
};
