/* SPDX-License-Identifier: MIT */
/* What is wrong with a calibration, each time with the remedy. No I/O. */
#ifndef CHECKS_H
#define CHECKS_H

#include "lib/base/warning.h"
#include "measure.h"

/* Adds the warnings, each with the CPUs that it concerns. */
void check_calibration(const struct calibration *run, struct warnings *warnings);

#endif
