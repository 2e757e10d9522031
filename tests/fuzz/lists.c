// SPDX-License-Identifier: MIT
/* Event lists of every format, and the kernel's mapfile. */
#include <assert.h>
#include <string.h>

#include "lib/events/formats.h"
#include "lib/warning.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct problem problem = { "" };
	json_t *document = list_parse_json((const char *)data, size, &problem);
	json_t *standard = json_object(), *list, *event;
	char *text = strndup((const char *)data, size);
	size_t i;

	list_add_standard(standard, document);
	list = document ? list_convert(document, standard, &problem) : NULL;
	assert(list || *problem.text);
	json_array_foreach(json_object_get(list, "events"), i, event)
		assert(*text_of(event, "name") && number_of(event, "code") <= 0xffff);
	json_decref(list);
	json_decref(standard);
	json_decref(document);
	json_decref(list_parse_mapfile(text, &problem));
	free(text);
	return 0;
}
