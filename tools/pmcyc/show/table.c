// SPDX-License-Identifier: MIT
#include "table.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "trace/report/names.h"
#include "trace/report/table.h"

#define SPACING 2
#define USUAL_TERMINAL_WIDTH 80

/* A column of text may keep this width even if another column must then be left out. */
#define DESERVED_TEXT_WIDTH 20
#define LEAST_TEXT_WIDTH 8

/*
 * Where the output has no limit of width, no text is cut. A text that is longer than this pushes the
 * rest of its row to the right, so that one long C++ name does not widen all the other rows.
 */
#define MOST_PADDED_WIDTH 80

int tables_are_wide;

static size_t set_width;

void set_output_width(size_t width)
{
	set_width = width;
}

size_t output_width(FILE *out)
{
	const long named = (long)set_width ?: strtol(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize window = { 0 };

	if (tables_are_wide)
		return SIZE_MAX;
	if (named > 0)
		return (size_t)named;
	if (!isatty(fileno(out)))
		return SIZE_MAX;
	ioctl(fileno(out), TIOCGWINSZ, &window);
	return window.ws_col ?: USUAL_TERMINAL_WIDTH;
}

void table_column(struct table *table, const char *title, enum column_kind kind, int rank)
{
	*APPEND(table->columns) = (struct column){ .title = title, .kind = kind, .rank = rank };
}

__attribute__((format(printf, 1, 0))) static char *text_of(const char *format, va_list args)
{
	char *text;

	return or_exit(vasprintf(&text, format, args) < 0 ? NULL : text);
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*APPEND(table->cells) = text_of(format, args);
	va_end(args);
}

/* Among the cells, a line of free text is stored as a null pointer followed by the text. */
void table_line(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)APPEND(table->cells);
	*APPEND(table->cells) = text_of(format, args);
	va_end(args);
}

static size_t next_row(const struct table *table, size_t at)
{
	return at + (table->cells.items[at] ? table->columns.count : 2);
}

static void measure(struct table *table)
{
	bool has_rows = false;

	for (size_t at = 0; at < table->cells.count; at = next_row(table, at)) {
		has_rows |= table->cells.items[at] != NULL;
		for (size_t i = 0; table->cells.items[at] && i < table->columns.count; i++)
			table->columns.items[i].width = MAX(table->columns.items[i].width,
							    text_width(table->cells.items[at + i]));
	}
	array_for_each(column, table->columns) {
		column->is_hidden = (!column->width && has_rows) ||
				    (column->rank >= RANK_WIDE && !tables_are_wide);
		column->width = MAX(column->width, text_width(column->title));
	}
}

static bool can_be_cut(const struct column *column)
{
	return column->kind == COLUMN_TEXT || column->kind == COLUMN_FUNCTION;
}

/* The table's width, if no column of text were wider than "most_text". */
static size_t width_with(const struct table *table, size_t most_text)
{
	size_t width = table->indent;

	array_for_each(column, table->columns) {
		if (!column->is_hidden)
			width += SPACING + (!can_be_cut(column) ? column->width :
								  MIN(column->width, most_text));
	}
	return width - MIN(width, SPACING);
}

/* Returns whether it has left a column out. */
static bool fit(struct table *table, size_t width)
{
	size_t most_text = width == SIZE_MAX ? MOST_PADDED_WIDTH : width;
	bool has_hidden = false;

	while (width_with(table, MAX(DESERVED_TEXT_WIDTH, width / 4)) > width) {
		struct column *least = NULL;
		size_t optional = 0;

		array_for_each(column, table->columns) {
			optional += !column->is_hidden && column->rank != RANK_ALWAYS;
			if (!column->is_hidden && column->rank >= (least ? least->rank : 1))
				least = column;
		}
		if (!least || (table->continues && optional == 1))
			break;
		has_hidden = least->is_hidden = least->is_pending = true;
	}
	while (most_text > LEAST_TEXT_WIDTH && width_with(table, most_text) > width)
		most_text--;
	array_for_each(column, table->columns) {
		if (can_be_cut(column))
			column->width = MIN(column->width, most_text);
	}
	return has_hidden;
}

/*
 * Prints a row, or the titles if "cells" is null. Blanks are held back until text follows, so that
 * no line ends with one. With "cuts", a text is cut to the width of its column.
 */
static void print_row(const struct table *table, char *const *cells, bool cuts, FILE *out)
{
	size_t blanks = table->indent;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		const char *whole = cells ? cells[i] : column->title;
		const size_t indent = column->kind == COLUMN_FUNCTION ?
					      MIN(strspn(whole, " "), column->width) :
					      0;
		const size_t width = column->width - indent;
		const size_t room = cuts ? width : SIZE_MAX;
		char *text;
		size_t spare;

		if (column->is_hidden)
			continue;
		text = or_exit(column->kind == COLUMN_FUNCTION ? fitted_name(whole + indent, room) :
								 cut_text(whole, room));
		spare = width - MIN(text_width(text), width);
		blanks += column->kind == COLUMN_NUMBER ? spare : indent;
		if (*text) {
			fprintf(out, "%*s", (int)blanks, "");
			print_plain(out, text);
			blanks = 0;
		}
		blanks += SPACING + (column->kind == COLUMN_NUMBER ? 0 : spare);
		free(text);
	}
	fputc('\n', out);
}

static void print_rows(const struct table *table, FILE *out)
{
	const bool cuts = output_width(out) != SIZE_MAX;
	bool has_titles = false;

	array_for_each(column, table->columns)
		has_titles |= *column->title != '\0';
	if (has_titles)
		print_row(table, NULL, cuts, out);
	for (size_t at = 0; at < table->cells.count; at = next_row(table, at)) {
		char *const *row = &table->cells.items[at];

		if (row[0])
			print_row(table, row, cuts, out);
		else
			print_wrapped(out, strspn(row[1], " ") + SPACING, "%s", row[1]);
	}
}

void table_print(struct table *table, FILE *out)
{
	bool has_hidden;

	measure(table);
	while ((has_hidden = fit(table, output_width(out))) && table->continues) {
		print_rows(table, out);
		fputc('\n', out);
		array_for_each(column, table->columns) {
			if (column->rank != RANK_ALWAYS)
				column->is_hidden = !column->is_pending;
			column->is_pending = false;
		}
	}
	print_rows(table, out);
	if (has_hidden)
		fputs("Some columns did not fit; --wide shows them.\n", out);
	array_for_each(cell, table->cells)
		free(*cell);
	free(table->cells.items);
	free(table->columns.items);
	*table = (struct table){ 0 };
}

void print_wrapped(FILE *out, size_t indent, const char *format, ...)
{
	const size_t width = output_width(out);
	size_t used = 0;
	va_list args;
	char *text;

	va_start(args, format);
	text = text_of(format, args);
	va_end(args);
	/* Each piece is a word with the blanks before it. */
	for (char *piece = text; *piece;) {
		const size_t blanks = strspn(piece, " ");
		char *end = piece + blanks + strcspn(piece + blanks, " ");
		const char next = *end;

		*end = '\0';
		if (used > indent && used + text_width(piece) > width) {
			fprintf(out, "\n%*s", (int)indent, "");
			used = indent;
			piece += blanks;
		}
		print_plain(out, piece);
		used += text_width(piece);
		*end = next;
		piece = end;
	}
	fputc('\n', out);
	free(text);
}
