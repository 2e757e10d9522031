/* SPDX-License-Identifier: MIT */
/*
 * Counts PMU events in a region of one thread's code, on every core type. The counters are read
 * directly from user space where the kernel allows that, and by system call otherwise.
 *
 *	struct pmcyc_events e;
 *
 *	if (pmcyc_events_open(&e, "instructions,l1d_cache_refill") == 0) {
 *		pmcyc_events_begin(&e);
 *		work();
 *		pmcyc_events_end(&e);
 *		use(e.event[1].count, e.event[1].flags);
 *		pmcyc_events_close(&e);
 *	}
 */
#ifndef PMCYC_EVENTS_H
#define PMCYC_EVENTS_H

#include "pmu.h"
#include "types/events.h"

/*
 * Opens a list of events for the calling thread. The names are separated by commas or blanks, and
 * letter case does not matter. Each is one of perf's generic names, the name of one of the
 * architecture's common events, or an event code (r11, 0x11). The suffix ":u" counts only user
 * space, and ":k" only the kernel. PMU/NAME/ and PMU/event=CODE/ restrict an event to one core
 * type, and {a,b} makes a group.
 *
 * Returns 0 or one of these errors. After an error, e->event[e->count].name is the event that
 * caused it.
 *   -ENOENT   unknown name; for an event specific to a core, "pmcyc events" shows the code
 *   -ENOTSUP  no core of this machine has the event
 *   -EACCES   kernel.perf_event_paranoid forbids counting the event
 *   -EINVAL   the list is empty, or has a syntax error
 *   -ERANGE   the code is above 0xffff
 *   -E2BIG    the list has too many events
 *   -EMFILE, -ENOMEM
 */
PMCYC_API_ int pmcyc_events_open(struct pmcyc_events *e, const char *names);

/* Begins a region. Regions that use the same set of events cannot be nested. Cannot fail. */
PMCYC_HOT_ void pmcyc_events_begin(struct pmcyc_events *e);

/*
 * Ends the region, and fills in each event's count, share and flags. A region may be ended more
 * than once.
 */
PMCYC_HOT_ void pmcyc_events_end(struct pmcyc_events *e);

/*
 * Closes the events; the last counts remain readable. It is safe to call this on a zeroed
 * structure, after a failed open, a second time, and in a forked child.
 */
PMCYC_API_ void pmcyc_events_close(struct pmcyc_events *e);

#if PMCYC_WITH_HOT_
#include "impl/events_inline.h"
#endif

#endif
