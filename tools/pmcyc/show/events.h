/* SPDX-License-Identifier: MIT */
/* Events and imported lists, as JSON and as text. */
#ifndef SHOW_EVENTS_H
#define SHOW_EVENTS_H

#include "common.h"
#include "lib/events/search.h"

json_t *events_json(const struct catalog *catalog, const struct found_events *found);
void events_print(const struct catalog *catalog, const struct found_events *found);

json_t *imported_json(const struct event_lists *lists);
void imported_print(const struct event_lists *lists);

#endif
