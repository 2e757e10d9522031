/* SPDX-License-Identifier: MIT */
/*
 * Tables that fit the terminal. If a table is too wide, its least important columns are left out,
 * and then its text is cut. Output that goes to a file or a pipe is not cut, unless COLUMNS is set.
 */
#ifndef SHOW_TABLE_H
#define SHOW_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#include "lib/base/array.h"

enum column_kind {
	COLUMN_NUMBER, /* aligned to the right */
	COLUMN_WORD, /* aligned to the left */
	COLUMN_TEXT, /* aligned to the left; a text that is too long loses its end */
	COLUMN_FUNCTION /* aligned to the left; a long name keeps what identifies it */
};

/* A column's rank lies between these two. In a narrow table, the highest is left out first. */
#define RANK_ALWAYS 0
#define RANK_WIDE 100 /* shown only with --wide */

struct column {
	const char *title; /* not copied */
	enum column_kind kind;
	int rank;
	size_t width;
	bool is_hidden;
	bool is_pending; /* the column did not fit, and has not been printed yet */
};

/* Start with a zeroed table. Add the columns, and then the cells row by row. */
struct table {
	ARRAY(struct column) columns;
	ARRAY(char *) cells;
	size_t indent;
	bool continues; /* the columns that do not fit are printed below, beside those of RANK_ALWAYS */
};

/* Set by --wide: every column is shown, and nothing is cut. */
extern int tables_are_wide;

/* Returns the width that output to this stream must fit, or SIZE_MAX if there is no limit. */
size_t output_width(FILE *out);

/*
 * Makes all later output fit this width, whatever the stream. This is for text that will be copied
 * to a terminal.
 */
void set_output_width(size_t width);

void table_column(struct table *table, const char *title, enum column_kind kind, int rank);
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a line of free text between two rows. It is not divided into columns. */
void table_line(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the table and frees it. A column with nothing in it is left out. */
void table_print(struct table *table, FILE *out);

/* Prints a sentence and a newline. On a terminal it breaks between words, and indents the later lines. */
void print_wrapped(FILE *out, size_t indent, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
