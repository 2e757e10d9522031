/* SPDX-License-Identifier: MIT */
/*
 * Event lists, from their text. Nothing here opens a file.
 *
 * A list is a JSON object: { format, midrs: [number], events: [{ name, code,
 * description }] }. "midrs" names its cores, and is empty if it does not say.
 */
#ifndef EVENTS_FORMATS_H
#define EVENTS_FORMATS_H

#include <jansson.h>
#include <stdint.h>

#include "../problem.h"

#define LIST_MAX_BYTES ((size_t)16 << 20)
#define LIST_MAX_EVENTS 65536
#define EVENT_NAME_MAX 127

/* Parses JSON as editors save it. Returns null, and says where, if it is none. */
json_t *list_parse_json(const char *text, size_t size, struct problem *problem);

bool list_is_for_x86(const json_t *document);

/*
 * The list in a document of any format, or null. "standard" has the kernel's
 * shared entries, from list_add_standard().
 */
json_t *list_convert(const json_t *document, const json_t *standard, struct problem *problem);
void list_add_standard(json_t *standard, const json_t *document);

/* The ARM rows of the kernel's mapfile.csv, as [{ midr, folder }], or null. */
json_t *list_parse_mapfile(const char *text, struct problem *problem);

/* Whether a list's MIDR covers a core's: the same part, and no later revision. */
bool midr_covers(uint32_t listed, uint32_t core);
bool list_covers(const json_t *list, uint32_t core);

#endif
