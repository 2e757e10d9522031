/* SPDX-License-Identifier: MIT */
/* The CPU's cycles through the module. */
#ifndef PMCYC_IMPL_MODULE_SOURCE_H
#define PMCYC_IMPL_MODULE_SOURCE_H

#if PMCYC_HAVE_COUNTER

static inline void pmcyc_module_close_(struct pmcyc_clock *c)
{
	pmcyc_close_fd_(&c->device, PMCYC_IOC_GET_ID);
	pmcyc_unmap_(c->page->device_page);
	c->page->device_page = NULL;
}

/* Returns 0 or -errno. A mapping of the device holds the module if the program closes our descriptor. */
static inline int pmcyc_module_open_(struct pmcyc_clock *c)
{
	const int err = pmcyc_keep_fd_(&c->device, pmcyc_open_file_(PMCYC_AT_FDCWD_, PMCYC_DEVICE),
				       c->lowest_fd, PMCYC_IOC_GET_ID);

	if (!err) {
		pmcyc_unmap_(c->page->device_page);
		c->page->device_page = pmcyc_map_(c->device.number);
	}
	/* The device's node can outlive the module. */
	return err == -ENODEV || err == -ENXIO ? -ENOENT : err;
}

/* As the ioctl PMCYC_IOC_CHECK_CPU, or -EBADF if the descriptor is no longer ours. */
static inline int pmcyc_module_check_cpu_(const struct pmcyc_clock *c)
{
	int err = -EBADF;

	if (pmcyc_fd_is_marked_(&c->device))
		err = (int)pmcyc_sys_(SYS_ioctl, c->device.number, PMCYC_IOC_CHECK_CPU, 0, 0, 0);
	return err == -ENOTTY ? -EBADF : err;
}

PMCYC_INLINE_ uint64_t pmcyc_module_read_(void)
{
	const uint32_t no_lock = 0;
	uint64_t cycles;

	/* A switch makes one try fail. */
	for (int tries = 0; tries < 3; tries++) {
		if (pmcyc_guarded_read_(PMCYC_CYCLE_COUNTER_, PMCYC_MAY_READ_CYCLES_, &no_lock, 0,
					&cycles))
			return cycles;
	}
	return PMCYC_NO_CYCLES_;
}

#endif

#endif
