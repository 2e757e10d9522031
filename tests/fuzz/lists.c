// SPDX-License-Identifier: MIT
/* Event lists of every format, and the kernel's mapfile. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "lib/events/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error = { "" };
	json_t *document = list_parse_json((const char *)data, size, &error);
	char *text = strndup((const char *)data, size);
	json_t *standard = json_object();
	struct event_list list = { 0 };
	struct mapfile mapfile = { 0 };

	list_add_standard(standard, document);
	if (!document || !list_convert(&list, document, standard, &error))
		assert(*error.text);
	array_for_each(event, list.events)
		assert(*event->name && event->code <= 0xffff);
	list_free(&list);
	json_decref(standard);
	json_decref(document);
	mapfile_parse(&mapfile, text, &error);
	mapfile_free(&mapfile);
	free(text);
	return 0;
}
