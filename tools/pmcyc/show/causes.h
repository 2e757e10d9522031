/* SPDX-License-Identifier: MIT */
/* The cause of a delay, in the same words for every command. */
#ifndef SHOW_CAUSES_H
#define SHOW_CAUSES_H

#include <jansson.h>
#include <pmcyc/uapi.h>

struct cause_text {
	char text[96];
};

/* Returns a text such as "interrupt arch_timer". The name may be empty. */
struct cause_text cause_text(enum pmcyc_cause cause, const char *name);

/* An object with "cause" and "name". The name is null if it is empty. */
json_t *cause_json(enum pmcyc_cause cause, const char *name);

#endif
