// SPDX-License-Identifier: MIT
/* A flame graph as one SVG file. A click zooms in; without scripts, it is a still picture. */
#include "report.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"
#include "names.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define TOP 63
#define CHARACTER 7.3 /* the width of one, in pixels */
#define LONGEST_COMMAND 120
#define NARROWEST 0.1 /* pixels; what is narrower is left out */

static const char script[] =
	"const boxes = [...document.querySelectorAll('svg.box')].map(box =>\n"
	"  ({ box, x: +box.getAttribute('x'), width: +box.getAttribute('width') }));\n"
	"function label(box, width) {\n"
	"  const name = [...box.getAttribute('data-name')], sign = box.getAttribute('data-sign');\n"
	"  const room = Math.floor((width - 8) / 7.3) - sign.length;\n"
	"  box.querySelector('text').textContent = name.length <= room ? sign + name.join('') :\n"
	"    room < 3 ? '' : sign + '\\u2026' + name.slice(1 - room).join('');\n"
	"}\n"
	"const all = boxes[0];\n"
	"for (const chosen of boxes) chosen.box.onclick = () => {\n"
	"  const place = x => all.x + Math.min(Math.max((x - chosen.x) / chosen.width, 0), 1) * all.width;\n"
	"  for (const { box, x, width } of boxes) {\n"
	"    box.setAttribute('x', place(x));\n"
	"    box.setAttribute('width', place(x + width) - place(x));\n"
	"    label(box, place(x + width) - place(x));\n"
	"  }\n"
	"};\n";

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

/* The end of a name says most, so what does not fit is cut from its start. The script does the same. */
static void print_label(FILE *out, const char *name, const char *sign, double width)
{
	const int room = (int)((width - 8) / CHARACTER) - (int)strlen(sign);
	int length = 0;

	for (const char *at = name; *at; at += utf8_length(at) ?: 1)
		length++;
	if (length > room && room < 3)
		return;
	fputs(sign, out);
	if (length > room) {
		fputs("&#x2026;", out);
		for (; length >= room; length--)
			name += utf8_length(name) ?: 1;
	}
	print_xml(out, name);
}

static void print_box(FILE *out, const struct report *report, const struct node *node, double x,
		      double width, uint32_t y)
{
	const struct function *function = &report->processes.functions.items[node->function];
	const double all = report->profile.nodes.items[0].total_cycles;
	struct label label;
	const char *name = node_name(report, node, &label);
	const char *sign = is_uncertain(node->total_cycles, node->total_measured) ? "~" : "";
	char brief[NAME_MAX_BYTES + 32];

	if (function->kind == KIND_FUNCTION && node->function)
		short_name(name, brief, sizeof(brief));
	else
		snprintf(brief, sizeof(brief), "%s", name);
	fprintf(out,
		"<svg class='box' x='%.3f' y='%" PRIu32
		"' width='%.3f' height='%d' data-sign='%s' data-name='",
		x, y, width, ROW - 1, sign);
	print_xml(out, brief);
	fputs("'><title>", out);
	print_xml(out, name);
	fprintf(out, "\n%s%.0f cycles (%.2f%%) of %.0f measured; %s%.0f its own", sign,
		node->total_cycles, all > 0 ? 100 * node->total_cycles / all : 0,
		node->total_measured,
		is_uncertain(node->self_cycles, node->self_measured) ? "~" : "", node->self_cycles);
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
	print_label(out, brief, sign, width);
	fputs("</text></svg>\n", out);
}

void show_flame_graph(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct node *nodes = report->profile.nodes.items;
	const double scale =
		(WIDTH - 2 * MARGIN) / (nodes[0].total_cycles > 0 ? nodes[0].total_cycles : 1);
	double left[PATH_MAX_DEPTH + 2] = { MARGIN, MARGIN };
	char command[LONGEST_COMMAND];
	uint32_t deepest = 0;

	for (size_t i = 0; i < report->profile.nodes.count; i++)
		deepest = nodes[i].total_cycles * scale >= NARROWEST && nodes[i].depth > deepest ?
				  nodes[i].depth :
				  deepest;
	fprintf(out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%" PRIu32
		"' font-family='sans-serif' font-size='12'>\n"
		"<style>.box{cursor:pointer;font-family:monospace}.box rect{stroke:white}.box:hover rect{stroke:black}</style>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n"
		"<text x='%d' y='20' font-size='15' font-weight='bold'>%s of ",
		WIDTH, TOP + (deepest + 1) * ROW + MARGIN, MARGIN,
		report->replay.estimated ? "Estimated cycles" : "Cycles");
	snprintf(command, sizeof(command), "%s",
		 report->processes.command ?:
			 report->processes.images.items[report->processes.images.count > 1].name);
	print_xml(out, command);
	fprintf(out,
		"</text>\n<text x='%d' y='37' fill='#555'>Source %s; %" PRIu64 " calls, %" PRIu64
		" disturbed%s. Click a box to zoom in, and the bottom one to go back.</text>\n"
		"<text x='%d' y='53' fill='#555'>~ %s.</text>\n",
		MARGIN, pmcyc_name_of((enum pmcyc_source)report->file.header.source),
		report->replay.calls, report->replay.disturbed,
		report->processes.filter_options ? "; a filter left others out" : "", MARGIN,
		UNCERTAIN_LEGEND);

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
