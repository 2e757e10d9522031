/* SPDX-License-Identifier: MIT */
/* Replaying the marks that a filter kept. */
#ifndef REPORT_KEPT_H
#define REPORT_KEPT_H

#include "stack.h"

/* "follows" says that the stream's last chunk was the one before. Returns false at a mark that cannot be. */
bool kept_replay(struct replay *replay, struct stack *stack, const struct kept_mark *marks,
		 size_t size, bool follows);

#endif
