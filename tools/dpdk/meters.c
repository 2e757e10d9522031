// SPDX-License-Identifier: MIT
#include "meters.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/machine/direct_clock.h"

struct dpdk_shared *shared;

/* A queue that a thread has polled. */
struct polled {
	struct rx_queue *rx;
	struct pmcyc_poll_queue *meter; /* null if there was no room */
	uint32_t starts;
	struct polled *next;
};

/*
 * The state of one polling thread. It is never freed and its clock is never closed, because a
 * thread that takes over one of the queues first tries the previous thread's meter.
 */
struct poller {
	struct pmcyc_clock clock;
	struct lcore_slot *slot; /* null if the thread cannot be measured */
	struct polled *queues;
};

static __thread struct poller *self __attribute__((tls_model("initial-exec")));
static struct poller unmeasured;
static pthread_key_t at_thread_exit;

/* The placeholder meter. Its loop never starts, so every poll on it goes to the slow path. */
static struct pmcyc_poll_queue no_meter;

static void set_meter(struct rx_queue *rx, struct pmcyc_poll_queue *meter)
{
	__atomic_store_n(&rx->meter, meter, __ATOMIC_RELEASE);
}

static void leave_queues(void *poller)
{
	for (const struct polled *polled = ((struct poller *)poller)->queues; polled;
	     polled = polled->next)
		set_meter(polled->rx, &no_meter);
}

void tell(enum dpdk_event event)
{
	__atomic_fetch_or(&shared->events, event, __ATOMIC_RELEASE);
}

bool meters_start(void)
{
	static struct pmcyc_poll_loop no_loop;
	static struct pmcyc_clock no_clock;
	const char *path = secure_getenv(SHARED_VARIABLE);
	const int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	struct dpdk_shared *memory = MAP_FAILED;

	if (fd < 0)
		return false;
	/*
	 * Map the memory with no access at first, so that mlockall() and core dumps do not allocate
	 * all of its pages.
	 */
	if (lseek(fd, 0, SEEK_END) == sizeof(*memory))
		memory = mmap(NULL, sizeof(*memory), PROT_NONE, MAP_SHARED, fd, 0);
	close(fd);
	if (memory == MAP_FAILED)
		return false;
	madvise(memory, sizeof(*memory), MADV_DONTDUMP);
	if (mprotect(memory, offsetof(struct dpdk_shared, queues), PROT_READ | PROT_WRITE) ||
	    pmcyc_open_source(&no_clock, PMCYC_SOURCE_CLOCK) ||
	    pthread_key_create(&at_thread_exit, leave_queues)) {
		munmap(memory, sizeof(*memory));
		return false;
	}
	pmcyc_poll_loop_init(&no_loop, &no_clock);
	pmcyc_poll_queue_init(&no_meter, &no_loop, 0);
	shared = memory;
	return true;
}

int prepare_thread(void *unused __attribute__((unused)))
{
	const uint32_t index = __atomic_fetch_add(&shared->lcore_count, 1, __ATOMIC_RELAXED);
	struct poller *poller = index < MAX_LCORES ? calloc(1, sizeof(*poller)) : NULL;
	const unsigned int *lcore = dpdk_symbol(LCORE_ID_SYMBOL);

	self = &unmeasured;
	if (!poller || open_without_system_calls(&poller->clock)) {
		tell(poller ? DPDK_NO_CLOCK : DPDK_NO_ROOM);
		free(poller);
		return 0;
	}
	poller->slot = &shared->lcores[index];
	poller->slot->lcore = lcore ? *lcore : NO_LCORE;
	poller->slot->thread = (uint32_t)syscall(SYS_gettid);
	poller->slot->source = pmcyc_source_of(&poller->clock);
	pmcyc_poll_loop_init(&poller->slot->loop, &poller->clock);
	__atomic_store_n(&poller->slot->ready, 1, __ATOMIC_RELEASE);
	pthread_setspecific(at_thread_exit, poller);
	self = poller;
	return 0;
}

static struct pmcyc_poll_queue *add_meter(const struct rx_queue *rx)
{
	const uint32_t index = __atomic_fetch_add(&shared->queue_count, 1, __ATOMIC_RELAXED);
	struct queue_slot *slot = &shared->queues[index % MAX_QUEUES];

	if (index >= MAX_QUEUES || mprotect(slot, sizeof(*slot), PROT_READ | PROT_WRITE)) {
		tell(DPDK_NO_ROOM);
		return NULL;
	}
	slot->lcore_slot = (uint32_t)(self->slot - shared->lcores);
	slot->port = rx->port;
	slot->queue = rx->queue;
	pmcyc_poll_queue_init(&slot->meter, &self->slot->loop, queue_id(rx->port, rx->queue));
	__atomic_store_n(&slot->ready, 1, __ATOMIC_RELEASE);
	return &slot->meter;
}

/* Handles this thread's first poll of a queue. Returns null if the thread cannot be measured. */
static struct polled *add_queue(struct rx_queue *rx)
{
	const int saved = errno;
	struct polled *polled;

	if (!self)
		prepare_thread(NULL);
	polled = self->slot ? malloc(sizeof(*polled)) : NULL;
	if (polled) {
		*polled = (struct polled){ rx, add_meter(rx), 0, self->queues };
		self->queues = polled;
	}
	errno = saved;
	return polled;
}

void restart_queue(struct rx_queue *rx)
{
	__atomic_fetch_add(&rx->starts, 1, __ATOMIC_RELAXED);
	set_meter(rx, &no_meter);
}

__attribute__((noinline)) static uint16_t on_unusual_poll(uint16_t count, struct rx_queue *rx)
{
	const uint32_t starts = __atomic_load_n(&rx->starts, __ATOMIC_RELAXED);
	struct polled *polled = self ? self->queues : NULL;

	while (polled && polled->rx != rx)
		polled = polled->next;
	polled = polled ?: add_queue(rx);
	if (!polled || !polled->meter)
		return count;
	if (polled->starts != starts)
		pmcyc_poll_loop_resume(&self->slot->loop);
	polled->starts = starts;
	/*
	 * The queue has another meter if it was restarted, or if another thread has polled it since
	 * our last poll. Leave that time out, and install this thread's meter again.
	 */
	if (__atomic_load_n(&rx->meter, __ATOMIC_RELAXED) != polled->meter) {
		pmcyc_poll_queue_resume(polled->meter);
		set_meter(rx, polled->meter);
	}
	pmcyc_poll_received(polled->meter, count);
	return count;
}

__attribute__((always_inline)) static inline uint16_t take_poll(uint16_t count, struct rx_queue *rx)
{
	if (__builtin_expect(
		    pmcyc_poll_try_received(__atomic_load_n(&rx->meter, __ATOMIC_RELAXED), count),
		    1))
		return count;
	return on_unusual_poll(count, rx);
}

uint16_t on_poll(uint16_t port __attribute__((unused)), uint16_t queue __attribute__((unused)),
		 struct rte_mbuf **packets __attribute__((unused)), uint16_t count,
		 uint16_t room __attribute__((unused)), void *data)
{
	return take_poll(count, data);
}

__attribute__((noinline)) static uint16_t call_all(uint16_t port, uint16_t queue,
						   struct rte_mbuf **packets, uint16_t count,
						   uint16_t room, void *first)
{
	static rte_eth_call_rx_callbacks_type *known;
	rte_eth_call_rx_callbacks_type *dpdks = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (!dpdks) {
		dpdks = DPDK(rte_eth_call_rx_callbacks);
		__atomic_store_n(&known, dpdks, __ATOMIC_RELAXED);
	}
	return dpdks(port, queue, packets, count, room, first);
}

EXPORTED rte_eth_call_rx_callbacks_type rte_eth_call_rx_callbacks;

/*
 * This replaces DPDK's function of the same name. DPDK's loop over the callbacks costs almost as
 * much as the meter does, so it is skipped when our callback is the only one.
 */
uint16_t rte_eth_call_rx_callbacks(uint16_t port, uint16_t queue, struct rte_mbuf **packets,
				   uint16_t count, uint16_t room, void *first)
{
	const struct callback_entry *entry = first;

	if (__builtin_expect((entry->next != NULL) | (entry->function != on_poll), 0))
		return call_all(port, queue, packets, count, room, first);
	return take_poll(count, entry->data);
}
