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
	/* jansson accepts only valid UTF-8, so use it to test each possible length. */
	for (size_t length = 2; length <= 4 && text[length - 1]; length++) {
		json_t *valid = json_stringn(text, length);

		json_decref(valid);
		if (valid)
			return length;
	}
	return 0;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text += utf8_length(text) ?: 1)
		width++;
	return width;
}

const char *text_skip(const char *text, size_t characters)
{
	for (; *text && characters; characters--)
		text += utf8_length(text) ?: 1;
	return text;
}

char *cut_text(const char *text, size_t width)
{
	const char *dots = text_width(text) > width && width > strlen("...") ? "..." : "";
	char *cut;

	return asprintf(&cut, "%.*s%s", (int)(text_skip(text, width - strlen(dots)) - text), text,
			dots) < 0 ?
		       NULL :
		       cut;
}

void print_xml(FILE *out, const char *text)
{
	for (size_t length; *text; text += length ?: 1) {
		length = utf8_length(text);
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		/* XML does not allow control characters, U+FFFE or U+FFFF. */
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
