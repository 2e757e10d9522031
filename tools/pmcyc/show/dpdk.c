// SPDX-License-Identifier: MIT
#include "dpdk.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "common.h"
#include "lib/base/text.h"

#define GAPS_IN_A_TABLE 5

static const struct {
	const char *key;
	double percent;
} ranks[] = { { "median", 50 }, { "p99", 99 }, { "p999", 99.9 }, { "max", 100 } };

#define RANKS (sizeof(ranks) / sizeof(ranks[0]))

/* Each gives NaN where there is nothing to go by. */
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

static void print_gaps(FILE *out, const struct dpdk_view *view, const struct dpdk_lcore *lcore)
{
	for (size_t i = 0;
	     i < lcore->now.gap_count && i < (view->period == WHOLE_RUN ? GAPS_IN_A_TABLE : 1);
	     i++) {
		const struct pmcyc_poll_gap *gap = &lcore->now.gaps[i];
		const double when = view->time - seconds_ago(view, gap);
		const time_t whole = (time_t)when;
		char clock[16];

		strftime(clock, sizeof(clock), "%T", localtime(&whole));
		fprintf(out,
			"  %-12s %10.1f us at %s.%06d: %s, after %" PRIu64
			" packets of port %" PRIu64 " queue %" PRIu64 "\n",
			i ? "" : "longest gap", (double)gap->ns / 1e3, clock,
			(int)((when - (double)whole) * 1e6), pmcyc_poll_gap_cause(gap),
			gap->packets, gap->queue >> 16, gap->queue & UINT16_MAX);
	}
}

static void print_lcore(FILE *out, const struct dpdk_view *view, const struct dpdk_lcore *lcore)
{
	const struct lcore_figures *own = &lcore->in[view->period];

	if (lcore->lcore == NO_LCORE)
		fprintf(out, "thread %" PRIu32, lcore->thread);
	else
		fprintf(out, "lcore %" PRIu32, lcore->lcore);
	if (isnan(own->load))
		fputs(": no polls\n", out);
	else
		fprintf(out, ": load %.1f%%, off its CPU %.1f%%, %.0f MHz%s, source %s%s\n",
			100 * own->load, 100 * own->switched_share, own->hz / 1e6,
			own->speed_changed ? " (it changed)" : "", pmcyc_name_of(lcore->source),
			lcore->now.flags ? " (cycles are estimated)" : "");
	array_for_each(queue, lcore->queues) {
		const struct queue_figures *f = &(*queue)->in[view->period];

		fprintf(out, "%4" PRIu32 " %5" PRIu32 " %11" PRIu64 " %11" PRIu64, (*queue)->port,
			(*queue)->queue, f->summary.polls, f->summary.packets);
		print_column(out, 6, 1, 100 * empty_share(f));
		print_column(out, 8, 1, per_packet(f));
		print_column(out, 5, 1, mean_burst(f));
		print_column(out, 7, 2, rank_of(&f->intervals_ps, 0) / 1e6);
		print_column(out, 7, 2, rank_of(&f->intervals_ps, 1) / 1e6);
		print_column(out, 7, 0, rank_of(&f->intervals_ps, RANKS - 1) / 1e6);
		fputc('\n', out);
	}
	print_gaps(out, view, lcore);
}

void dpdk_table(FILE *out, const void *data)
{
	const struct dpdk_view *view = data;

	fprintf(out, view->period == WHOLE_RUN ? "The whole run, %.1f s\n" : "At %.1f s\n",
		view->seconds);
	fprintf(out, "%41s %8s %5s %23s\n", "% in", "cycles a", "mean", "us between polls");
	fprintf(out, "%4s %5s %11s %11s %6s %8s %5s %7s %7s %7s\n", "port", "queue", "polls",
		"packets", "empty", "packet", "burst", "median", "p99", "max");
	array_for_each(lcore, view->reader->lcores)
		print_lcore(out, view, lcore);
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

/* From 1, 2 to 3, 4 to 7 and so on. */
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
			gaps, json_pack("{sf sf sI ss sI sI sI}", "time",
					view->time - seconds_ago(view, gap), "seconds",
					view->seconds - seconds_ago(view, gap), "ns",
					(json_int_t)gap->ns, "cause", pmcyc_poll_gap_cause(gap),
					"port", (json_int_t)(gap->queue >> 16), "queue",
					(json_int_t)(gap->queue & UINT16_MAX), "packets",
					(json_int_t)gap->packets));
	return json_pack("{so sI sI ss so so so sb so}", "lcore", lcore_number(lcore), "thread",
			 (json_int_t)lcore->thread, "cpu", (json_int_t)lcore->now.cpu, "source",
			 pmcyc_name_of(lcore->source), "load", real_or_null(own->load),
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

/* Those of a queue come first. */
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

static const struct {
	const char *name, *type, *help;
} metrics[METRICS] = {
	{ "pmcyc_dpdk_polls_total", "counter", "Polls of a receive queue." },
	{ "pmcyc_dpdk_bursts_total", "counter", "Polls that had packets." },
	{ "pmcyc_dpdk_packets_total", "counter", "Packets received." },
	{ "pmcyc_dpdk_busy_cycles_total", "counter",
	  "Cycles from a poll with packets to the lcore's next poll." },
	{ "pmcyc_dpdk_empty_cycles_total", "counter", "The same, for empty polls." },
	{ "pmcyc_dpdk_cycles_per_packet", "gauge", "Over the last interval." },
	{ "pmcyc_dpdk_between_polls_seconds", "gauge",
	  "Time between polls of this queue in the last interval." },
	{ "pmcyc_dpdk_load_ratio", "gauge",
	  "Share of the last interval that went into polls with packets." },
	{ "pmcyc_dpdk_switched_ratio", "gauge",
	  "Share of the last interval in gaps with a context switch." },
	{ "pmcyc_dpdk_longest_gap_seconds", "gauge",
	  "The longest time with no poll, since the start." },
	{ "pmcyc_dpdk_estimated", "gauge", "1 if the cycles are scaled from time." },
};

/* "queue" and "rank" may be null. */
static void print_sample(FILE *out, enum metric metric, const struct dpdk_lcore *lcore,
			 const struct dpdk_queue *queue, const char *rank, double value)
{
	if (isnan(value))
		return;
	if (lcore->lcore == NO_LCORE)
		fprintf(out, "%s{lcore=\"none\"", metrics[metric].name);
	else
		fprintf(out, "%s{lcore=\"%" PRIu32 "\"", metrics[metric].name, lcore->lcore);
	fprintf(out, ",thread=\"%" PRIu32 "\"", lcore->thread);
	if (queue)
		fprintf(out, ",port=\"%" PRIu32 "\",queue=\"%" PRIu32 "\"", queue->port,
			queue->queue);
	if (rank)
		fprintf(out, ",rank=\"%s\"", rank);
	fprintf(out, "} %.17g\n", value);
}

static void print_queue_samples(FILE *out, enum metric metric, const struct dpdk_lcore *lcore,
				const struct dpdk_queue *queue)
{
	const struct pmcyc_poll_summary *total = &queue->in[WHOLE_RUN].summary;
	const struct queue_figures *last = &queue->in[LAST_INTERVAL];
	const double values[] = {
		(double)total->polls,	     (double)pmcyc_hist_count(&queue->in[WHOLE_RUN].bursts),
		(double)total->packets,	     (double)(total->cycles - total->empty_cycles),
		(double)total->empty_cycles, per_packet(last)
	};

	if (metric != BETWEEN_POLLS)
		print_sample(out, metric, lcore, queue, NULL, values[metric]);
	for (size_t i = 0; metric == BETWEEN_POLLS && i < RANKS; i++)
		print_sample(out, metric, lcore, queue, ranks[i].key,
			     rank_of(&last->intervals_ps, i) / 1e12);
}

void dpdk_prometheus(FILE *out, const void *data)
{
	const struct dpdk_view *view = data;

	print_metric_head(out, "pmcyc_dpdk_last_reading_timestamp_seconds", "gauge",
			  "When these figures were read.");
	fprintf(out, "pmcyc_dpdk_last_reading_timestamp_seconds %.3f\n", view->time);
	for (enum metric metric = POLLS; metric < METRICS; metric++) {
		print_metric_head(out, metrics[metric].name, metrics[metric].type,
				  metrics[metric].help);
		array_for_each(lcore, view->reader->lcores) {
			const double values[] = { lcore->in[LAST_INTERVAL].load,
						  lcore->in[LAST_INTERVAL].switched_share,
						  lcore->now.gap_count ?
							  (double)lcore->now.gaps[0].ns / 1e9 :
							  NAN,
						  lcore->now.flags != 0 };

			if (metric >= LOAD)
				print_sample(out, metric, lcore, NULL, NULL, values[metric - LOAD]);
			for (size_t i = 0; metric < LOAD && i < lcore->queues.count; i++)
				print_queue_samples(out, metric, lcore, lcore->queues.items[i]);
		}
	}
}
