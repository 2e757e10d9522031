// SPDX-License-Identifier: MIT
#include "prometheus.h"

#include <math.h>
#include <stdbool.h>

#include "lib/base/text.h"

void begin_metric(struct exposition *to, const struct metric_name *metric)
{
	to->metric = metric->name;
	fprintf(to->out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
		metric->type);
}

/* One byte that is not UTF-8 would make node_exporter drop the whole file. */
void print_escaped(FILE *out, const char *text)
{
	for (size_t length; *text; text += length ?: 1) {
		length = utf8_length(text);
		if (*text == '"' || *text == '\\' || *text == '\n')
			fprintf(out, "\\%c", *text == '\n' ? 'n' : *text);
		else if (length)
			fwrite(text, 1, length, out);
		else
			fputs("\uFFFD", out);
	}
}

static void print_label(FILE *out, const char *name, const char *value, bool *any)
{
	if (!value)
		return;
	fprintf(out, "%c%s=\"", *any ? ',' : '{', name);
	print_escaped(out, value);
	fputc('"', out);
	*any = true;
}

void print_sample(const struct exposition *to, double value, const char *const *labels)
{
	bool any = false;

	if (isnan(value))
		return;
	fputs(to->metric, to->out);
	for (; labels && *labels; labels += 2)
		print_label(to->out, labels[0], labels[1], &any);
	print_label(to->out, "writer", to->writer, &any);
	fprintf(to->out, "%s %.17g\n", any ? "}" : "", value);
}

struct number_text number_text(long long number)
{
	struct number_text result;

	snprintf(result.text, sizeof(result.text), "%lld", number);
	return result;
}
