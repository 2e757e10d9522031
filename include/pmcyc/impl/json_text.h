/* SPDX-License-Identifier: MIT */
/* Text and numbers for JSON, which a header must write without a library. */
#ifndef PMCYC_IMPL_JSON_TEXT_H
#define PMCYC_IMPL_JSON_TEXT_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The length of the UTF-8 sequence that starts here, or 0 if it is not a valid one. */
static inline size_t pmcyc_utf8_length_(const unsigned char *at)
{
	const size_t length = *at < 0x80 ? 1 : *at < 0xc2 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
	const int lowest = *at == 0xe0 ? 0xa0 : *at == 0xf0 ? 0x90 : 0x80;
	const int highest = *at == 0xed ? 0x9f : *at == 0xf4 ? 0x8f : 0xbf;

	if (*at > 0xf4 || (length > 1 && (at[1] < lowest || at[1] > highest)))
		return 0;
	for (size_t i = 2; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
	}
	return length;
}

static inline void pmcyc_json_text_(FILE *out, const char *text)
{
	fputc('"', out);
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		const size_t length = pmcyc_utf8_length_(at);

		if (!length || *at < ' ' || *at == '"' || *at == '\\')
			fprintf(out, "\\u%04x", length ? *at : 0xfffdU);
		else
			fwrite(at, 1, length, out);
		at += length ? length : 1;
	}
	fputc('"', out);
}

/* Prints a comma, a key and a string. An empty string is printed as null. */
static inline void pmcyc_json_member_(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\": %s", key, *text ? "" : "null");
	if (*text)
		pmcyc_json_text_(out, text);
}

/* Prints a number. printf() uses the locale's decimal point, so that is replaced with ".". */
static inline void pmcyc_json_value_(FILE *out, int digits, double value)
{
	char text[48];
	size_t whole, point;

	snprintf(text, sizeof(text), "%.*g", digits, value);
	whole = strspn(text, "-+e0123456789");
	point = strcspn(text + whole, "0123456789");
	if (__builtin_isfinite(value))
		fprintf(out, "%.*s%s%s", (int)whole, text, point ? "." : "", text + whole + point);
	else
		fputs("null", out);
}

/* Prints the text "before", a key and a number. */
static inline void pmcyc_json_number_(FILE *out, const char *before, const char *key, double value)
{
	fprintf(out, "%s\"%s\": ", before, key);
	pmcyc_json_value_(out, 15, value);
}

static inline void pmcyc_json_bool_(FILE *out, const char *key, unsigned int value)
{
	fprintf(out, ", \"%s\": %s", key, value ? "true" : "false");
}

#endif
