/* SPDX-License-Identifier: MIT */
/* Opening and closing a clock. */
#ifndef PMCYC_IMPL_OPEN_H
#define PMCYC_IMPL_OPEN_H

#include <stdlib.h>
#include <string.h>

PMCYC_API_ void pmcyc_close(struct pmcyc_clock *c)
{
	if (!c->page)
		return;
#if PMCYC_HAVE_COUNTER
	pmcyc_perf_close_(c);
	pmcyc_module_close_(c);
#endif
	if (pmcyc_pages_are_mapped_(c))
		pmcyc_unmap_pages_(c, pmcyc_detach_routines_(c->page));
	else
		free(c->page);
	c->page = NULL;
	c->owner = NULL;
}

#if PMCYC_HAVE_COUNTER
static inline int pmcyc_attach_module_(struct pmcyc_clock *c)
{
	const int err = pmcyc_module_open_(c);

	c->counts = PMCYC_COUNTS_CPU | PMCYC_COUNTS_KERNEL;
	if (err)
		return err;
	pmcyc_recheck_module_(c);
	return (int)pmcyc_sys_(SYS_ioctl, c->device.number, PMCYC_IOC_CHECK_AFFINITY, 0, 0, 0);
}

static inline int pmcyc_attach_perf_(struct pmcyc_clock *c)
{
	int err;

	c->counts = PMCYC_COUNTS_THREAD | PMCYC_COUNTS_KERNEL;
	err = pmcyc_perf_open_(c);
	if (err == -EACCES) {
		c->counts = PMCYC_COUNTS_THREAD;
		err = pmcyc_perf_open_(c);
	}
	if (err || pmcyc_source_cycles_(c) != PMCYC_NO_CYCLES_)
		return err;
	/* If the events count, it is reading them directly that the kernel forbids. */
	return pmcyc_perf_read_syscall_(c) == PMCYC_NO_CYCLES_ ? -EBUSY : -EPERM;
}
#endif

/* Maps the clock's pages and opens its source, for this thread. Returns 0 or -errno. */
static inline int pmcyc_attach_(struct pmcyc_clock *c)
{
	if (pmcyc_map_pages_(c))
		return -ENOMEM;
	pmcyc_attach_routines_(c);
	pmcyc_attach_syscall_reads_(c);
	c->thread = (int32_t)pmcyc_sys_(SYS_gettid, 0, 0, 0, 0, 0);
	pmcyc_set_owner_(c);
#if PMCYC_HAVE_COUNTER
	const int err = pmcyc_pages_are_mapped_(c) ? pmcyc_wipe_on_fork_(c->owner) : -ENOMEM;

	if (c->source <= PMCYC_SOURCE_PERF && pmcyc_under_valgrind_())
		return -ENOTSUP;
	if (c->source == PMCYC_SOURCE_MODULE)
		return pmcyc_attach_module_(c);
	if (c->source == PMCYC_SOURCE_PERF || c->source == PMCYC_SOURCE_PERF_SYSCALL)
		return err ? err : pmcyc_attach_perf_(c);
	return 0;
#else
	return c->source == PMCYC_SOURCE_CLOCK ? 0 : -ENOTSUP;
#endif
}

static inline void pmcyc_reset_(struct pmcyc_clock *c, enum pmcyc_source source)
{
	memset(c, 0, sizeof(*c));
	c->source = (int32_t)source;
	c->lowest_fd = PMCYC_LOWEST_FD_;
	c->round_cycles = 160;
	c->has_counter = source != PMCYC_SOURCE_MODULE;
	c->inline_flags = source == PMCYC_SOURCE_TIMER ? PMCYC_ESTIMATED : 0;
}

PMCYC_API_ int pmcyc_open_source(struct pmcyc_clock *c, enum pmcyc_source source)
{
	int err;

	pmcyc_reset_(c, source);
	if (!pmcyc_name_of(source))
		return -EINVAL;
	err = pmcyc_attach_(c);
	if (!err) {
		pmcyc_rseq_test_(c);
		err = pmcyc_calibrate_timer_(c);
	}
	if (!err) {
		c->trapped = c->counts && pmcyc_is_trapped_(c);
		c->misses_time = c->trapped || c->counts == PMCYC_COUNTS_THREAD;
		pmcyc_update_epoch_(c);
		err = pmcyc_calibrate_cpu_(c);
	}
	if (err)
		pmcyc_close(c);
	return err;
}

PMCYC_API_ int pmcyc_source_by_name(const char *text)
{
	const char *const blanks = " \t\r\n";

	text += strspn(text, blanks);
	for (int source = 0; source < PMCYC_SOURCES; source++) {
		const char *name = pmcyc_name_of((enum pmcyc_source)source), *rest = text;

		while (*name &&
		       (*name == '-' ? *rest == '-' || *rest == '_' : (*rest | 0x20) == *name)) {
			name++;
			rest++;
		}
		if (!*name && !rest[strspn(rest, blanks)])
			return source;
	}
	return -EINVAL;
}

PMCYC_API_ int pmcyc_open(struct pmcyc_clock *c, unsigned int flags)
{
	const char *name = getenv("PMCYC_SOURCE");
	int source = PMCYC_SOURCE_MODULE, worst = PMCYC_SOURCE_CLOCK, err = -EINVAL;

	pmcyc_reset_(c, PMCYC_SOURCE_CLOCK);
	if (flags & ~(PMCYC_NEED_MODULE | PMCYC_NEED_CYCLES))
		return -EINVAL;
	if (flags)
		worst = flags & PMCYC_NEED_MODULE ? PMCYC_SOURCE_MODULE : PMCYC_SOURCE_PERF_SYSCALL;
	if (name && *name) {
		source = pmcyc_source_by_name(name);
		if (source < 0 || source > worst)
			return -EINVAL;
		worst = source;
	}
	for (; err && source <= worst; source++)
		err = pmcyc_open_source(c, (enum pmcyc_source)source);
	return err;
}

PMCYC_API_ int pmcyc_recalibrate(struct pmcyc_clock *c)
{
	return pmcyc_calibrate_cpu_(c);
}

#endif
