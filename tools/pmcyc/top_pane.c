// SPDX-License-Identifier: MIT
#include "top_pane.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "show/table.h"

/* The rows that stay free below the pane, for the other program's last lines and its prompt. */
#define ROWS_LEFT 4

#define SAVE_AND_GO_HOME "\0337\033[H"
#define RESTORE "\0338"
#define ERASE_LINE "\033[2K"

static struct winsize terminal_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	size.ws_row = size.ws_row ?: 24;
	size.ws_col = size.ws_col ?: 80;
	return size;
}

bool pane_open(void)
{
	if (!isatty(STDERR_FILENO) || !strcmp(getenv("TERM") ?: "", "dumb"))
		return false;
	for (int rows = terminal_size().ws_row; rows > 1; rows--)
		fputc('\n', stderr);
	return true;
}

void pane_draw(void (*writer)(FILE *out, const void *data), const void *data)
{
	const struct winsize size = terminal_size();
	char *text = NULL, *screen = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	int rows = size.ws_row - ROWS_LEFT - 1;

	if (!out)
		return;
	set_output_width(size.ws_col);
	writer(out, data);
	set_output_width(0);
	fclose(out);
	out = open_memstream(&screen, &length);
	if (out) {
		const char *line = strtok(text, "\n");

		fputs(SAVE_AND_GO_HOME, out);
		for (; line && rows > 0; line = strtok(NULL, "\n"), rows--)
			fprintf(out, ERASE_LINE "%.*s\r\n", size.ws_col, line);
		fprintf(out, ERASE_LINE "%s" RESTORE, line ? "(more rows do not fit)" : "");
		fclose(out);
		fputs(screen, stderr);
	}
	free(screen);
	free(text);
}
