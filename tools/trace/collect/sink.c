// SPDX-License-Identifier: MIT
#include "sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "trace/report/chunks.h"

void sink_start(struct sink *sink, struct trace_files *files, uint64_t max_size, uint64_t last)
{
	*sink = (struct sink){ .files = files, .limit = last ?: max_size, .keeps_newest = last };
}

size_t sink_chunk_size(const struct sink *sink)
{
	return sink->limit && sink->limit / 16 < REUSED_CHUNK_SIZE ? (size_t)sink->limit / 16 :
								     REUSED_CHUNK_SIZE;
}

static size_t note_error(struct sink *sink, size_t written)
{
	sink->error = sink->error ?: written ? 0 : errno;
	return written;
}

void sink_set_counts(struct sink *sink, const struct note *note)
{
	size_t size;

	sink->counts = *note;
	sink->counts.head.filter.for_size = sink->dropped;
	size = note_error(sink, write_note(sink->files->visible_fd, sizeof(struct trace_header),
					   CHUNK_FILTER, &sink->counts));
	if (!sink->end)
		sink->end = sink->size = sizeof(struct trace_header) + size;
}

static void drop_oldest(struct sink *sink)
{
	const struct sunk_chunk chunk = sink->chunks.items[sink->oldest++];
	const int fd = sink->files->visible_fd;

	/* Without this, the file would grow for ever. */
	note_error(sink, !fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)chunk.at,
				    (off_t)chunk.size));
	sink->size -= chunk.size;
	sink->dropped += chunk.calls;
	if (2 * sink->oldest > sink->chunks.count) {
		sink->chunks.count -= sink->oldest;
		memmove(sink->chunks.items, sink->chunks.items + sink->oldest,
			sink->chunks.count * sizeof(chunk));
		sink->oldest = 0;
	}
}

/* Returns whether the chunk was written. */
static bool add(struct sink *sink, struct chunk chunk, const void *body)
{
	const uint64_t size = sizeof(chunk) + chunk.size;

	while (sink->keeps_newest && sink->size + size > sink->limit &&
	       sink->oldest < sink->chunks.count)
		drop_oldest(sink);
	sink->is_full |= sink->limit && !sink->keeps_newest && sink->size + size > sink->limit;
	if (sink->is_full || sink->error)
		return false;
	chunk.body_check = checksum(body, chunk.size);
	if (!note_error(sink, write_chunk(sink->files->visible_fd, sink->end, chunk, body)))
		return false;
	sink->end += size;
	sink->size += size;
	return true;
}

void sink_add_note(struct sink *sink, struct chunk chunk, const void *body)
{
	add(sink, chunk, body);
}

void sink_add_marks(struct sink *sink, struct chunk chunk, const void *body, uint64_t calls)
{
	const uint64_t at = sink->end;

	if (!add(sink, chunk, body))
		sink->dropped += calls;
	else if (sink->keeps_newest)
		*APPEND(sink->chunks) = (struct sunk_chunk){ at, sink->end - at, calls };
}

static struct trace_header final_header(const struct sink *sink)
{
	const struct trace_header *working = &sink->files->start->header;
	struct trace_header header = sink->files->visible;

	header.end = sink->size;
	header.last_id = working->last_id;
	header.lost = working->lost;
	header.error = working->error;
	header.finished = 1;
	return header;
}

static void write_without_holes(FILE *out, const void *data)
{
	const struct sink *sink = data;
	const struct trace_header header = final_header(sink);
	struct trace_file file = { .fd = sink->files->visible_fd,
				   .body = zeroed(1, CHUNK_MAX_BODY) };

	fwrite(&header, sizeof(header), 1, out);
	for (chunks_rewind(&file); chunk_next(&file);) {
		fwrite(&file.chunk, sizeof(file.chunk), 1, out);
		chunk_load(&file);
		fwrite(file.body, 1, file.chunk.size, out);
	}
	free(file.body);
}

int sink_end(struct sink *sink)
{
	const struct trace_header header = final_header(sink);

	free(sink->chunks.items);
	if (files_were_tampered_with(sink->files))
		return -ESTALE;
	if (sink->size != sink->end && !sink->error)
		return replace_file(sink->files->path, write_without_holes, sink);
	note_error(sink,
		   pwrite(sink->files->visible_fd, &header, sizeof(header), 0) == sizeof(header));
	return -sink->error;
}
