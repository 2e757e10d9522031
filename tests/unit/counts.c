// SPDX-License-Identifier: MIT
/* How the report takes the marks' own events off a call's events. */
#include <stdlib.h>

#include "suite.h"
#include "trace/report/counts.h"

#define MARK_INSTRUCTIONS 300

/* Replays one gap between two marks, in which the only event counted this much. */
static void replay_gap(struct counts *counts, struct stack *stack, uint64_t instructions)
{
	const struct event event = { event_head(EVENT_COUNTS, instructions), 0 };

	counts_hold(counts, COST_OTHER);
	counts_take(counts, &event);
	counts_settle(counts, stack, COST_OTHER);
}

/* Returns what a call of 1,000 instructions is charged, if so many empty calls ran 12 longer. */
static struct share charged_after(int empty_calls, int longer_calls)
{
	struct counts *counts = counts_new(1);
	struct call call = { 0 };
	struct stack stack = { 0 };
	struct share share;

	for (int i = 0; i < empty_calls; i++)
		replay_gap(counts, &stack, MARK_INSTRUCTIONS + (i < longer_calls ? 12 : 0));
	counts_end_calibration(counts);
	stack.calls.items = &call;
	stack.calls.count = 1;
	replay_gap(counts, &stack, MARK_INSTRUCTIONS + 1000);
	ck_assert_uint_eq(call.shares.all.count, 1);
	share = call.shares.all.items[0];
	free(call.shares.all.items);
	counts_free(counts);
	return share;
}

START_TEST(marks_own_events_are_taken_off)
{
	const struct share share = charged_after(EMPTY_CALLS, 0);

	ck_assert_uint_eq(share.kind, SHARE_EVENT);
	ck_assert_double_eq(share.amount, 1000);
	ck_assert_double_eq(share.measured, MARK_INSTRUCTIONS + 1000);
}

START_TEST(longer_path_in_a_third_of_the_empty_calls_is_not_taken_off)
{
	ck_assert_double_eq(charged_after(EMPTY_CALLS, EMPTY_CALLS / 3).amount, 1000);
}

START_TEST(call_is_uncounted_if_the_overhead_is_unknown)
{
	ck_assert_uint_eq(charged_after(0, 0).kind, SHARE_UNCOUNTED);
}

SUITE(marks_own_events_are_taken_off, longer_path_in_a_third_of_the_empty_calls_is_not_taken_off,
      call_is_uncounted_if_the_overhead_is_unknown)
