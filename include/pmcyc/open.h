/* SPDX-License-Identifier: MIT */
/* Opening and closing a clock. */
#ifndef PMCYC_OPEN_H
#define PMCYC_OPEN_H

#include "convert.h"
#include "span.h"

/*
 * Opens the best source that works, or the one that the environment variable
 * PMCYC_SOURCE names, and calibrates it for a millisecond or two.
 *
 * Returns 0, or the error from pmcyc_open_source() for the last source that the flags allow.
 * Returns -EINVAL for an unknown flag, or if PMCYC_SOURCE names an unknown source or one that the
 * flags rule out.
 */
PMCYC_API_ int pmcyc_open(struct pmcyc_clock *c, unsigned int flags);

/*
 * Opens this source and no other, whatever the environment says. Returns 0, or:
 *
 *   module        -ENOENT   the module is not loaded
 *                 -EPERM    access is turned off
 *                 -EACCES   the module's access rule excludes this thread
 *                 -ENXIO    the module leaves out a CPU in the thread's affinity mask
 *                 -EBUSY    another perf event has taken the counter of a CPU in that mask
 *                 -ENODEV   a CPU in that mask has no PMU
 *   perf and      -EACCES   kernel.perf_event_paranoid forbids counting
 *   perf-syscall  -ENODEV   there is no PMU
 *                 -EBUSY    no counter is free
 *                 -EPERM    kernel.perf_user_access is 0
 *   any source    -ENOTSUP  the source does not work on this architecture, or under Valgrind
 *                 -EIO      the counter or the timer does not advance
 *                 -EINVAL   there is no such source
 *                 -ENOMEM, -EMFILE
 */
PMCYC_API_ int pmcyc_open_source(struct pmcyc_clock *c, enum pmcyc_source source);

/*
 * Closes the clock, which then no longer keeps the module from being unloaded. It is safe to call
 * this on a zeroed clock, after a failed open, and a second time.
 */
PMCYC_API_ void pmcyc_close(struct pmcyc_clock *c);

/*
 * Measures the CPU's rate again, which takes a millisecond. Spans keep the rate up to date, so only
 * a program that makes no spans needs this. Returns 0, or returns -EIO and changes nothing.
 */
PMCYC_API_ int pmcyc_recalibrate(struct pmcyc_clock *c);

/* Returns the source with this name, or -EINVAL. Letter case and surrounding blanks are ignored. */
PMCYC_API_ int pmcyc_source_by_name(const char *text);

#if PMCYC_WITH_COLD_
#include "impl/open.h"
#endif

#endif
