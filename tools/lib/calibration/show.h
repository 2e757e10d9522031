/* SPDX-License-Identifier: MIT */
/* A calibration as JSON and as text. */
#ifndef SHOW_H
#define SHOW_H

#include <jansson.h>

#include "measure.h"

/* The document that "pmcyc calibrate --json" prints. Takes over "skipped". */
json_t *calibration_json(const struct calibration *run, json_t *skipped);

/* What the document records of the machine: kernel, core types, caches and governors. */
json_t *calibration_machine(void);

/* The table on stdout, grouped by core type. */
void calibration_print(const json_t *document);

/* For --watch: a heading, and then one line of rates for each calibration. */
void calibration_print_heading(const json_t *document);
void calibration_print_line(const json_t *document, double seconds);

#endif
