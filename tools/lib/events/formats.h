/* SPDX-License-Identifier: MIT */
/* Parses event lists from their text. Nothing here opens a file. */
#ifndef EVENTS_FORMATS_H
#define EVENTS_FORMATS_H

#include <jansson.h>
#include <pmcyc/pmu.h>

#include "lib/base/array.h"
#include "lib/base/error.h"

/* The byte order mark that some editors put first. */
#define BOM "\xef\xbb\xbf"

#define LIST_MAX_BYTES ((size_t)16 << 20)
#define LIST_MAX_EVENTS 65536

struct listed_event {
	char name[PMCYC_EVENT_NAME_MAX + 1];
	uint32_t code;
	char *description;
};

enum list_format {
	FORMAT_KERNEL,
	FORMAT_ARM, /* ARM-software/data's format; imported kernel lists are stored in it too */
	FORMAT_TELEMETRY
};

/* Zero it first. */
struct event_list {
	enum list_format format;
	ARRAY(uint32_t) midrs; /* the cores that the list is for; empty if it does not say */
	ARRAY(struct listed_event) events;
	char *path; /* where lists_find() found it */
};

/* A core's row in the kernel's mapfile.csv. */
struct mapfile_row {
	uint32_t midr;
	char *folder;
};

/* Zero it first. */
struct mapfile {
	ARRAY(struct mapfile_row) rows;
};

/*
 * Parses JSON that may begin with a byte order mark. If the text is not JSON, it returns null, and
 * the error gives the line and column.
 */
json_t *list_parse_json(const char *text, size_t size, struct error *error);

bool list_is_for_x86(const json_t *document);

/*
 * Whether the document is one of Arm's lists for a part other than a core, such as an interconnect.
 */
bool list_is_for_no_core(const json_t *document);

/*
 * Fills a list from a document in any of the formats. After a failure, the list is empty.
 * "standard" is an object with the shared entries that the kernel's lists refer to by ArchStdEvent.
 * list_add_standard() adds a document's entries to that object.
 */
bool list_convert(struct event_list *list, const json_t *document, const json_t *standard,
		  struct error *error);
void list_add_standard(json_t *standard, const json_t *document);

/* Both return false if out of memory. The event's description is copied. */
bool list_add_midr(struct event_list *list, uint32_t midr);
bool list_add_event(struct event_list *list, const char *name, uint32_t code,
		    const char *description);

/* Both leave the structure zeroed. */
void list_free(struct event_list *list);
void mapfile_free(struct mapfile *mapfile);

/* Parses the rows that describe ARM cores. After a failure, the mapfile is empty. */
bool mapfile_parse(struct mapfile *mapfile, const char *text, struct error *error);

/*
 * Whether a list for the MIDR "listed" applies to a core. The part must be the same, and the list's
 * revision must not be later than the core's.
 */
bool midr_covers(uint32_t listed, uint32_t core);
bool list_covers(const struct event_list *list, uint32_t core);

#endif
