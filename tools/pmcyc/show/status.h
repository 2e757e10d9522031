/* SPDX-License-Identifier: MIT */
/* The status as JSON and as text. */
#ifndef SHOW_STATUS_H
#define SHOW_STATUS_H

#include "common.h"
#include "lib/status/diagnose.h"

json_t *rule_json(const struct rule *rule);
void rule_print(const struct rule *rule);
json_t *module_json(const struct module_status *module);
json_t *status_json(const struct diagnosis *diagnosis);

/* Prints the table on stdout, and the warnings on stderr. */
void status_print(const struct diagnosis *diagnosis);

#endif
