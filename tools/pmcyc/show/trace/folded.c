// SPDX-License-Identifier: MIT
/* Folded stacks: a line for each call path, with its self cycles. */
#include "report.h"

#include <string.h>

#include "lib/base/text.h"

/* The format has no escapes, so a semicolon in a name becomes Unicode's full-width semicolon. */
static void print_frame(FILE *out, const char *name)
{
	if (!name[strspn(name, " \t\r\n")])
		name = "(unnamed)";
	for (size_t length; *name; name += length ?: 1) {
		length = utf8_length(name);
		if (*name == ';')
			fputs("\xef\xbc\x9b", out);
		else if (!length || (unsigned char)*name < ' ')
			fputc(length ? ' ' : '?', out);
		else
			fwrite(name, 1, length, out);
	}
}

void show_folded(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct node *path[PATH_MAX_DEPTH + 1] = { 0 };
	struct label label;

	for (uint32_t i = 0; (i = profile_next_node(&report->profile, i));) {
		const struct node *node = path[report->profile.nodes.items[i].depth] =
			&report->profile.nodes.items[i];

		if (node->self_cycles < 1)
			continue;
		for (uint32_t depth = 1; depth <= node->depth; depth++) {
			print_frame(out, node_name(report, path[depth], &label));
			fputc(depth < node->depth ? ';' : ' ', out);
		}
		fprintf(out, "%.0f\n", node->self_cycles);
	}
}
