/* SPDX-License-Identifier: MIT */
/* Checks a calibration for problems, and gives a remedy for each. It does no I/O. */
#ifndef CHECKS_H
#define CHECKS_H

#include "lib/base/warning.h"
#include "measure.h"

/* Adds the warnings, each with the CPUs that it concerns. */
void check_calibration(const struct calibration *run, struct warnings *warnings);

#endif
