/* SPDX-License-Identifier: MIT */
/* What pmcyc record does for --function before and after the command runs. */
#ifndef RECORD_FUNCTIONS_H
#define RECORD_FUNCTIONS_H

#include "trace/collect/helper.h"

#ifdef WITHOUT_REPORT
#define functions_add(pattern) \
	fail("--function needs the names of functions, and this pmcyc was built without libdw")
#define functions_check(command, list) ((void)0)
#define functions_serve(helper) ((void)0)
#define functions_conclude() true
#else

/* Each exits on an error. */
void functions_add(const char *pattern);
void functions_leave_out(const char *glob);

/* Looks at the command's program and its libraries. With "list", prints the matches and exits. */
void functions_check(const char *command, bool list);

void functions_serve(struct helper *helper);

/* Says what was refused. Returns false, having said why, if a pattern matched nothing or all was refused. */
bool functions_conclude(void);

#endif

#endif
