/* SPDX-License-Identifier: MIT */
/* What is wrong with a calibration, each time with the remedy. No I/O. */
#ifndef CHECKS_H
#define CHECKS_H

#include <jansson.h>

#include "measure.h"

/* An array of warnings, each with the CPUs that it concerns. The caller owns it. */
json_t *calibration_warnings(const struct calibration *run);

#endif
