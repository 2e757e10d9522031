// SPDX-License-Identifier: MIT
#include "warning.h"

#include "text.h"

json_t *warning_add(json_t *warnings, const char *code, const char *fix, const char *format, ...)
{
	json_t *warning;
	va_list args;

	va_start(args, format);
	warning = json_pack("{ss so ss}", "code", code, "message", json_vsprintf(format, args),
			    "fix", fix);
	va_end(args);
	json_array_append_new(warnings, warning);
	return warning;
}

const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

double number_of(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

bool warning_is_normal(const json_t *warning)
{
	return json_is_true(json_object_get(warning, "normal"));
}

void warnings_print(const json_t *warnings)
{
	const json_t *warning;
	size_t i;

	fflush(stdout);
	json_array_foreach(warnings, i, warning) {
		if (warning_is_normal(warning))
			continue;
		fputs("warning: ", stderr);
		print_plain(stderr, text_of(warning, "message"));
		fprintf(stderr, "\n    fix: %s\n", text_of(warning, "fix"));
	}
}
