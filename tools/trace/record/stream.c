// SPDX-License-Identifier: MIT
/* What a stream holds: its clock, its chunks and its name. */
#include "stream.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define FIRST_CHUNK 4096U
#define DOUBLINGS 6

static struct stream unstarted;
PER_THREAD struct stream *self = &unstarted;

static uint32_t chunk_size(uint32_t number)
{
	return FIRST_CHUNK << (number < DOUBLINGS ? number : DOUBLINGS);
}

void stream_note_name(const struct stream *s, const char *name)
{
	struct note note = { .thread = { process_image(), (uint64_t)gettid(),
					 (uint64_t)s->clock.source } };

	snprintf(note.text, NAME_MAX_BYTES, "%s", name);
	note_write(CHUNK_THREAD, s->id, &note);
}

void stream_check_name(struct stream *s)
{
	char name[sizeof(s->name)] = "";

	prctl(PR_GET_NAME, name);
	if (!s->named && (!s->chunks || strcmp(name, s->name) != 0))
		stream_note_name(s, name);
	memcpy(s->name, name, sizeof(name));
}

/* One descriptor of the module serves all threads, to spare the program's. It is never closed. */
static void share_device(struct stream *s)
{
	static struct pmcyc_fd_ shared;
	const struct pmcyc_fd_ seen = shared;

	/* If threads race here, one more stays open. */
	if (pmcyc_fd_is_ours_(&seen, PMCYC_IOC_GET_ID)) {
		pmcyc_close_fd_(&s->clock.device, PMCYC_IOC_GET_ID);
		s->clock.device = seen;
	} else {
		shared = s->clock.device;
	}
	s->shared_device = s->clock.device.id;
}

/* As pmcyc_open_source(), less the calibration, which pmcyc record has done. */
static int open_clock(struct stream *s, enum pmcyc_source source)
{
	struct pmcyc_clock *c = &s->clock;
	int err;

	pmcyc_reset_(c, source);
	c->lowest_fd = LOWEST_DESCRIPTOR;
	err = pmcyc_attach_(c);
	if (!c->page)
		return err;
	c->rseq_tells &= trace->watched && source == trace->source;
	/* The recorder is never unloaded, and records until the process ends. */
	pmcyc_detach_routines_(c->page);
	c->page->listed_at = NULL;
	/* On the module, a CPU without the counter gives estimates. */
	if (c->device.number) {
		share_device(s);
		return 0;
	}
	if (err)
		pmcyc_close(c);
	return err;
}

/* All that a probe of the speed needs. */
static void take_calibration(struct pmcyc_clock *c)
{
	c->tick_hz = trace->tick_hz;
	c->ns_per_tick = 1e9 / (double)trace->tick_hz;
	c->tick_step = trace->timing.tick_step;
	c->timer_read = trace->timing.timer_read;
	c->round_cycles = trace->timing.round_cycles;
	c->misses_time = (uint8_t)trace->timing.misses_time;
	c->probe_gap = (uint32_t)pmcyc_probe_gap_(c);
	pmcyc_set_rate_(c, (double)trace->hz / (double)trace->tick_hz, 0);
}

struct stream *stream_start(uint64_t id)
{
	const enum pmcyc_source source = (enum pmcyc_source)trace->source;
	struct stream *s = self != &unstarted ? self : map_wiped_by_fork(sizeof(*s));

	/* Sources from the timer on share their ticks. */
	if (!s || (open_clock(s, source) &&
		   (source == PMCYC_SOURCE_CLOCK || open_clock(s, PMCYC_SOURCE_TIMER))))
		return NULL;
	take_calibration(&s->clock);
	s->id = id;
	s->inline_epoch = NO_EPOCH;
	self = s;
	return s;
}

static struct event *map_another(struct stream *s)
{
	const uint32_t n = s->chunks;
	struct event *events = chunk_map(s->id, s->sequence, chunk_size(n));

	if (!events)
		return NULL;
	if (n)
		chunk_release(s->kept[(n - 1) % KEPT_CHUNKS], chunk_size(n - 1), false);
	if (n >= KEPT_CHUNKS)
		chunk_release(s->kept[n % KEPT_CHUNKS], chunk_size(n - KEPT_CHUNKS), true);
	s->kept[s->chunks++ % KEPT_CHUNKS] = events;
	return events;
}

/* Once chunks have their full size, one is used again: copying it out costs far less than fresh pages. */
bool stream_extend(struct stream *s)
{
	struct event *events = s->kept[(s->chunks - 1) % KEPT_CHUNKS];

	stream_check_name(s);
	if (s->in_place || s->chunks <= DOUBLINGS)
		events = map_another(s);
	else if (!chunk_drain(events))
		events = NULL;
	s->error = events ? 0 : errno;
	s->next = events;
	s->end =
		events ? events + chunk_size(s->chunks - 1) / sizeof(*events) - SPARE_EVENTS : NULL;
	s->in_place = false;
	s->sequence++;
	return events;
}

void stream_close(struct stream *s)
{
	stream_check_name(s);
	self = &unstarted;
	for (uint32_t n = s->chunks; n > 0 && s->chunks - n < KEPT_CHUNKS; n--)
		chunk_release(s->kept[(n - 1) % KEPT_CHUNKS], chunk_size(n - 1), true);
	if (s->clock.device.id == s->shared_device)
		s->clock.device.number = 0;
	pmcyc_close(&s->clock);
	munmap(s, sizeof(*s));
}
