/* SPDX-License-Identifier: MIT */
/* Makes text that comes from users safe to write in each output format. */
#ifndef TEXT_H
#define TEXT_H

#include <jansson.h>
#include <stdio.h>

/* Prints text for a terminal or for one line of a file. Control characters become spaces. */
void print_plain(FILE *out, const char *text);

/* Returns the length in bytes of the first character, or 0 if it is not valid UTF-8. */
size_t utf8_length(const char *text);

/* Returns the number of characters. Each is assumed to fill one column. */
size_t text_width(const char *text);

/* Skips this many characters, or to the end of the text if it has fewer. */
const char *text_skip(const char *text, size_t characters);

/*
 * Returns a copy of at most "width" characters, which ends with "..." if the text was cut. The
 * caller frees the copy. Returns null if out of memory.
 */
char *cut_text(const char *text, size_t width);

/* Prints text escaped for SVG or HTML, either as content or as an attribute's value. */
void print_xml(FILE *out, const char *text);

/* Returns a JSON string in which U+FFFD replaces each byte that is not valid UTF-8. */
json_t *json_text(const char *text);

#endif
