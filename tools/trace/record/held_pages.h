/* SPDX-License-Identifier: MIT */
/*
 * A list of the kernel pages that the threads' taps have mapped. Each mapping keeps a perf event or
 * the kernel module in use. A thread that is idle when pmcyc record detaches cannot unmap its own
 * pages, so another thread releases them by means of this list.
 */
#ifndef RECORDER_HELD_PAGES_H
#define RECORDER_HELD_PAGES_H

#include "process.h"

/*
 * Call held_page_add() after opening a tap, and held_page_remove() before closing it. Signals must
 * be blocked for both.
 */
void held_page_add(uintptr_t page);
void held_page_remove(uintptr_t page);

/*
 * Releases every listed page. The page is replaced with zeros instead of being unmapped, because
 * its thread may be about to read it.
 */
void held_pages_give_back(void);

#endif
