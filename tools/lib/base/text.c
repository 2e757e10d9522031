// SPDX-License-Identifier: MIT
#include "text.h"

#include <stdlib.h>
#include <string.h>

void print_plain(FILE *out, const char *text)
{
	for (; *text; text++)
		fputc((unsigned char)*text < ' ' || *text == 0x7f ? ' ' : *text, out);
}

size_t utf8_length(const char *text)
{
	if (!(*text & 0x80))
		return 1;
	/* jansson takes a string only if it is valid. */
	for (size_t length = 2; length <= 4 && text[length - 1]; length++) {
		json_t *valid = json_stringn(text, length);

		json_decref(valid);
		if (valid)
			return length;
	}
	return 0;
}

void print_xml(FILE *out, const char *text)
{
	for (size_t length; *text; text += length ?: 1) {
		length = utf8_length(text);
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		/* XML has no place for control characters, U+FFFE or U+FFFF. */
		else if (!length || (unsigned char)*text < ' ' ||
			 !strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3))
			fputs("&#xfffd;", out);
		else
			fwrite(text, 1, length, out);
	}
}

json_t *json_text(const char *text)
{
	char *clean = malloc(3 * strlen(text) + 1), *end = clean;
	json_t *string;

	if (!clean)
		return NULL;
	while (*text) {
		const size_t length = utf8_length(text);

		end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
		text += length ?: 1;
	}
	string = json_stringn(clean, (size_t)(end - clean));
	free(clean);
	return string;
}
