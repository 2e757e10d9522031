// SPDX-License-Identifier: MIT
/* The trace reader and the exports. Checksums are mended first, or little would get past them. */
#include <sys/mman.h>
#include <unistd.h>

#include "pmcyc/show/trace/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void mend(char *bytes, size_t size)
{
	struct trace_header *header = (struct trace_header *)bytes;

	if (size >= sizeof(*header)) {
		header->check = checksum(header, offsetof(struct trace_header, check));
		header->timing.check =
			checksum(&header->timing, offsetof(struct trace_timing, check));
	}
	for (size_t at = 0; at + sizeof(struct chunk) <= size; at += 16) {
		struct chunk *chunk = (struct chunk *)(bytes + at);

		if (chunk->magic == CHUNK_MAGIC) {
			chunk->check = checksum(chunk, offsetof(struct chunk, check));
			chunk->body_check = 0;
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const writers[])(FILE *, const void *) = {
		show_flat,	     show_tree,		show_json,	 show_folded,
		show_flame_graph,    show_trace_events, show_histograms, show_histograms_json,
		show_histograms_plot
	};
	const int fd = memfd_create("trace", 0);
	char *bytes = memcpy(zeroed(size, 1), data, size);
	FILE *out = fopen("/dev/null", "w");
	struct error error;
	struct report report;

	if (size % 8 != 1)
		mend(bytes, size);
	if (write(fd, bytes, size) < 0)
		abort();
	if (report_read(&report, fd, size % 2, NULL, &error)) {
		struct slowest slowest;

		report_sort(&report, (enum sort_key)(size % (SORT_NAME + 1)));
		writers[checksum(data, size) % 9](out, &report);
		slowest_find(&slowest, &report, 3, size % 5);
		(size % 3 ? show_slowest : show_slowest_json)(out, &slowest);
		slowest_free(&slowest);
	}
	report_close(&report);
	fclose(out);
	free(bytes);
	return 0;
}

void out_of_memory(void)
{
	abort();
}
