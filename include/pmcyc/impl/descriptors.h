/* SPDX-License-Identifier: MIT */
/*
 * File descriptors that pmcyc keeps open. The program may close them at any time, as closefrom()
 * does, and then get the same numbers for its own files. Each of pmcyc's descriptors therefore has
 * a mark, which can be queried on any descriptor without affecting its file. It also has an ID from
 * the kernel, which distinguishes it from pmcyc's other descriptors.
 */
#ifndef PMCYC_IMPL_DESCRIPTORS_H
#define PMCYC_IMPL_DESCRIPTORS_H

#include "system.h"

/* A descriptor, and the low bits of its ID. The number is 0 for none. */
struct pmcyc_fd_ {
	uint32_t number : 22, id : 10;
};

enum {
	PMCYC_F_SETSIG_ = 10,
	PMCYC_F_GETSIG_ = 11,
	PMCYC_F_DUPFD_CLOEXEC_ = 1030,
	/*
	 * The mark is this signal number, set with F_SETSIG. The signal is never sent. The C
	 * library reserves this number, so programs do not use it.
	 */
	PMCYC_FD_MARK_ = 32,
	/* A program that has closed its standard streams will want descriptors 0 to 2 back. */
	PMCYC_LOWEST_FD_ = 3
};

static inline int pmcyc_fcntl_(int fd, int command, int argument)
{
#ifdef SYS_fcntl64
	return (int)pmcyc_sys_(SYS_fcntl64, fd, command, argument, 0, 0);
#else
	return (int)pmcyc_sys_(SYS_fcntl, fd, command, argument, 0, 0);
#endif
}

#define PMCYC_FD_NUMBER_MASK_ 0x3fffffU
#define PMCYC_FD_ID_MASK_ 0x3ffU

/* The low bits of the ID; 0 if the kernel does not say. */
static inline uint32_t pmcyc_fd_id_(int fd, uint32_t id_request)
{
	uint64_t id = 0;

	pmcyc_sys_(SYS_ioctl, fd, (long)id_request, (long)&id, 0, 0);
	return (uint32_t)id & PMCYC_FD_ID_MASK_;
}

/*
 * Marks "fd", the result of an open call, and stores it in "kept". The descriptor is first moved to
 * "lowest" or above, if there is room. "id_request" is the ioctl that gets the file's ID. Returns
 * 0, or returns -errno and leaves nothing open.
 */
PMCYC_RARE_ int pmcyc_keep_fd_(struct pmcyc_fd_ *kept, int fd, int lowest, uint32_t id_request)
{
	int number = fd, err;

	if (fd < 0)
		return fd;
	if (fd < lowest)
		number = pmcyc_fcntl_(fd, PMCYC_F_DUPFD_CLOEXEC_, lowest);
	if (number < 0 && fd >= PMCYC_LOWEST_FD_)
		number = fd;
	err = number < 0 ? number : pmcyc_fcntl_(number, PMCYC_F_SETSIG_, PMCYC_FD_MARK_);
	err = number > (int)PMCYC_FD_NUMBER_MASK_ ? -EMFILE : err;
	if (number != fd)
		pmcyc_close_file_(fd);
	if (err) {
		if (number >= 0)
			pmcyc_close_file_(number);
		return err;
	}
	kept->number = (uint32_t)number & PMCYC_FD_NUMBER_MASK_;
	kept->id = pmcyc_fd_id_(number, id_request) & PMCYC_FD_ID_MASK_;
	return 0;
}

/* Whether the number still stands for a file of pmcyc's, which may be another clock's. */
static inline int pmcyc_fd_is_marked_(const struct pmcyc_fd_ *fd)
{
	return fd->number && pmcyc_fcntl_(fd->number, PMCYC_F_GETSIG_, 0) == PMCYC_FD_MARK_;
}

PMCYC_RARE_ int pmcyc_fd_is_ours_(const struct pmcyc_fd_ *fd, uint32_t id_request)
{
	return pmcyc_fd_is_marked_(fd) && pmcyc_fd_id_(fd->number, id_request) == fd->id;
}

PMCYC_RARE_ void pmcyc_close_fd_(struct pmcyc_fd_ *fd, uint32_t id_request)
{
	if (pmcyc_fd_is_ours_(fd, id_request))
		pmcyc_close_file_(fd->number);
	fd->number = 0;
}

#endif
