// SPDX-License-Identifier: MIT
/*
 * The recorder's entry point for a process that was already running. pmcyc record loads the
 * recorder with dlopen(), and calls this entry point on a thread that it has borrowed with ptrace.
 * It describes and patches the loaded files itself, from outside the process. The recorder stays
 * loaded afterwards, and later recordings use it again.
 */
#include "marks.h"

#include "held_pages.h"
#include "stubs.h"
#include "trace/attach/request.h"

long attach_entry(struct attach_request *request) HIDDEN;

#if PMCYC_HAVE_COUNTER

static long begin(struct attach_request *request)
{
	const bool is_first = !process;
	int err;

	/* If the previous recording was killed, it has not sent ATTACH_END. Clean up now. */
	if (!is_first) {
		process_stop_quick_reads();
		held_pages_give_back();
	}
	err = outbox_map(request->channel_fd);
	if (!err)
		err = process_adopt(request->name, request->image);
	if (!err && is_first) {
		marks_init();
		stubs_init();
	}
	pmcyc_tap_set_device_(&shared_taps, request->device_fd);
	if (err || !stubs_are_ready)
		return err ?: -EPERM;
	described_at = request->ticks;
	if (request->keeps_sve)
		bare_keep_sve();
	for (int role = 0; role < ROLES; role++)
		request->roles[role].enter =
			(uintptr_t)(role == ROLE_RECORD ? patched_enter : call_watcher);
	request->roles[ROLE_RETURN_ADDRESS].head = (uintptr_t)real_return_address;
	request->roles[ROLE_CATCH].head = (uintptr_t)on_static_catch;
	return 0;
}

long attach_entry(struct attach_request *request)
{
	if (request->action == ATTACH_BEGIN)
		return begin(request);
	if (process) {
		process_stop_quick_reads();
		held_pages_give_back();
		pmcyc_tap_set_device_(&shared_taps, -1);
	}
	return 0;
}

#else

long attach_entry(struct attach_request *request)
{
	(void)request;
	return -ENOSYS;
}

#endif
