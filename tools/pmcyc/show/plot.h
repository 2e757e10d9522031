/* SPDX-License-Identifier: MIT */
/* A calibration as a picture. */
#ifndef PLOT_H
#define PLOT_H

#include <stdio.h>

/* Writes SVG: each CPU's rate, its warm-up and its residuals. Takes a struct calibration. */
void plot_calibration(FILE *out, const void *calibration);

#endif
