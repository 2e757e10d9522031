// SPDX-License-Identifier: MIT
/* What a stream holds: its clock and its name. */
#include "stream.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

void stream_note_name(const struct stream *s, const char *name)
{
	struct note_head note = { .thread = { process_image(), (uint64_t)gettid(),
					      (uint64_t)s->clock.source } };
	struct stat namespace;

	if (trace->filter && !stat("/proc/self/ns/pid", &namespace))
		note.thread.pid_namespace = namespace.st_ino;
	note_write(CHUNK_THREAD, s->id, &note, name, NAME_MAX_BYTES - 1);
}

void stream_check_name(struct stream *s)
{
	char name[sizeof(s->name)] = "";

	prctl(PR_GET_NAME, name);
	if (!s->named && (!s->sequence || strcmp(name, s->name) != 0))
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
	static const uint64_t no_word;
	struct pmcyc_clock *c = &s->clock;
	int err;

	s->rseq_word = &no_word;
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
	struct stream *s = self != &unstarted_stream ? self : map_wiped_by_fork(sizeof(*s));

	/* Sources from the timer on share their ticks. */
	if (!s || (open_clock(s, source) &&
		   (source == PMCYC_SOURCE_CLOCK || open_clock(s, PMCYC_SOURCE_TIMER))))
		return NULL;
	take_calibration(&s->clock);
	s->id = id;
	s->expected = NO_USUAL_PATH;
	self = s;
	return s;
}

void stream_close(struct stream *s)
{
	stream_check_name(s);
	self = &unstarted_stream;
	ring_close(s);
	if (s->clock.device.id == s->shared_device)
		s->clock.device.number = 0;
	pmcyc_close(&s->clock);
	munmap(s, sizeof(*s));
}
