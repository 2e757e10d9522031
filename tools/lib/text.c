// SPDX-License-Identifier: MIT
#include "text.h"

#include <pmcyc/text.h>
#include <stdlib.h>

void print_plain(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc((unsigned char)*text < ' ' || *text == 0x7f ? ' ' : *text, out);
}

json_t *json_text(const char *text)
{
	char *clean = malloc(3 * strlen(text) + 1), *end = clean;
	json_t *string;

	if (!clean)
		return NULL;
	while (*text) {
		const size_t length = pmcyc_utf8_length_((const unsigned char *)text);

		end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
		text += length ?: 1;
	}
	string = json_stringn(clean, (size_t)(end - clean));
	free(clean);
	return string;
}
