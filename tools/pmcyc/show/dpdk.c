// SPDX-License-Identifier: MIT
#include "dpdk.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "causes.h"
#include "common.h"
#include "lib/base/text.h"
#include "prometheus.h"

#define GAPS_IN_A_TABLE 5

static const struct {
	const char *key;
	double percent;
} ranks[] = { { "median", 50 }, { "p99", 99 }, { "p999", 99.9 }, { "max", 100 } };

#define RANKS (sizeof(ranks) / sizeof(ranks[0]))

/* These functions return NaN if the queue has no polls or packets to compute the figure from. */
static double empty_share(const struct queue_figures *f)
{
	return f->summary.cycles ? f->summary.empty_share : NAN;
}

static double per_packet(const struct queue_figures *f)
{
	return f->summary.cycles_per_packet > 0 ? f->summary.cycles_per_packet : NAN;
}

static double mean_burst(const struct queue_figures *f)
{
	return pmcyc_hist_count(&f->bursts) ? pmcyc_hist_mean(&f->bursts) : NAN;
}

static double rank_of(const struct pmcyc_hist *hist, size_t rank)
{
	return pmcyc_hist_count(hist) ? (double)pmcyc_hist_percentile(hist, ranks[rank].percent) :
					NAN;
}

static double seconds_ago(const struct dpdk_view *view, const struct pmcyc_poll_gap *gap)
{
	return (double)(int64_t)(view->now_ns - gap->start_ns) / 1e9;
}

/* The application's memory has the name, so it may lack its null byte. */
static struct cause_text gap_name(const struct pmcyc_poll_gap *gap)
{
	struct cause_text name;

	snprintf(name.text, sizeof(name.text), "%.*s", (int)sizeof(gap->name), gap->name);
	return name;
}

static void add_gaps(struct table *table, const struct dpdk_view *view,
		     const struct dpdk_lcore *lcore)
{
	const size_t most = view->period != WHOLE_RUN ? 1 :
			    tables_are_wide	      ? PMCYC_POLL_GAPS :
							GAPS_IN_A_TABLE;

	if (most > 1 && lcore->now.gap_count)
		table_line(table, "  its longest gaps between polls:");
	for (size_t i = 0; i < lcore->now.gap_count && i < most; i++) {
		const struct pmcyc_poll_gap *gap = &lcore->now.gaps[i];
		const enum pmcyc_cause cause = (enum pmcyc_cause)(gap->cause % PMCYC_CAUSES);

		table_line(table,
			   "  %s%8s at %s, after %" PRIu64 " packets of %" PRIu64 ":%" PRIu64
			   ": %s%s",
			   most > 1 ? "" : "longest gap ", time_text((double)gap->ns).text,
			   clock_time_text((uint64_t)((view->time - seconds_ago(view, gap)) * 1e9))
				   .text,
			   gap->packets, gap->queue >> 16, gap->queue & UINT16_MAX,
			   cause_text(cause, gap_name(gap).text).text,
			   cause == PMCYC_CAUSE_UNKNOWN && gap->flags & PMCYC_PREEMPTED ?
				   ", off its CPU" :
				   "");
	}
}

static void add_interval(struct table *table, const struct queue_figures *f, size_t rank)
{
	const double ns = rank_of(&f->intervals_ps, rank) / 1e3;

	table_cell(table, "%s", isnan(ns) ? "-" : time_text(ns).text);
}

static void add_lcore(struct table *table, const struct dpdk_view *view,
		      const struct dpdk_lcore *lcore)
{
	const struct lcore_figures *own = &lcore->in[view->period];
	const char *kind = lcore->lcore == NO_LCORE ? "thread" : "lcore";
	const uint32_t number = lcore->lcore == NO_LCORE ? lcore->thread : lcore->lcore;

	if (isnan(own->load))
		table_line(table, "%s %" PRIu32 ": no polls", kind, number);
	else
		table_line(table,
			   "%s %" PRIu32
			   ": load %.1f%%, off its CPU %.1f%%, %.0f MHz%s, source %s%s",
			   kind, number, 100 * own->load, 100 * own->switched_share, own->hz / 1e6,
			   own->speed_changed ? " (it changed)" : "", pmcyc_name_of(lcore->source),
			   lcore->now.flags ? " (cycles are estimated)" : "");
	array_for_each(queue, lcore->queues) {
		const struct queue_figures *f = &(*queue)->in[view->period];

		table_cell(table, "%" PRIu32 ":%" PRIu32, (*queue)->port, (*queue)->queue);
		table_cell(table, "%s", count_text((double)f->summary.polls).text);
		table_cell(table, "%s", count_text((double)f->summary.packets).text);
		add_decimal(table, 1, 100 * empty_share(f));
		add_decimal(table, 1, per_packet(f));
		add_decimal(table, 1, mean_burst(f));
		add_interval(table, f, 0);
		add_interval(table, f, 1);
		add_interval(table, f, RANKS - 1);
	}
	if (lcore->queues.count > 1 && !isnan(own->cycles_per_packet))
		table_line(table, "  %.1f cycles a packet over all its queues",
			   own->cycles_per_packet);
	add_gaps(table, view, lcore);
}

void dpdk_table(FILE *out, const void *data)
{
	static const char *const titles[] = { "queue",	 "polls",	  "packets",
					      "idle %",	 "cycles/packet", "burst",
					      "gap p50", "gap p99",	  "gap max" };
	const struct dpdk_view *view = data;
	struct table table = { 0 };

	fprintf(out, view->period == WHOLE_RUN ? "The whole run, %.1f s\n" : "At %.1f s\n",
		view->seconds);
	for (size_t i = 0; i < sizeof(titles) / sizeof(*titles); i++)
		table_column(&table, titles[i], COLUMN_NUMBER,
			     strcmp(titles[i], "gap p50") ? RANK_ALWAYS : 1);
	array_for_each(lcore, view->reader->lcores)
		add_lcore(&table, view, lcore);
	table_print(&table, out);
}

static json_t *ranks_json(const struct pmcyc_hist *hist, double unit)
{
	json_t *object;

	if (!pmcyc_hist_count(hist))
		return json_null();
	object = json_pack("{sf}", "mean", pmcyc_hist_mean(hist) / unit);
	for (size_t i = 0; i < RANKS; i++)
		json_object_set_new(object, ranks[i].key, json_real(rank_of(hist, i) / unit));
	return object;
}

/* Counts the bursts by their size: 1 packet, 2 to 3, 4 to 7, and so on. */
static json_t *burst_sizes_json(const struct pmcyc_hist *bursts)
{
	json_t *sizes = json_array();

	for (uint64_t from = 1; from <= pmcyc_hist_max(bursts); from *= 2)
		json_array_append_new(
			sizes, json_pack("{sI sI sI}", "from", (json_int_t)from, "to",
					 (json_int_t)(2 * from - 1), "polls",
					 (json_int_t)(pmcyc_hist_count_below(bursts, 2 * from) -
						      pmcyc_hist_count_below(bursts, from))));
	return sizes;
}

static json_t *lcore_number(const struct dpdk_lcore *lcore)
{
	return lcore->lcore == NO_LCORE ? json_null() : json_integer(lcore->lcore);
}

static json_t *queue_json(const struct dpdk_lcore *lcore, const struct dpdk_queue *queue,
			  const struct queue_figures *f)
{
	return json_pack(
		"{so sI sI sI sI sI sI sI sI so so so so so sb}", "lcore", lcore_number(lcore),
		"thread", (json_int_t)lcore->thread, "port", (json_int_t)queue->port, "queue",
		(json_int_t)queue->queue, "polls", (json_int_t)f->summary.polls, "empty_polls",
		(json_int_t)f->summary.empty_polls, "spoiled_polls", (json_int_t)f->summary.spoiled,
		"packets", (json_int_t)f->summary.packets, "cycles", (json_int_t)f->summary.cycles,
		"empty_share", real_or_null(empty_share(f)), "cycles_per_packet",
		real_or_null(per_packet(f)), "burst", ranks_json(&f->bursts, 1), "burst_sizes",
		burst_sizes_json(&f->bursts), "between_polls_ns", ranks_json(&f->intervals_ps, 1e3),
		"estimated", f->summary.flags != 0);
}

static json_t *lcore_json(const struct dpdk_view *view, const struct dpdk_lcore *lcore)
{
	const struct lcore_figures *own = &lcore->in[view->period];
	json_t *gaps = json_array();

	for (const struct pmcyc_poll_gap *gap = lcore->now.gaps;
	     gap < lcore->now.gaps + lcore->now.gap_count; gap++)
		json_array_append_new(
			gaps,
			json_pack("{sf sf sI ss so so sb sb sI sI sI}", "time",
				  view->time - seconds_ago(view, gap), "seconds",
				  view->seconds - seconds_ago(view, gap), "ns", (json_int_t)gap->ns,
				  "cause", pmcyc_poll_gap_cause(gap), "name",
				  *gap->name ? json_text(gap_name(gap).text) : json_null(), "share",
				  real_or_null(round(gap->share * 1e3) / 1e3), "switched",
				  (gap->flags & PMCYC_PREEMPTED) != 0, "speed_changed",
				  (gap->flags & PMCYC_RATE_CHANGED) != 0, "port",
				  (json_int_t)(gap->queue >> 16), "queue",
				  (json_int_t)(gap->queue & UINT16_MAX), "packets",
				  (json_int_t)gap->packets));
	return json_pack("{so sI sI ss so so so so sb so}", "lcore", lcore_number(lcore), "thread",
			 (json_int_t)lcore->thread, "cpu", (json_int_t)lcore->now.cpu, "source",
			 pmcyc_name_of(lcore->source), "load", real_or_null(own->load),
			 "cycles_per_packet", real_or_null(own->cycles_per_packet),
			 "switched_share", real_or_null(own->switched_share), "hz",
			 real_or_null(own->hz), "speed_changed", own->speed_changed, "longest_gaps",
			 gaps);
}

void dpdk_json(FILE *out, const void *data)
{
	const struct dpdk_view *view = data;
	json_t *lcores = json_array(), *queues = json_array(), *document;

	array_for_each(lcore, view->reader->lcores) {
		json_array_append_new(lcores, lcore_json(view, lcore));
		array_for_each(queue, lcore->queues)
			json_array_append_new(
				queues, queue_json(lcore, *queue, &(*queue)->in[view->period]));
	}
	document =
		json_pack("{si sf sf sf so so so}", "format", 1, "time", view->time, "seconds",
			  view->seconds, "interval", view->interval, "dpdk",
			  *view->reader->release ? json_text(view->reader->release) : json_null(),
			  "lcores", lcores, "queues", queues);
	json_dumpf(document, out, JSON_COMPACT | JSON_REAL_PRECISION(16));
	fputc('\n', out);
	json_decref(document);
}

/* The metrics of a queue come first in this list. */
enum metric {
	POLLS,
	BURSTS,
	PACKETS,
	BUSY_CYCLES,
	EMPTY_CYCLES,
	PER_PACKET,
	BETWEEN_POLLS,
	LOAD,
	SWITCHED,
	LONGEST_GAP,
	ESTIMATED,
	METRICS
};

static const struct metric_name metrics[METRICS] = {
	{ "pmcyc_dpdk_polls_total", "counter", "Polls of a receive queue." },
	{ "pmcyc_dpdk_bursts_total", "counter", "Polls that had packets." },
	{ "pmcyc_dpdk_packets_total", "counter", "Packets received." },
	{ "pmcyc_dpdk_busy_cycles_total", "counter", "Cycles of work on this queue's packets." },
	{ "pmcyc_dpdk_empty_cycles_total", "counter",
	  "Idle cycles after empty polls of this queue." },
	{ "pmcyc_dpdk_cycles_per_packet", "gauge", "Over the last interval." },
	{ "pmcyc_dpdk_between_polls_seconds", "gauge",
	  "Time between polls of this queue in the last interval." },
	{ "pmcyc_dpdk_load_ratio", "gauge",
	  "Share of the last interval that went into work on packets." },
	{ "pmcyc_dpdk_switched_ratio", "gauge",
	  "Share of the last interval in gaps with a context switch." },
	{ "pmcyc_dpdk_longest_gap_seconds", "gauge",
	  "The longest time with no poll, since the start." },
	{ "pmcyc_dpdk_estimated", "gauge", "1 if the cycles are scaled from time." },
};

/* "queue" and "rank" may be null. */
static void print_labelled(const struct exposition *to, const struct dpdk_lcore *lcore,
			   const struct dpdk_queue *queue, const char *rank, double value)
{
	print_sample(to, value,
		     (const char *[]){
			     "lcore",
			     lcore->lcore == NO_LCORE ? "none" : number_text(lcore->lcore).text,
			     "thread", number_text(lcore->thread).text, "port",
			     queue ? number_text(queue->port).text : NULL, "queue",
			     queue ? number_text(queue->queue).text : NULL, "rank", rank, NULL });
}

static void print_queue_samples(const struct exposition *to, enum metric metric,
				const struct dpdk_lcore *lcore, const struct dpdk_queue *queue)
{
	const struct pmcyc_poll_summary *total = &queue->in[WHOLE_RUN].summary;
	const struct queue_figures *last = &queue->in[LAST_INTERVAL];
	const double values[] = {
		(double)total->polls,	     (double)pmcyc_hist_count(&queue->in[WHOLE_RUN].bursts),
		(double)total->packets,	     (double)(total->cycles - total->empty_cycles),
		(double)total->empty_cycles, per_packet(last)
	};

	if (metric != BETWEEN_POLLS)
		print_labelled(to, lcore, queue, NULL, values[metric]);
	for (size_t i = 0; metric == BETWEEN_POLLS && i < RANKS; i++)
		print_labelled(to, lcore, queue, ranks[i].key,
			       rank_of(&last->intervals_ps, i) / 1e12);
}

void dpdk_prometheus(FILE *out, const void *data)
{
	const struct dpdk_view *view = data;
	static const struct metric_name time = { "pmcyc_dpdk_last_reading_timestamp_seconds",
						 "gauge", "When these figures were read." };
	struct exposition to = { .out = out, .writer = view->writer };

	begin_metric(&to, &time);
	print_sample(&to, view->time, NULL);
	for (enum metric metric = POLLS; metric < METRICS; metric++) {
		begin_metric(&to, &metrics[metric]);
		array_for_each(lcore, view->reader->lcores) {
			const double values[] = { lcore->in[LAST_INTERVAL].load,
						  lcore->in[LAST_INTERVAL].switched_share,
						  lcore->now.gap_count ?
							  (double)lcore->now.gaps[0].ns / 1e9 :
							  NAN,
						  lcore->now.flags != 0 };

			if (metric >= LOAD)
				print_labelled(&to, lcore, NULL, NULL, values[metric - LOAD]);
			for (size_t i = 0; metric < LOAD && i < lcore->queues.count; i++)
				print_queue_samples(&to, metric, lcore, lcore->queues.items[i]);
		}
	}
}
