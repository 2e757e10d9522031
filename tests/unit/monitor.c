// SPDX-License-Identifier: MIT
/* The monitor's arithmetic, and a machine larger than any guest. */
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/monitor/monitor.h"
#include "suite.h"

START_TEST(total_rises_where_a_scaled_total_would_fall)
{
	struct counter counter = { 0 };
	struct advance step =
		counter_advance(&counter, (struct pmcyc_event_totals){ 1000, 100, 10 });

	ck_assert_double_eq(step.total, 10000);
	/* Scaled as a whole, this would be 1001 * 200 / 110. */
	step = counter_advance(&counter, (struct pmcyc_event_totals){ 1001, 200, 110 });
	ck_assert_double_eq(step.total, 1);
}

START_TEST(intervals_without_a_counter_are_made_up_for)
{
	struct counter counter = { 0 };
	struct advance step = counter_advance(&counter, (struct pmcyc_event_totals){ 0, 100, 0 });

	ck_assert(step.total == 0 && step.running_ns == 0);
	step = counter_advance(&counter, (struct pmcyc_event_totals){ 50, 200, 50 });
	ck_assert(step.count == 100 && step.total == 200);
}

START_TEST(midr_matches_without_its_revision)
{
	ck_assert(midr_covers(0x410fd0c0, 0x413fd0c1) && midr_covers(0x411fd0c2, 0x412fd0c0));
	ck_assert(!midr_covers(0x411fd0c0, 0x410fd0c3) && !midr_covers(0x410fd0c0, 0x410fd0d0));
}

static char totals_path[64];

/* Each descriptor reads through the same file of rising totals_path. */
static int open_fake(const struct perf_event_attr *attr, int cpu, int leader)
{
	const int fd = open(totals_path, O_RDONLY);

	(void)attr, (void)cpu, (void)leader;
	return fd < 0 ? -errno : fd;
}

static void no_warning(const char *text)
{
	ck_abort_msg("%s", text);
}

START_TEST(forty_events_on_256_cpus_fit)
{
	struct monitor m = { .open_event = open_fake, .warn = no_warning };
	const uint64_t hour = 3600000000000;
	FILE *file = tmpfile();
	struct catalog catalog;
	struct error error;
	struct rlimit limit;

	for (uint64_t i = 0; i < 3; i++)
		fwrite(&(struct pmcyc_event_totals){ 7 * i, 2 * hour * i, hour * i },
		       sizeof(struct pmcyc_event_totals), 1, file);
	fflush(file);
	snprintf(totals_path, sizeof(totals_path), "/proc/self/fd/%d", fileno(file));
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = 1024;
	setrlimit(RLIMIT_NOFILE, &limit);

	ck_assert(groups_parse(&m.groups, "0-127", false, &error));
	ck_assert(groups_parse(&m.groups, " [128-255] ", false, &error));
	for (int i = 0; i < 40; i++)
		ck_assert(specs_parse(&m.specs, "task-clock", false, &error));
	ck_assert(catalog_open(&catalog, NULL, no_warning, &error));
	ck_assert_msg(monitor_open(&m, &catalog, &error), "%s", error.text);
	monitor_read(&m);
	ck_assert(m.groups.count == 129 && m.states[0].online == 128);
	ck_assert(series_of(&m, 0, 39)->total == 128UL * 14 && series_of(&m, 128, 39)->total == 14);
	monitor_close(&m);
	catalog_close(&catalog);
	fclose(file);
}

/* The second event is read 20 s late once, so its intervals last 120 s and 80 s. */
static int open_late(const struct perf_event_attr *attr, int cpu, int leader)
{
	static const uint64_t read_at[][3] = { { 100, 200, 300 }, { 100, 220, 300 } };
	static size_t event;
	int ends[2];

	(void)attr, (void)cpu, (void)leader;
	ck_assert(event < COUNT(read_at) && !pipe(ends));
	for (size_t i = 0; i < COUNT(read_at[0]); i++) {
		const uint64_t ns = read_at[event][i] * 1000000000;
		const struct pmcyc_event_totals totals = { ns * (event ? 3 : 2), ns, ns };

		ck_assert(write(ends[1], &totals, sizeof(totals)) == sizeof(totals));
	}
	close(ends[1]);
	event++;
	return ends[0];
}

START_TEST(ipc_holds_when_one_read_is_late)
{
	struct monitor m = { .open_event = open_late, .warn = no_warning };
	struct catalog catalog;
	struct error error;

	ck_assert(groups_parse(&m.groups, "0", false, &error));
	ck_assert(specs_parse(&m.specs, "task-clock,cpu-clock", false, &error));
	ck_assert(catalog_open(&catalog, NULL, no_warning, &error));
	ck_assert_msg(monitor_open(&m, &catalog, &error), "%s", error.text);
	/* They stand in, as the host may have no PMU. */
	m.cycles = 0;
	m.instructions = 1;
	for (int interval = 0; interval < 2; interval++) {
		monitor_read(&m);
		ck_assert_double_eq_tol(m.states[0].hz, 2e9, 1);
		ck_assert_double_eq_tol(m.states[0].ipc, 1.5, 1e-9);
	}
	monitor_close(&m);
	catalog_close(&catalog);
}

SUITE(total_rises_where_a_scaled_total_would_fall, intervals_without_a_counter_are_made_up_for,
      midr_matches_without_its_revision, forty_events_on_256_cpus_fit,
      ipc_holds_when_one_read_is_late)
