// SPDX-License-Identifier: MIT
#include "warning.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "text.h"

struct warning *warning_add(struct warnings *warnings, const char *code, const char *fix,
			    const char *format, ...)
{
	struct warning *warning;
	char *message;
	va_list args;
	int length;

	va_start(args, format);
	length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0)
		return NULL;
	warning = TRY_APPEND(warnings->all);
	if (warning)
		*warning = (struct warning){ .code = code, .fix = fix, .message = message };
	else
		free(message);
	return warning;
}

void warnings_free(struct warnings *warnings)
{
	array_for_each(warning, warnings->all) {
		free(warning->message);
		free(warning->cpus.items);
	}
	free(warnings->all.items);
	*warnings = (struct warnings){ 0 };
}

static json_t *warning_json(const struct warning *warning)
{
	json_t *row = json_pack("{ss so ss}", "code", warning->code, "message",
				json_text(warning->message), "fix", warning->fix);
	json_t *cpus;

	if (!warning->cpus.count)
		return row;
	cpus = json_array();
	array_for_each(cpu, warning->cpus)
		json_array_append_new(cpus, json_integer(*cpu));
	json_object_update_new(row, json_pack("{so sb}", "cpus", cpus, "normal", warning->normal));
	return row;
}

json_t *warnings_json(const struct warnings *warnings)
{
	json_t *rows = json_array();

	array_for_each(warning, warnings->all)
		json_array_append_new(rows, warning_json(warning));
	return rows;
}
