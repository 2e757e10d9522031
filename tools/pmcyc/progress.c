// SPDX-License-Identifier: MIT
/* The line that shows that a long command is still at work. */
#include <stdarg.h>

#include "cli.h"
#include "lib/base/now.h"

static uint64_t due;
static bool shown;

void show_progress(const char *format, ...)
{
	const uint64_t now = now_ns();
	va_list args;

	if (now < due)
		return;
	if (due) {
		fputs("\r\033[K", stderr);
		va_start(args, format);
		vfprintf(stderr, format, args);
		va_end(args);
		shown = true;
	}
	due = now + 200 * NS_PER_MS;
}

void clear_progress(void)
{
	if (shown)
		fputs("\r\033[K", stderr);
	shown = false;
	due = 0;
}
