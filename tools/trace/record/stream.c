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
					      (uint64_t)pmcyc_source_of(&s->clock) } };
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
		pmcyc_close_fd_(&s->clock.source.device, PMCYC_IOC_GET_ID);
		s->clock.source.device = seen;
	} else {
		shared = s->clock.source.device;
	}
	s->shared_device = s->clock.source.device.id;
}

/* As pmcyc_open_source(), but with the calibration that pmcyc record has put in the header. */
static int open_clock(struct stream *s, enum pmcyc_source source)
{
	const struct pmcyc_rate_ rate = { (double)trace->hz / (double)trace->tick_hz,
					  PROBED_RATE_ERROR };
	struct pmcyc_clock *c = &s->clock;
	int err;

	pmcyc_reset_(c, source);
	c->source.lowest_fd = LOWEST_DESCRIPTOR;
	err = pmcyc_attach_(c);
	/* On the module, a CPU without the counter gives estimates, so nothing more is checked. */
	if (!err && c->source.device.number)
		share_device(s);
	else if (!err)
		err = pmcyc_source_verify_(c);
	if (err) {
		pmcyc_close(c);
		return err;
	}
	pmcyc_set_timer_(&c->timer, trace->tick_hz, trace->timing.tick_step,
			 trace->timing.timer_read);
	if (trace->watched)
		pmcyc_map_empty_section_(c);
	pmcyc_ask_kernel_(c);
	c->overhead.jitter = PMCYC_READ_JITTER_;
	pmcyc_set_rate_(c, rate, 0);
	s->probe_gap = c->speed.probe_gap = pmcyc_shortest_probe_gap_(&c->timer);
	return 0;
}

struct stream *stream_start(uint64_t id)
{
	const enum pmcyc_source source = (enum pmcyc_source)trace->source;
	struct stream *s = self != &unstarted_stream ? self : map_wiped_by_fork(sizeof(*s));

	/* Sources from the timer on share their ticks. */
	if (!s || (open_clock(s, source) &&
		   (source == PMCYC_SOURCE_CLOCK || open_clock(s, PMCYC_SOURCE_TIMER))))
		return NULL;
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
	if (s->clock.source.device.id == s->shared_device)
		s->clock.source.device.number = 0;
	pmcyc_close(&s->clock);
	munmap(s, sizeof(*s));
}
