/* SPDX-License-Identifier: MIT */
/* A calibration as JSON and as text. */
#ifndef SHOW_CALIBRATION_H
#define SHOW_CALIBRATION_H

#include "common.h"
#include "lib/calibration/measure.h"

struct calibration_result {
	const struct calibration *run;
	const struct cpu_choice *choice;
	struct named_cpus core_types;
	struct warnings warnings;
};

/* Returns false if memory runs out. The caller frees the result in either case. */
bool calibration_sum_up(struct calibration_result *result, const struct calibration *run,
			const struct cpu_choice *choice);
void calibration_result_free(struct calibration_result *result);

json_t *calibration_json(const struct calibration_result *result);

/* What the document records of the machine: kernel, core types, caches and governors. */
json_t *calibration_machine_json(void);

/* Prints the table on stdout, grouped by core type. */
void calibration_print(const struct calibration_result *result);

/* For --watch: a heading, and then one line of rates for each calibration. */
void calibration_print_heading(const struct calibration_result *result);
void calibration_print_line(const struct calibration_result *result, double seconds);

#endif
