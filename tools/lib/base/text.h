/* SPDX-License-Identifier: MIT */
/* Users' text, made safe for where it goes. */
#ifndef TEXT_H
#define TEXT_H

#include <jansson.h>
#include <stdio.h>

/* For a terminal or one line of a file: control characters become blanks. */
void print_plain(FILE *out, const char *text);

/* The bytes of the character that starts here, or 0 if it is not valid UTF-8. */
size_t utf8_length(const char *text);

/* For the text or an attribute of SVG or HTML. */
void print_xml(FILE *out, const char *text);

/* A JSON string, with U+FFFD for each byte that is not UTF-8. */
json_t *json_text(const char *text);

#endif
