// SPDX-License-Identifier: MIT
/* A flame graph as one SVG file. A click zooms in; without scripts, it is a still picture. */
#include "report.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define TOP 46
#define NARROWEST 0.1 /* pixels; what is narrower is left out */

static const char script[] =
	"const boxes = [...document.querySelectorAll('svg.box')].map(box =>\n"
	"  ({ box, x: +box.getAttribute('x'), width: +box.getAttribute('width') }));\n"
	"const all = boxes[0];\n"
	"for (const chosen of boxes) chosen.box.onclick = () => {\n"
	"  const place = x => all.x + Math.min(Math.max((x - chosen.x) / chosen.width, 0), 1) * all.width;\n"
	"  for (const { box, x, width } of boxes) {\n"
	"    box.setAttribute('x', place(x));\n"
	"    box.setAttribute('width', place(x + width) - place(x));\n"
	"  }\n"
	"};\n";

static void print_xml(FILE *out, const char *text)
{
	for (size_t length; *text; text += length ?: 1) {
		length = utf8_length(text);
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		/* XML has no place for control characters, U+FFFE or U+FFFF. */
		else if (!length || (unsigned char)*text < ' ' ||
			 !strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3))
			fputs("&#xfffd;", out);
		else
			fwrite(text, 1, length, out);
	}
}

/* Functions are warm, regions and tasks blue, and threads grey. Each name keeps its shade. */
static void print_colour(FILE *out, const struct report *report, const struct node *node,
			 const char *name)
{
	const unsigned int shade = (unsigned int)(checksum(name, strlen(name)) % 40);
	const bool function =
		report->processes.functions.items[node->function].kind == KIND_FUNCTION;

	fprintf(out, "hsl(%u,%d%%,%u%%)", (function ? 10 : 180) + shade, node->function ? 85 : 0,
		66 + shade % 10);
}

static void print_box(FILE *out, const struct report *report, const struct node *node, double x,
		      double width, uint32_t y)
{
	const struct function *function = &report->processes.functions.items[node->function];
	const double all = report->profile.nodes.items[0].total_cycles;
	struct label label;
	const char *name = node_name(report, node, &label);

	fprintf(out, "<svg class='box' x='%.3f' y='%" PRIu32 "' width='%.3f' height='%d'><title>",
		x, y, width, ROW - 1);
	print_xml(out, name);
	fprintf(out, "\n%.0f cycles (%.2f%%), %.0f its own", node->total_cycles,
		all > 0 ? 100 * node->total_cycles / all : 0, node->self_cycles);
	if (node->function)
		fprintf(out, "\n%" PRIu64 " calls, %" PRIu64 " disturbed", node->calls,
			node->disturbed);
	if (function->file) {
		fputc('\n', out);
		print_xml(out, function->file);
		fprintf(out, ":%d", function->line);
	}
	fputs("</title><rect width='100%' height='100%' fill='", out);
	print_colour(out, report, node, name);
	fputs("'/><text x='4' y='12'>", out);
	print_xml(out, name);
	fputs("</text></svg>\n", out);
}

void show_flame_graph(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct node *nodes = report->profile.nodes.items;
	const double scale =
		(WIDTH - 2 * MARGIN) / (nodes[0].total_cycles > 0 ? nodes[0].total_cycles : 1);
	double left[PATH_MAX_DEPTH + 2] = { MARGIN, MARGIN };
	uint32_t deepest = 0;

	for (size_t i = 0; i < report->profile.nodes.count; i++)
		deepest = nodes[i].total_cycles * scale >= NARROWEST && nodes[i].depth > deepest ?
				  nodes[i].depth :
				  deepest;
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%" PRIu32
		"' font-family='sans-serif' font-size='12'>\n"
		"<style>.box{cursor:pointer}.box rect{stroke:white}.box:hover rect{stroke:black}</style>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n"
		"<text x='%d' y='20' font-size='15' font-weight='bold'>%s by call path</text>\n"
		"<text x='%d' y='37' fill='#555'>Source %s; %" PRIu64 " calls, %" PRIu64
		" disturbed. Click a box to zoom in, and the bottom one to go back.</text>\n",
		WIDTH, TOP + (deepest + 1) * ROW + MARGIN, MARGIN,
		report->replay.estimated ? "Estimated cycles" : "Cycles", MARGIN,
		pmcyc_name_of((enum pmcyc_source)report->file.header.source), report->replay.calls,
		report->replay.disturbed);

	print_box(out, report, nodes, MARGIN, WIDTH - 2 * MARGIN, TOP + deepest * ROW);
	for (uint32_t i = 0; (i = profile_next_node(&report->profile, i));) {
		const uint32_t depth = nodes[i].depth;
		const double width = nodes[i].total_cycles * scale;

		if (width >= NARROWEST)
			print_box(out, report, &nodes[i], left[depth], width,
				  TOP + (deepest - depth) * ROW);
		left[depth + 1] = left[depth];
		left[depth] += width;
	}
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}
