/* SPDX-License-Identifier: MIT */
/*
 * Decides whether a stopped thread may be borrowed to call functions. It may not if it could be
 * holding a lock that those functions need.
 */
#ifndef ATTACH_SAFE_POINT_H
#define ATTACH_SAFE_POINT_H

#include "tracee.h"

/* Whether the thread can run other code at all, and afterwards continue from where it is. */
bool can_be_borrowed(const struct tracee *tracee);

/*
 * Whether the thread may also call dlopen(). "allocator" is the path of a file other than the C
 * library that defines malloc(), or null.
 */
bool can_call_the_loader(const struct tracee *tracee, const char *allocator);

/*
 * Whether the thread's next instruction is a system call. That is so for a thread that was asleep
 * in a call that is to be restarted.
 */
bool is_at_system_call(const struct tracee *tracee);

#endif
