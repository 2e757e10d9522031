// SPDX-License-Identifier: MIT
#include "formats.h"

#include <math.h>
#include <pmcyc/event_names.h>

#include "../machine.h"
#include "../warning.h"

#define BOM "\xef\xbb\xbf"
#define BLANKS " \t\r\""
#define MIDR_REVISION 0x00f0000fU

json_t *list_parse_json(const char *text, size_t size, struct problem *problem)
{
	const size_t skip =
		size >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM)) ? strlen(BOM) : 0;
	json_error_t error;
	json_t *document = json_loadb(text + skip, size - skip, 0, &error);

	if (!document)
		refuse(problem, "line %d, column %d: not JSON in UTF-8: %s", error.line,
		       error.column, error.text);
	return document;
}

bool list_is_for_x86(const json_t *document)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(document, "Events") ?: document, i, entry) {
		if (json_object_get(entry, "UMask"))
			return true;
	}
	return json_object_get(document, "Header") && json_object_get(document, "Events");
}

/* A JSON number, or text in C's syntax. -1 if it is neither, or above the limit. */
static int64_t to_number(const json_t *value, int64_t limit)
{
	const char *text = json_string_value(value);
	const double real = json_is_number(value) ? json_number_value(value) : -1;
	int64_t number = real >= 0 && real < 0x1p53 && real == floor(real) ? (int64_t)real : -1;
	char *end;

	if (text) {
		number = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
		number = end == text || end[strspn(end, BLANKS)] ? -1 : number;
	}
	return number < 0 || number > limit ? -1 : number;
}

static bool add_event(json_t *list, size_t index, const char *name, const json_t *code,
		      const char *description, struct problem *problem)
{
	const int64_t number = to_number(code, 0xffff);
	json_t *events = json_object_get(list, "events");
	size_t length;

	name += strspn(name, " ");
	for (length = strlen(name); length && name[length - 1] == ' ';)
		length--;
	if (number < 0)
		return refuse(problem,
			      "entry %zu (%.60s): the code is not a number from 0 to 0xffff",
			      index + 1, name);
	if (strlen(name) > EVENT_NAME_MAX)
		return refuse(problem, "entry %zu: names end at %d bytes", index + 1,
			      EVENT_NAME_MAX);
	if (json_array_size(events) == LIST_MAX_EVENTS)
		return refuse(problem, "entry %zu: lists end at %d events", index + 1,
			      LIST_MAX_EVENTS);
	json_array_append_new(events,
			      json_pack("{so sI ss}", "name",
					length ? json_stringn(name, length) :
						 json_sprintf("r%04x", (unsigned int)number),
					"code", (json_int_t)number, "description", description));
	return true;
}

static const char *first_text(const json_t *object, const char *key, const char *other)
{
	return text_of(object, *text_of(object, key) ? key : other);
}

static const char *folded(const char *name, char key[EVENT_NAME_MAX + 1])
{
	size_t i = 0;

	for (; name[i] && i < EVENT_NAME_MAX; i++)
		key[i] = (char)(name[i] & 0x80 ? '?' : pmcyc_fold_(name[i]));
	key[i] = '\0';
	return key;
}

void list_add_standard(json_t *standard, const json_t *document)
{
	char key[EVENT_NAME_MAX + 1];
	json_t *entry;
	size_t i;

	json_array_foreach(document, i, entry)
		json_object_set(standard, folded(first_text(entry, "EventName", "MetricName"), key),
				entry);
}

/* The entry that ArchStdEvent names. Without the kernel's files, common events are still known. */
static json_t *standard_entry(const json_t *standard, const char *name)
{
	char key[EVENT_NAME_MAX + 1];
	const json_t *entry = json_object_get(standard, folded(name, key));
	struct pmcyc_event_id_ id;

	if (json_is_object(entry))
		return json_deep_copy(entry);
	if (pmcyc_event_by_name_(name, strlen(name), &id) || id.code < 0)
		return NULL;
	return json_pack("{ss si}", "EventName", name, "EventCode", id.code);
}

static bool add_kernel_entry(json_t *list, size_t index, json_t *own, const json_t *standard,
			     struct problem *problem)
{
	const char *shared = text_of(own, "ArchStdEvent"), *unit;
	json_t *entry = *shared ? standard_entry(standard, shared) : json_object();
	bool good = true;

	if (!entry)
		return refuse(
			problem,
			"entry %zu: no file above defines the ArchStdEvent %.60s; keep the list in its arm64 folder, with common-and-microarch.json and recommended.json",
			index + 1, shared);
	json_object_update(entry, own);
	unit = text_of(entry, "Unit");
	/* Metrics and uncore events are mixed in. */
	if (!json_object_get(entry, "MetricExpr") && !json_object_get(entry, "Compat") &&
	    (!*unit || !strcasecmp(unit, "cpu") || !strncmp(unit, "armv", 4))) {
		const char *description = first_text(own, "BriefDescription", "PublicDescription");

		good = add_event(
			list, index, text_of(entry, "EventName"),
			json_object_get(entry, "EventCode") ?: json_object_get(entry, "ConfigCode"),
			*description ? description :
				       first_text(entry, "BriefDescription", "PublicDescription"),
			problem);
	}
	json_decref(entry);
	return good;
}

static bool convert_kernel(json_t *list, const json_t *document, const json_t *standard,
			   struct problem *problem)
{
	json_t *entry;
	size_t i;

	json_array_foreach(document, i, entry) {
		if (!json_is_object(entry))
			return refuse(problem, "entry %zu is not an object", i + 1);
		if (!add_kernel_entry(list, i, entry, standard, problem))
			return false;
	}
	return true;
}

static void add_core(json_t *list, int64_t implementer, int64_t part)
{
	if (implementer >= 0 && part >= 0)
		json_array_append_new(
			json_object_get(list, "midrs"),
			json_integer(implementer << 24 | MIDR_ARCHITECTURE | part << 4));
}

/* ARM-software/data, and what import makes of the kernel's lists. */
static bool convert_arm(json_t *list, const json_t *document, struct problem *problem)
{
	const int64_t cpuid = to_number(json_object_get(document, "cpuid"), 0xfffff);
	const json_t *entry;
	size_t i;

	if (number_of(document, "pmcyc_format") > 1)
		return refuse(problem, "a newer pmcyc imported it; upgrade, or import it again");
	if (cpuid >= 0)
		add_core(list, cpuid >> 12, cpuid & 0xfff);
	json_array_foreach(json_object_get(document, "midrs"), i, entry)
		json_array_append_new(json_object_get(list, "midrs"),
				      json_integer(to_number(entry, UINT32_MAX)));
	json_array_foreach(json_object_get(document, "events"), i, entry) {
		const json_t *code = json_object_get(entry, "code");

		if (!json_is_object(entry))
			return refuse(problem, "entry %zu is not an object", i + 1);
		/* Those without a code are signals on the event bus, which no counter takes. */
		if (code && !json_is_null(code) &&
		    !add_event(list, i, text_of(entry, "name"), code, text_of(entry, "description"),
			       problem))
			return false;
	}
	return true;
}

static bool convert_telemetry(json_t *list, const json_t *document, struct problem *problem)
{
	const json_t *product = json_object_get(document, "product_configuration"), *entry;
	json_t *events = json_object_get(document, "events");
	const char *name;
	size_t i = 0;

	add_core(list, to_number(json_object_get(product, "implementer"), 0xff),
		 to_number(json_object_get(product, "part_num"), 0xfff));
	json_object_foreach(events, name, entry) {
		if (!add_event(list, i++, name, json_object_get(entry, "code"),
			       first_text(entry, "title", "description"), problem))
			return false;
	}
	return true;
}

json_t *list_convert(const json_t *document, const json_t *standard, struct problem *problem)
{
	const json_t *events = json_object_get(document, "events");
	json_t *list = json_pack("{ss s[] s[]}", "format",
				 !events	       ? "kernel" :
				 json_is_array(events) ? "arm" :
							 "telemetry",
				 "midrs", "events");
	bool good;

	if (list_is_for_x86(document))
		good = refuse(
			problem,
			"this is an x86 event list, and its codes mean other things on ARM; use the kernel's arm64 lists or Arm's");
	else if (json_is_array(document))
		good = convert_kernel(list, document, standard, problem);
	else if (json_is_array(events))
		good = convert_arm(list, document, problem);
	else if (json_is_object(events))
		good = convert_telemetry(list, document, problem);
	else
		good = refuse(problem,
			      "not an event list: expected an array, or an object with \"events\"");
	if (good)
		return list;
	json_decref(list);
	return NULL;
}

static char *trim(char *field)
{
	char *end = strchr(field, '\0');

	while (end > field && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return field + strspn(field, BLANKS);
}

/* Headings, comments, and the rows of other architectures begin otherwise. */
static bool add_row(json_t *rows, char *line, size_t number, struct problem *problem)
{
	char *fields[4], *end;
	unsigned long long midr;

	for (int i = 0; i < 4; i++)
		fields[i] = line ? trim(strsep(&line, ",;\t")) : "";
	if (strncasecmp(fields[0], "0x", 2) != 0)
		return true;
	midr = strtoull(fields[0], &end, 16);
	if (*end || midr > UINT32_MAX || !*fields[2] || !*fields[3] || strstr(fields[2], ".."))
		return refuse(
			problem,
			"line %zu: expected MIDR,VERSION,FOLDER,TYPE, with a folder below this one",
			number);
	if (!strcasecmp(fields[3], "core") &&
	    json_array_append_new(
		    rows, json_pack("{sI ss}", "midr", (json_int_t)midr, "folder", fields[2])))
		return refuse(problem, "line %zu is not UTF-8", number);
	return true;
}

json_t *list_parse_mapfile(const char *text, struct problem *problem)
{
	char *copy = strdup(text + (strncmp(text, BOM, strlen(BOM)) ? 0 : strlen(BOM))),
	     *rest = copy;
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	json_t *rows = json_array();

	for (size_t number = 1; rest && rows; number++) {
		if (!add_row(rows, strsep(&rest, line_end), number, problem)) {
			json_decref(rows);
			rows = NULL;
		}
	}
	free(copy);
	return rows;
}

bool midr_covers(uint32_t listed, uint32_t core)
{
	return core && !((listed ^ core) & ~MIDR_REVISION) &&
	       (core & MIDR_REVISION) >= (listed & MIDR_REVISION);
}

bool list_covers(const json_t *list, uint32_t core)
{
	const json_t *midr;
	size_t i;

	json_array_foreach(json_object_get(list, "midrs"), i, midr) {
		if (midr_covers((uint32_t)json_integer_value(midr), core))
			return true;
	}
	return false;
}
