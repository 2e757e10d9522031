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
 * Returns 0, or as pmcyc_open_source() for the last source that the flags
 * allow. -EINVAL: an unknown flag or name, or a name that the flags rule out.
 */
PMCYC_API_ int pmcyc_open(struct pmcyc_clock *c, unsigned int flags);

/*
 * Opens this source and no other, whatever the environment says. Returns 0, or:
 *
 *   module        -ENOENT not loaded; -EPERM turned off; -EACCES the rule leaves this
 *                 thread out; -ENXIO, -EBUSY or -ENODEV
 *                 if a CPU in the thread's affinity is left out, taken or has no PMU
 *   perf, and     -EACCES kernel.perf_event_paranoid forbids it; -ENODEV no PMU;
 *   perf-syscall  -EBUSY no counter is free; -EPERM kernel.perf_user_access is 0
 *   any           -ENOTSUP not on this architecture, or under Valgrind;
 *                 -EIO it does not count;
 *                 -EINVAL no such source; -ENOMEM, -EMFILE
 */
PMCYC_API_ int pmcyc_open_source(struct pmcyc_clock *c, enum pmcyc_source source);

/* Safe on a zeroed clock, after a failed open, and twice. The module can be unloaded after it. */
PMCYC_API_ void pmcyc_close(struct pmcyc_clock *c);

/*
 * Measures the CPU's rate again, for a millisecond. Spans keep it up to date, so
 * this is for programs that make none. Returns 0, or -EIO and changes nothing.
 */
PMCYC_API_ int pmcyc_recalibrate(struct pmcyc_clock *c);

/* The source of a name, in any letter case and with blanks around it; else -EINVAL. */
PMCYC_API_ int pmcyc_source_by_name(const char *text);

#if PMCYC_WITH_COLD_
#include "impl/open.h"
#endif

#endif
