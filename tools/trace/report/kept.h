/* SPDX-License-Identifier: MIT */
/* Replaying the marks that a filter kept. */
#ifndef REPORT_KEPT_H
#define REPORT_KEPT_H

#include "stack.h"

/*
 * Replays one chunk of kept marks. "follows" means that no chunk of the stream is missing just
 * before this one. Returns false at the first invalid mark.
 */
bool kept_replay(struct replay *replay, struct stack *stack, const struct kept_mark *marks,
		 size_t size, bool follows);

#endif
