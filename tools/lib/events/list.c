// SPDX-License-Identifier: MIT
/* One event list in memory. */
#include "formats.h"

#include <stdlib.h>
#include <string.h>

#define MIDR_REVISION 0x00f0000fU

bool list_add_midr(struct event_list *list, uint32_t midr)
{
	uint32_t *place = TRY_APPEND(list->midrs);

	if (place)
		*place = midr;
	return place;
}

bool list_add_event(struct event_list *list, const char *name, uint32_t code,
		    const char *description)
{
	char *copy = strdup(description);
	struct listed_event *event = copy ? TRY_APPEND(list->events) : NULL;

	if (!event) {
		free(copy);
		return false;
	}
	*event = (struct listed_event){ .code = code, .description = copy };
	snprintf(event->name, sizeof(event->name), "%s", name);
	return true;
}

void list_free(struct event_list *list)
{
	array_for_each(event, list->events)
		free(event->description);
	free(list->events.items);
	free(list->midrs.items);
	free(list->path);
	*list = (struct event_list){ 0 };
}

bool midr_covers(uint32_t listed, uint32_t core)
{
	return core && !((listed ^ core) & ~MIDR_REVISION) &&
	       (core & MIDR_REVISION) >= (listed & MIDR_REVISION);
}

bool list_covers(const struct event_list *list, uint32_t core)
{
	array_for_each(midr, list->midrs) {
		if (midr_covers(*midr, core))
			return true;
	}
	return false;
}
