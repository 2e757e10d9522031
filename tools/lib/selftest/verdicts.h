/* SPDX-License-Identifier: MIT */
/* Whether a source timed the work of known length rightly. This is arithmetic, with no I/O. */
#ifndef SELFTEST_VERDICTS_H
#define SELFTEST_VERDICTS_H

#include "timing.h"

enum check_result {
	CHECK_OK,
	CHECK_FAILED,
	CHECK_SKIPPED
};

struct check_outcome {
	enum check_result result;
	const char *why; /* empty if it is ok */
};

enum timing_check {
	CHECK_ADDITIONS,
	CHECK_ORDERING,
	CHECK_FLAGS,
	CHECK_WFE,
	TIMING_CHECKS
};

/* For a source that could be opened. "signal" is the one that ended the child, or 0. */
struct check_outcome judge_timing(const struct source_timing *timing, enum timing_check check,
				  int signal);

#endif
