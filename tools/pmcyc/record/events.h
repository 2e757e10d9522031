/* SPDX-License-Identifier: MIT */
/* The option --events of pmcyc record. */
#ifndef RECORD_EVENTS_H
#define RECORD_EVENTS_H

#include "request.h"
#include "trace/collect/event_plan.h"

/*
 * Makes the plan for the events, and prints their cost if reading them takes system calls. It exits
 * on an error. The caller must have a clock open, as for event_plan_make().
 */
void events_plan(struct event_plan *plan, const struct record_request *request);

#endif
