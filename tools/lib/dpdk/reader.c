// SPDX-License-Identifier: MIT
#include "reader.h"

#include <elf.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/launch.h"

bool dpdk_open(struct dpdk_reader *reader, struct error *error)
{
	const int fd = memfd_create("pmcyc-dpdk", MFD_CLOEXEC);
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", (int)getpid(), fd);
	if (fd < 0 || ftruncate(fd, sizeof(*reader->shared)) || setenv(SHARED_VARIABLE, path, 1) ||
	    (reader->shared = mmap(NULL, sizeof(*reader->shared), PROT_READ, MAP_SHARED, fd, 0)) ==
		    MAP_FAILED)
		return set_error(error, "cannot make the memory to share: %s", strerror(errno));
	return true;
}

static int by_lcore(const void *a, const void *b)
{
	const struct dpdk_lcore *x = a, *y = b;

	return (x->lcore > y->lcore) - (x->lcore < y->lcore) ?:
		       (x->slot > y->slot) - (x->slot < y->slot);
}

static int by_queue(const void *a, const void *b)
{
	const struct dpdk_queue *x = *(struct dpdk_queue *const *)a,
				*y = *(struct dpdk_queue *const *)b;

	return (int)(x->port - y->port) ?: (int)(x->queue - y->queue);
}

static struct dpdk_lcore *lcore_of(struct dpdk_reader *reader, const struct lcore_slot *slot)
{
	struct dpdk_lcore *added;

	array_for_each(lcore, reader->lcores) {
		if (lcore->slot == slot)
			return lcore;
	}
	added = TRY_APPEND(reader->lcores);
	if (added)
		*added = (struct dpdk_lcore){ .lcore = slot->lcore,
					      .thread = slot->thread,
					      .source = slot->source % PMCYC_SOURCES,
					      .slot = slot };
	return added;
}

static bool add_queue(struct dpdk_reader *reader, const struct queue_slot *slot)
{
	struct dpdk_lcore *lcore =
		lcore_of(reader, &reader->shared->lcores[slot->lcore_slot % MAX_LCORES]);
	struct dpdk_queue *queue = lcore ? calloc(1, sizeof(*queue)) : NULL;
	struct dpdk_queue **place = queue ? TRY_APPEND(lcore->queues) : NULL;

	if (!place) {
		free(queue);
		return false;
	}
	queue->port = slot->port;
	queue->queue = slot->queue;
	queue->slot = slot;
	*place = queue;
	qsort(lcore->queues.items, lcore->queues.count, sizeof(*place), by_queue);
	qsort(reader->lcores.items, reader->lcores.count, sizeof(*lcore), by_lcore);
	return true;
}

static void read_queue(struct dpdk_queue *queue, double hz)
{
	struct queue_figures *last = &queue->in[LAST_INTERVAL], *whole = &queue->in[WHOLE_RUN];
	struct pmcyc_poll_queue now;

	pmcyc_poll_queue_copy(&now, &queue->slot->meter);
	last->summary = pmcyc_poll_queue_summarise(&now, &queue->before);
	whole->summary = pmcyc_poll_queue_summarise(&now, NULL);
	pmcyc_hist_init(&last->bursts);
	pmcyc_hist_init(&last->intervals_ps);
	pmcyc_poll_queue_bursts(&now, &queue->before, &last->bursts);
	pmcyc_poll_queue_intervals(&now, &queue->before, 1e12 / hz, &last->intervals_ps);
	pmcyc_hist_merge(&whole->bursts, &last->bursts);
	pmcyc_hist_merge(&whole->intervals_ps, &last->intervals_ps);
	queue->before = now;
}

/*
 * If the speed has changed since "before", returns the mean rate over that time. Otherwise, or if
 * the time is very short, returns the loop's latest rate, which is then more exact.
 */
static double hz_since(const struct pmcyc_poll_loop_summary *now,
		       const struct pmcyc_poll_loop_summary *before)
{
	const double ns = (double)(now->ns - before->ns),
		     cycles = (double)(now->cycles - before->cycles);

	return now->speed_changes != before->speed_changes && ns > 1e5 && cycles > 0 ?
		       cycles / ns * 1e9 :
		       fmax((double)now->hz, 1);
}

static void sum_up(struct dpdk_lcore *lcore, enum period period,
		   const struct pmcyc_poll_loop_summary *before)
{
	const double hz = hz_since(&lcore->now, before);
	const double switched = (double)(lcore->now.switched_ns - before->switched_ns) * hz / 1e9;
	double busy = 0, packets = 0, all = switched;

	array_for_each(queue, lcore->queues) {
		const struct pmcyc_poll_summary *s = &(*queue)->in[period].summary;

		busy += (double)(s->cycles - s->empty_cycles);
		all += (double)s->cycles;
		/* This leaves out the packets whose cycles were lost to a context switch. */
		if (s->cycles_per_packet > 0)
			packets += (double)(s->cycles - s->empty_cycles) / s->cycles_per_packet;
	}
	lcore->in[period] =
		(struct lcore_figures){ all > 0 ? busy / all : NAN, all > 0 ? switched / all : NAN,
					all > 0 ? hz : NAN, packets > 0 ? busy / packets : NAN,
					lcore->now.speed_changes != before->speed_changes };
}

void dpdk_read(struct dpdk_reader *reader)
{
	static const struct pmcyc_poll_loop_summary start;
	const struct dpdk_shared *shared = reader->shared;
	const uint32_t queues = __atomic_load_n(&shared->queue_count, __ATOMIC_RELAXED);

	reader->events = __atomic_load_n(&shared->events, __ATOMIC_ACQUIRE);
	memcpy(reader->release, shared->release, sizeof(reader->release) - 1);
	for (uint32_t i = 0; i < MIN(queues, MAX_QUEUES); i++) {
		if (!reader->known[i] &&
		    __atomic_load_n(&shared->queues[i].ready, __ATOMIC_ACQUIRE))
			reader->known[i] = add_queue(reader, &shared->queues[i]);
	}
	array_for_each(lcore, reader->lcores) {
		const struct pmcyc_poll_loop_summary before = lcore->now;

		lcore->now = pmcyc_poll_loop_summarise(&lcore->slot->loop);
		if (!lcore->now.gap_count) {
			lcore->now.gap_count = before.gap_count;
			memcpy(lcore->now.gaps, before.gaps, sizeof(before.gaps));
		}
		array_for_each(queue, lcore->queues)
			read_queue(*queue, hz_since(&lcore->now, &before));
		sum_up(lcore, LAST_INTERVAL, &before);
		sum_up(lcore, WHOLE_RUN, &start);
	}
}

void dpdk_close(struct dpdk_reader *reader)
{
	array_for_each(lcore, reader->lcores) {
		array_for_each(queue, lcore->queues)
			free(*queue);
		free(lcore->queues.items);
	}
	free(reader->lcores.items);
	munmap((void *)reader->shared, sizeof(*reader->shared));
}

static bool contains(const char *bytes, size_t size, const char *text)
{
	return memmem(bytes, size, text, strlen(text));
}

/*
 * A program with DPDK linked in contains the names of the EAL's options, but not the name of the
 * EAL's shared library. This test works on a stripped program too.
 */
bool dpdk_is_static_in(const char *command)
{
	char path[PATH_MAX];
	FILE *file = launch_find(command, path) ? open_regular("%s", path) : NULL;
	struct stat status;
	const size_t size = file && !fstat(fileno(file), &status) ? (size_t)status.st_size : 0;
	const char *bytes = size > SELFMAG ?
				    mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0) :
				    MAP_FAILED;
	const bool is_static = bytes != MAP_FAILED && !memcmp(bytes, ELFMAG, SELFMAG) &&
			       contains(bytes, size, "no-shconf") &&
			       contains(bytes, size, "create-uio-dev") &&
			       !contains(bytes, size, "librte_eal.so");

	if (bytes != MAP_FAILED)
		munmap((void *)bytes, size);
	if (file)
		fclose(file);
	return is_static;
}
