/* SPDX-License-Identifier: MIT */
/* Judges whether a source timed the work of known length correctly. It does no I/O. */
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
	const char *why; /* empty if the check passed */
};

enum timing_check {
	CHECK_ADDITIONS,
	CHECK_ORDERING,
	CHECK_FLAGS,
	CHECK_WFE,
	TIMING_CHECKS
};

/* Judges one check of a source that could be opened. "signal" ended the child, or is 0. */
struct check_outcome judge_timing(const struct source_timing *timing, enum timing_check check,
				  int signal);

#endif
