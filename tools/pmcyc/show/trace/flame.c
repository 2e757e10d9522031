// SPDX-License-Identifier: MIT
/* A flame graph as one SVG file. A click zooms in; without scripts, it is a still picture. */
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/text.h"
#include "pmcyc/show/svg.h"
#include "trace/report/costly.h"
#include "trace/report/names.h"

/* Tables mark an uncertain figure with "~", but here that would look like a C++ destructor. */
#define UNCERTAIN_SIGN "≈"

#define WIDTH 1200
#define MARGIN 20
#define ROW 17
#define TOP (SVG_HEADING_HEIGHT + 50)
#define CHARACTER 7.3 /* the width of one character, in pixels */
#define LEAST_LABEL 4 /* a name is never cut to fewer characters than this */
#define NARROWEST 0.1 /* a box that is narrower than this many pixels is left out */

static const char script[] =
	"const boxes = [...document.querySelectorAll('svg.box')].map(box =>\n"
	"  ({ box, x: +box.getAttribute('x'), width: +box.getAttribute('width') }));\n"
	"function fitted(name, room) {\n"
	"  for (let inner; [...name].length > room && (inner = /^(?:(?!::).)*::(?!\\{|operator\\(\\))(.+)/.exec(name));)\n"
	"    name = inner[1];\n"
	"  const letters = [...name], tail = room < 12 ? 0 : (room - 2) >> 1;\n"
	"  return letters.length <= room ? name : room < 4 ? '' :\n"
	"    letters.slice(0, room - 2 - tail).join('') + '..' + letters.slice(letters.length - tail).join('');\n"
	"}\n"
	"function label(box, width) {\n"
	"  const sign = box.getAttribute('data-sign');\n"
	"  const name = fitted(box.getAttribute('data-name'), Math.floor((width - 8) / 7.3) - sign.length);\n"
	"  box.querySelector('text').textContent = name && sign + name;\n"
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

/* The script cuts names in the same way. */
static void print_label(FILE *out, const char *name, const char *sign, double width)
{
	const int room = (int)((width - 8) / CHARACTER) - (int)text_width(sign);
	char *fitted;

	if (room < LEAST_LABEL && (room < 1 || text_width(name) > (size_t)room))
		return;
	fitted = or_exit(fitted_name(name, (size_t)room));
	fputs(sign, out);
	print_xml(out, fitted);
	free(fitted);
}

static void print_box(FILE *out, const struct report *report, const struct node *node, double x,
		      double width, uint32_t y)
{
	const struct function *function = &report->processes.functions.items[node->function];
	const double all = report->profile.nodes.items[0].total_cycles;
	struct label label;
	const char *name = node_name(report, node, &label);
	const char *sign =
		is_uncertain(node->total_cycles, node->total_measured) ? UNCERTAIN_SIGN : "";
	char brief[NAME_MAX_BYTES + 32];

	if (function->kind == KIND_FUNCTION && node->function)
		plain_name(name, brief, sizeof(brief));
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
		is_uncertain(node->self_cycles, node->self_measured) ? UNCERTAIN_SIGN : "",
		node->self_cycles);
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

/* A shrunken path may have no box, or one that is too narrow for its name and its sign. */
static void print_shrunken_path(FILE *out, const struct report *report)
{
	char *clause = describe_shrunken_path(report);

	if (!clause)
		return;
	fprintf(out, "<text x='%d' y='89' fill='#a00'>" UNCERTAIN_SIGN, MARGIN);
	print_xml(out, clause);
	fputs(". The table of pmcyc report has advice.</text>\n", out);
	free(clause);
}

void show_flame_graph(FILE *out, const void *data)
{
	const struct report *report = data;
	const struct node *nodes = report->profile.nodes.items;
	const double scale =
		(WIDTH - 2 * MARGIN) / (nodes[0].total_cycles > 0 ? nodes[0].total_cycles : 1);
	double left[PATH_MAX_DEPTH + 2] = { MARGIN, MARGIN };
	const struct svg_heading heading = {
		report->replay.estimated ? "Estimated cycles by call path" : "Cycles by call path",
		report->processes.machine,
		report->processes.command ?:
			report->processes.images.items[report->processes.images.count > 1].name
	};
	uint32_t deepest = 0;

	for (size_t i = 0; i < report->profile.nodes.count; i++)
		deepest = nodes[i].total_cycles * scale >= NARROWEST && nodes[i].depth > deepest ?
				  nodes[i].depth :
				  deepest;
	svg_begin(out, WIDTH, TOP + (deepest + 1) * ROW + MARGIN, &heading);
	fprintf(out,
		"<style>.box{cursor:pointer;font-family:monospace}.box rect{stroke:white}.box:hover rect{stroke:black}</style>\n"
		"<text x='%d' y='57' fill='#555'>Source %s; %" PRIu64 " calls, %" PRIu64
		" disturbed%s. Click a box to zoom in, and the bottom one to go back.</text>\n"
		"<text x='%d' y='73' fill='#555'>" UNCERTAIN_SIGN " %s.</text>\n",
		MARGIN, pmcyc_name_of((enum pmcyc_source)report->file.header.source),
		report->replay.calls, report->replay.disturbed,
		report->processes.filter_options ? "; a filter left others out" : "", MARGIN,
		UNCERTAIN_LEGEND);
	print_shrunken_path(out, report);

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
