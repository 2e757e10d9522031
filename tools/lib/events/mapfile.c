// SPDX-License-Identifier: MIT
/* The kernel's mapfile.csv, which says what core each folder of lists is for. */
#include "formats.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\""

static char *trim(char *field)
{
	char *end = strchr(field, '\0');

	while (end > field && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return field + strspn(field, BLANKS);
}

/* Only a row for ARM begins with "0x". Headings, comments and other architectures are skipped. */
static bool add_row(struct mapfile *mapfile, char *line, size_t number, struct error *error)
{
	char *fields[4], *end;
	unsigned long long midr;
	struct mapfile_row *row;

	for (int i = 0; i < 4; i++)
		fields[i] = line ? trim(strsep(&line, ",;\t")) : "";
	if (strncasecmp(fields[0], "0x", 2) != 0)
		return true;
	midr = strtoull(fields[0], &end, 16);
	if (*end || midr > UINT32_MAX || !*fields[2] || !*fields[3] || strstr(fields[2], ".."))
		return set_error(
			error,
			"line %zu: expected MIDR,VERSION,FOLDER,TYPE, with a folder below this one",
			number);
	if (strcasecmp(fields[3], "core") != 0)
		return true;
	row = TRY_APPEND(mapfile->rows);
	if (row)
		*row = (struct mapfile_row){ (uint32_t)midr, strdup(fields[2]) };
	return (row && row->folder) || set_error(error, "out of memory");
}

bool mapfile_parse(struct mapfile *mapfile, const char *text, struct error *error)
{
	char *copy = strdup(text + (strncmp(text, BOM, strlen(BOM)) ? 0 : strlen(BOM))),
	     *rest = copy;
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	bool good = copy || set_error(error, "out of memory");

	for (size_t number = 1; rest && good; number++)
		good = add_row(mapfile, strsep(&rest, line_end), number, error);
	free(copy);
	if (!good)
		mapfile_free(mapfile);
	return good;
}

void mapfile_free(struct mapfile *mapfile)
{
	array_for_each(row, mapfile->rows)
		free(row->folder);
	free(mapfile->rows.items);
	*mapfile = (struct mapfile){ 0 };
}
