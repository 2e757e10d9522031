// SPDX-License-Identifier: MIT
#include "loader.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From glibc 2.31. */
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

/*
 * A one-byte socket message that carries descriptors. The same structure is used for our sendmsg()
 * and for the target's recvmsg().
 */
struct parcel {
	struct msghdr header;
	struct iovec vector;
	char control[CMSG_SPACE(HANDED_FILES * sizeof(int))] __attribute__((aligned(8)));
	char byte;
};

/*
 * Sets up the parcel's internal pointers. "address" is where the parcel will be when it is used,
 * which may be in the target's memory.
 */
static void address_parcel(struct parcel *parcel, uintptr_t address, size_t files)
{
	struct parcel *there = (struct parcel *)address; /* NOLINT(performance-no-int-to-ptr) */

	*parcel = (struct parcel){ .header = { .msg_iov = &there->vector,
					       .msg_iovlen = 1,
					       .msg_control = there->control,
					       .msg_controllen = CMSG_SPACE(files * sizeof(int)) },
				   .vector = { &there->byte, 1 } };
}

/* Sends descriptors through a socket that the target has open. Returns 0 or -errno. */
static int send_files(pid_t pid, int their_socket, const int *files, size_t count)
{
	const int process = (int)syscall(SYS_pidfd_open, pid, 0);
	const int socket =
		process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, their_socket, 0);
	const struct cmsghdr head = { CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	struct parcel parcel;
	int err;

	address_parcel(&parcel, (uintptr_t)&parcel, count);
	memcpy(parcel.control, &head, sizeof(head));
	memcpy(parcel.control + CMSG_LEN(0), files, count * sizeof(int));
	err = socket < 0 || sendmsg(socket, &parcel.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
	if (socket >= 0)
		close(socket);
	if (process >= 0)
		close(process);
	return err;
}

void close_in_process(struct borrowed *thread, int fd)
{
	if (fd >= 0)
		borrowed_system_call(thread, SYS_close, (const uint64_t[6]){ (uint64_t)fd });
}

bool hand_over_files(struct borrowed *thread, const int ours[HANDED_FILES],
		     int theirs[HANDED_FILES], struct error *error)
{
	const struct target *target = thread->tracee.target;
	const size_t count = HANDED_FILES - (ours[FILE_DEVICE] < 0);
	int sockets[2] = { -1, -1 };
	struct parcel parcel;
	long err = borrowed_system_call(
		thread, SYS_socketpair,
		(const uint64_t[6]){ AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, thread->scratch });

	memset(theirs, -1, HANDED_FILES * sizeof(int));
	if (!err && !target_read(target, thread->scratch, sockets, sizeof(sockets)))
		err = -ESRCH;
	err = err ?: send_files(target->pid, sockets[0], ours, count);
	address_parcel(&parcel, thread->scratch, count);
	if (!err && target_write(target, thread->scratch, &parcel, sizeof(parcel)))
		err = borrowed_system_call(thread, SYS_recvmsg,
					   (const uint64_t[6]){ (uint64_t)sockets[1],
								thread->scratch,
								MSG_DONTWAIT | MSG_CMSG_CLOEXEC });
	if (err > 0 && target_read(target, thread->scratch, &parcel, sizeof(parcel))) {
		struct cmsghdr head;

		memcpy(&head, parcel.control, sizeof(head));
		if (head.cmsg_len > CMSG_LEN(0) && head.cmsg_len <= CMSG_LEN(count * sizeof(int)))
			memcpy(theirs, parcel.control + CMSG_LEN(0), head.cmsg_len - CMSG_LEN(0));
	}
	close_in_process(thread, sockets[0]);
	close_in_process(thread, sockets[1]);
	return theirs[count - 1] >= 0 ||
	       set_error(error, "it cannot be given the recorder's descriptors: %s",
			 err < 0 ? strerror((int)-err) :
				   "it has too many open files, or a security module forbids it");
}

bool load_recorder(struct borrowed *thread, const struct loader_calls *calls, int fd,
		   uint64_t version, struct error *error)
{
	const struct target *target = thread->tracee.target;
	const uint64_t its_errno = borrowed_call(thread, calls->errno_location, 0, 0);
	char text[256] = "", detour[64] = "", *end = detour;
	uint64_t handle, message;
	int saved = 0;

	/*
	 * The loader identifies a file by its name. So the path spells 30 bits of the version as
	 * "/" and "./". That makes it differ from any name that the program itself has loaded, and
	 * from those of other versions of the recorder.
	 */
	for (int bit = 0; bit < 30; bit++)
		end = stpcpy(end, version >> bit & 1 ? "./" : "/");
	snprintf(text, sizeof(text), "/proc/self/fd/%s%d", detour, fd);
	target_read(target, its_errno, &saved, sizeof(saved));
	target_write(target, thread->scratch, text, sizeof(text));
	handle = borrowed_call(thread, calls->dlopen, thread->scratch, RTLD_NOW | RTLD_DEEPBIND);
	message = handle || !calls->dlerror ? 0 : borrowed_call(thread, calls->dlerror, 0, 0);
	memset(text, 0, sizeof(text));
	for (size_t i = 0; message && i < sizeof(text) - 1 && (!i || text[i - 1]); i++)
		target_read(target, message + i, text + i, 1);
	if (!thread->err)
		target_write(target, its_errno, &saved, sizeof(saved));
	return handle ||
	       set_error(
		       error,
		       "it could not load the recorder: %s. It needs /proc, and a glibc as new as the one that pmcyc was built with",
		       thread->err ? strerror(-thread->err) : text);
}

uint64_t recorder_entry(const struct target *target, const char *path)
{
	const struct region *region = region_named(target, path);
	Elf64_Ehdr header;

	return region && target_read(target, region->from, &header, sizeof(header)) ?
		       region->from + header.e_entry :
		       0;
}

long call_recorder(struct borrowed *thread, uint64_t entry, struct attach_request *request)
{
	const struct target *target = thread->tracee.target;
	long result;

	_Static_assert(sizeof(*request) <= SCRATCH_BYTES, "the request fits");
	if (!entry || !target_write(target, thread->scratch, request, sizeof(*request)))
		return -ESRCH;
	result = (long)borrowed_call(thread, entry, thread->scratch, 0);
	target_read(target, thread->scratch, request, sizeof(*request));
	return thread->err ?: result;
}
