// SPDX-License-Identifier: MIT
#include "formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fold.h"
#include "lib/machine/machine.h"

#define BLANKS " \t\r\""

json_t *list_parse_json(const char *text, size_t size, struct error *error)
{
	const size_t skip =
		size >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM)) ? strlen(BOM) : 0;
	json_error_t where;
	json_t *document = json_loadb(text + skip, size - skip, 0, &where);

	if (!document)
		set_error(error, "line %d, column %d: not JSON in UTF-8: %s", where.line,
			  where.column, where.text);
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

bool list_is_for_no_core(const json_t *document)
{
	const json_t *product = json_object_get(document, "product_configuration");

	return json_object_get(product, "product_name") && !json_object_get(product, "part_num");
}

/* The text of a member of an input document; empty if there is none. */
static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/*
 * Converts a JSON number, or a string with a decimal or 0x number. Returns -1 unless the value is a
 * whole number from 0 to "limit".
 */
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

static bool add_event(struct event_list *list, size_t index, const char *name, const json_t *code,
		      const char *description, struct error *error)
{
	const int64_t number = to_number(code, 0xffff);
	char trimmed[PMCYC_EVENT_NAME_MAX + 1];
	size_t length;

	name += strspn(name, " ");
	for (length = strlen(name); length && name[length - 1] == ' ';)
		length--;
	if (number < 0)
		return set_error(error,
				 "entry %zu (%.60s): the code is not a number from 0 to 0xffff",
				 index + 1, name);
	if (strlen(name) > PMCYC_EVENT_NAME_MAX)
		return set_error(error, "entry %zu: a name may have at most %d bytes", index + 1,
				 PMCYC_EVENT_NAME_MAX);
	if (list->events.count == LIST_MAX_EVENTS)
		return set_error(error, "entry %zu: a list may have at most %d events", index + 1,
				 LIST_MAX_EVENTS);
	if (length)
		snprintf(trimmed, sizeof(trimmed), "%.*s", (int)length, name);
	else
		snprintf(trimmed, sizeof(trimmed), "r%04x", (unsigned int)number);
	return list_add_event(list, trimmed, (uint32_t)number, description) ||
	       set_error(error, "out of memory");
}

static const char *first_text(const json_t *object, const char *key, const char *other)
{
	return text_of(object, *text_of(object, key) ? key : other);
}

void list_add_standard(json_t *standard, const json_t *document)
{
	char key[PMCYC_EVENT_NAME_MAX + 1];
	json_t *entry;
	size_t i;

	json_array_foreach(document, i, entry)
		json_object_set_nocheck(
			standard, fold_name(first_text(entry, "EventName", "MetricName"), key),
			entry);
}

/*
 * Returns a copy of the shared entry that an ArchStdEvent field names, or null. If the kernel's
 * shared files are missing, a common event still gets an entry, from our built-in names.
 */
static json_t *standard_entry(const json_t *standard, const char *name)
{
	char key[PMCYC_EVENT_NAME_MAX + 1];
	const json_t *entry = json_object_get(standard, fold_name(name, key));
	struct pmcyc_event_id id;

	if (json_is_object(entry))
		return json_deep_copy(entry);
	if (pmcyc_event_by_name(name, &id) || id.code < 0)
		return NULL;
	return json_pack("{ss si}", "EventName", name, "EventCode", id.code);
}

static bool add_kernel_entry(struct event_list *list, size_t index, json_t *own,
			     const json_t *standard, struct error *error)
{
	const char *shared = text_of(own, "ArchStdEvent"), *unit;
	json_t *entry = *shared ? standard_entry(standard, shared) : json_object();
	bool good = true;

	if (!entry)
		return set_error(
			error,
			"entry %zu: no file above defines the ArchStdEvent %.60s; keep the list in its arm64 folder, with common-and-microarch.json and recommended.json",
			index + 1, shared);
	json_object_update(entry, own);
	unit = text_of(entry, "Unit");
	/* The kernel's lists also contain metrics and uncore events, which are skipped. */
	if (!json_object_get(entry, "MetricExpr") && !json_object_get(entry, "Compat") &&
	    (!*unit || !strcasecmp(unit, "cpu") || !strncmp(unit, "armv", 4))) {
		const char *description = first_text(own, "BriefDescription", "PublicDescription");

		good = add_event(
			list, index, text_of(entry, "EventName"),
			json_object_get(entry, "EventCode") ?: json_object_get(entry, "ConfigCode"),
			*description ? description :
				       first_text(entry, "BriefDescription", "PublicDescription"),
			error);
	}
	json_decref(entry);
	return good;
}

static bool convert_kernel(struct event_list *list, const json_t *document, const json_t *standard,
			   struct error *error)
{
	json_t *entry;
	size_t i;

	json_array_foreach(document, i, entry) {
		if (!json_is_object(entry))
			return set_error(error, "entry %zu is not an object", i + 1);
		if (!add_kernel_entry(list, i, entry, standard, error))
			return false;
	}
	return true;
}

static bool add_core(struct event_list *list, int64_t implementer, int64_t part,
		     struct error *error)
{
	return implementer < 0 || part < 0 ||
	       list_add_midr(list, (uint32_t)(implementer << 24 | MIDR_ARCHITECTURE | part << 4)) ||
	       set_error(error, "out of memory");
}

static bool convert_arm(struct event_list *list, const json_t *document, struct error *error)
{
	const int64_t cpuid = to_number(json_object_get(document, "cpuid"), 0xfffff);
	const json_t *entry;
	size_t i;

	if (json_number_value(json_object_get(document, "pmcyc_format")) > 1)
		return set_error(error, "a newer pmcyc imported it; upgrade, or import it again");
	if (cpuid >= 0 && !add_core(list, cpuid >> 12, cpuid & 0xfff, error))
		return false;
	json_array_foreach(json_object_get(document, "midrs"), i, entry) {
		if (!list_add_midr(list, (uint32_t)to_number(entry, UINT32_MAX)))
			return set_error(error, "out of memory");
	}
	json_array_foreach(json_object_get(document, "events"), i, entry) {
		const json_t *code = json_object_get(entry, "code");

		if (!json_is_object(entry))
			return set_error(error, "entry %zu is not an object", i + 1);
		/*
		 * An entry without a code is a signal on the event bus, which no counter can count.
		 */
		if (code && !json_is_null(code) &&
		    !add_event(list, i, text_of(entry, "name"), code, text_of(entry, "description"),
			       error))
			return false;
	}
	return true;
}

static bool convert_telemetry(struct event_list *list, const json_t *document, struct error *error)
{
	const json_t *product = json_object_get(document, "product_configuration"), *entry;
	json_t *events = json_object_get(document, "events");
	const char *name;
	size_t i = 0;

	if (!add_core(list, to_number(json_object_get(product, "implementer"), 0xff),
		      to_number(json_object_get(product, "part_num"), 0xfff), error))
		return false;
	json_object_foreach(events, name, entry) {
		if (!add_event(list, i++, name, json_object_get(entry, "code"),
			       first_text(entry, "title", "description"), error))
			return false;
	}
	return true;
}

bool list_convert(struct event_list *list, const json_t *document, const json_t *standard,
		  struct error *error)
{
	const json_t *events = json_object_get(document, "events");
	bool good;

	*list = (struct event_list){ .format = !events		     ? FORMAT_KERNEL :
					       json_is_array(events) ? FORMAT_ARM :
								       FORMAT_TELEMETRY };
	if (list_is_for_x86(document))
		good = set_error(
			error,
			"this is an x86 event list, and its codes mean other things on ARM; use the kernel's arm64 lists or Arm's");
	else if (list_is_for_no_core(document))
		good = set_error(error, "this is not a core's list of events");
	else if (json_is_array(document))
		good = convert_kernel(list, document, standard, error);
	else if (json_is_array(events))
		good = convert_arm(list, document, error);
	else if (json_is_object(events))
		good = convert_telemetry(list, document, error);
	else
		good = set_error(
			error,
			"not an event list: expected an array, or an object with \"events\"");
	if (!good)
		list_free(list);
	return good;
}
