// SPDX-License-Identifier: MIT
/* What programs call: the compiler's hooks, and trace.h's marks. */
#include "marks.h"

#include "names.h"

EXPORTED void on_entry(void *function, void *site) __asm__("__cyg_profile_func_enter");
EXPORTED void on_return(void *function, void *site) __asm__("__cyg_profile_func_exit");
EXPORTED void on_region(const char *name) __asm__("pmcyc_recorder_mark_");

void on_entry(void *function, void *site __attribute__((unused)))
{
	mark_beginning(event_head(EVENT_ENTER, (uintptr_t)function), CALLERS_STACK());
}

void on_return(void *function, void *site __attribute__((unused)))
{
	mark(event_head(EVENT_EXIT, (uintptr_t)function), CALLERS_STACK());
}

void on_region(const char *name)
{
	if (!name) {
		mark(event_head(EVENT_END, 1), CALLERS_STACK());
		return;
	}
	mark(event_head(EVENT_SKIP, 0), CALLERS_STACK());
	mark_beginning(event_head(EVENT_BEGIN, name_number(KIND_REGION, name)), CALLERS_STACK());
}
