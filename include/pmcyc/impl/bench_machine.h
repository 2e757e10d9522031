/* SPDX-License-Identifier: MIT */
/* Prints the JSON members that identify the machine, process and program behind a result. */
#ifndef PMCYC_IMPL_BENCH_MACHINE_H
#define PMCYC_IMPL_BENCH_MACHINE_H

#include <stdio.h>

#include "../pmu.h"
#include "../types/bench.h"
#include "descriptors.h"
#include "json_text.h"

/* The shared library cannot know which compiler built the code that it times. */
#if defined(PMCYC_SHARED_)
#define PMCYC_COMPILER_ ""
#elif defined(__clang__)
#define PMCYC_COMPILER_ __VERSION__
#else
#define PMCYC_COMPILER_ "gcc " __VERSION__
#endif

struct pmcyc_line_ {
	char text[512];
};

/*
 * Returns the rest of the file's first line that begins with "start", or empty text if none does.
 */
static inline struct pmcyc_line_ pmcyc_find_line_(const char *path, const char *start)
{
	struct pmcyc_line_ line, found = { "" };
	const int saved = errno;
	FILE *file = fopen(path, "re");

	while (file && !*found.text && fgets(line.text, sizeof(line.text), file)) {
		const char *rest = line.text + strlen(start);

		if (!strncmp(line.text, start, strlen(start)))
			memcpy(found.text, rest, strcspn(rest, "\n"));
	}
	if (file)
		fclose(file);
	errno = saved;
	return found;
}

static inline struct pmcyc_line_ pmcyc_cpu_line_(int cpu, const char *file)
{
	char path[96];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/%s", cpu, file);
	return pmcyc_find_line_(path, "");
}

static inline void pmcyc_core_json_(FILE *out, const struct pmcyc_bench_result *r)
{
	struct pmcyc_line_ line = pmcyc_cpu_line_(r->cpu, "regs/identification/midr_el1");
	const char *name = pmcyc_core_name((uint32_t)strtoul(line.text, NULL, 16));

	if (!*line.text)
		line = pmcyc_find_line_("/proc/cpuinfo", "model name\t: ");
	pmcyc_json_member_(out, "core", name ? name : line.text);
	pmcyc_json_number_(out, ", ", "hz", (double)r->hz);
}

static inline void pmcyc_machine_json_(FILE *out, const struct pmcyc_bench *b)
{
	const struct pmcyc_line_ governor =
		pmcyc_cpu_line_(b->result.cpu, "cpufreq/scaling_governor");
	const struct pmcyc_line_ kernel = pmcyc_find_line_("/proc/sys/kernel/osrelease", "");

	fprintf(out, ", \"machine\": {\"source\": \"%s\"", pmcyc_name_of(b->source_));
	pmcyc_core_json_(out, &b->result);
	pmcyc_json_member_(out, "governor", governor.text);
	pmcyc_json_member_(out, "kernel", kernel.text);
	pmcyc_json_member_(out, "compiler", PMCYC_COMPILER_);
	fputc('}', out);
}

/*
 * Identifies the process by its ID and its start time, which is the 20th field after the name in
 * /proc/self/stat. JSON documents that have the same two values belong to one run.
 */
static inline void pmcyc_process_json_(FILE *out)
{
	const struct pmcyc_line_ line = pmcyc_find_line_("/proc/self/stat", "");
	const char *at = strrchr(line.text, ')');

	for (int i = 0; i < 20 && at; i++)
		at = strchr(at + 1, ' ');
	if (at)
		fprintf(out, ", \"process\": \"%lu-%llu\"", strtoul(line.text, NULL, 10),
			strtoull(at, NULL, 10));
}

/* The program's path distinguishes benchmarks that have the same name in different programs. */
static inline void pmcyc_program_json_(FILE *out)
{
	struct pmcyc_line_ path = { "" };

	pmcyc_sys_(SYS_readlinkat, PMCYC_AT_FDCWD_, (long)"/proc/self/exe", (long)path.text,
		   (long)sizeof(path.text) - 1, 0);
	pmcyc_json_member_(out, "program", path.text);
}

#endif
