/* SPDX-License-Identifier: MIT */
/*
 * Counting PMU events around a region of one thread, on every core type. It
 * reads in user space where the kernel allows that, and by system call elsewhere.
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
 * Opens events for this thread. Commas or blanks part the names, each one perf's
 * generic name, a common event of the architecture or a code (r11, 0x11), in any
 * letter case; ":u" or ":k" after it counts user space or the kernel alone.
 * PMU/NAME/ and PMU/event=CODE/ name one core type, and {a,b} is a group.
 *
 * Returns 0, or with e->event[e->count].name at fault:
 *   -ENOENT   no such name; pmcyc events gives the code of a core's own event
 *   -ENOTSUP  no core here has it
 *   -EACCES   kernel.perf_event_paranoid forbids it
 *   -EINVAL   no event, or bad syntax
 *   -ERANGE   the code is above 0xffff; -E2BIG too many; -EMFILE, -ENOMEM
 */
PMCYC_API_ int pmcyc_events_open(struct pmcyc_events *e, const char *names);

/* Begins a region. Regions of one set do not nest. Cannot fail. */
PMCYC_HOT_ void pmcyc_events_begin(struct pmcyc_events *e);

/* Fills in each event's count, share and flags. A region may be ended more than once. */
PMCYC_HOT_ void pmcyc_events_end(struct pmcyc_events *e);

/* Safe if zeroed, after a failed open, twice, and in a forked child. The last counts stay. */
PMCYC_API_ void pmcyc_events_close(struct pmcyc_events *e);

#if PMCYC_WITH_HOT_
#include "impl/events_inline.h"
#endif

#endif
