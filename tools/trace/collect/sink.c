// SPDX-License-Identifier: MIT
#include "sink.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* Chunks are kept small, because one damaged byte makes a whole chunk unusable. */
#define LARGEST_CHUNK 32768

#define LARGEST_SEGMENT (4U << 20)
#define MOST_LASTING_BYTES 65536

static uint32_t note_size(const struct note *note)
{
	return (uint32_t)(sizeof(note->head) + strnlen(note->text, NOTE_MAX_TEXT - 1) + 16) / 16 *
	       16;
}

void sink_start(struct sink *sink, int fd, const struct trace_header *header, uint64_t max_size,
		uint64_t last, const struct note *filter)
{
	const uint64_t size = last ?: max_size;

	*sink = (struct sink){
		.fd = fd, .header = *header, .segment = 1, .limit = size ?: UINT64_MAX
	};
	sink->lasting_at =
		sizeof(*header) + (filter ? sizeof(struct chunk) + note_size(filter) : 0);
	sink->at = sink->start = MAX(sink->lasting_at, MIN(size / 8, MOST_LASTING_BYTES) / 16 * 16);
	sink->header.end = sink->lasting_at;
	if (!last)
		return;
	/* A small ring has fewer segments, so that each still has room for the largest note. */
	while (sink->calls.count <
	       (last < 4 * SMALLEST_TRACE ? 8 : MAX(16, last / LARGEST_SEGMENT)))
		(void)APPEND(sink->calls);
	sink->segment_size = (last - sink->start) / sink->calls.count / 16 * 16;
	sink->limit = sink->start + sink->segment_size;
}

size_t sink_chunk_size(const struct sink *sink)
{
	return (size_t)MIN(sink->calls.count ? sink->segment_size / 8 : sink->limit / 16,
			   LARGEST_CHUNK);
}

static bool write_at(struct sink *sink, const void *data, size_t size, uint64_t at)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = pwrite(sink->fd, (const char *)data + done, size - done,
					       (off_t)(at + done));

		if (written <= 0) {
			sink->error = sink->error ?: written ? errno : ENOSPC;
			return false;
		}
		done += (size_t)written;
	}
	sink->header.end = MAX(sink->header.end, at + size);
	return true;
}

/* The head is written after the body, so a concurrent reader never finds a partial chunk. */
static bool write_chunk(struct sink *sink, struct chunk chunk, const void *body, uint64_t at)
{
	chunk_sign(&chunk);
	chunk.body_check = checksum(body, chunk.size);
	return write_at(sink, body, chunk.size, at + sizeof(chunk)) &&
	       write_at(sink, &chunk, sizeof(chunk), at);
}

static uint64_t *calls_of_segment(const struct sink *sink)
{
	return &sink->calls.items[(sink->segment - 1) % sink->calls.count];
}

static void begin_next_segment(struct sink *sink)
{
	static const char zeros[65536];

	sink->at = sink->start + sink->segment++ % sink->calls.count * sink->segment_size;
	sink->limit = sink->at + sink->segment_size;
	sink->dropped += *calls_of_segment(sink);
	*calls_of_segment(sink) = 0;
	for (uint64_t at = sink->at; sink->segment > sink->calls.count && at < sink->limit;
	     at += sizeof(zeros))
		write_at(sink, zeros, (size_t)MIN(sizeof(zeros), sink->limit - at), at);
}

bool sink_add(struct sink *sink, struct chunk chunk, const void *body, uint64_t calls)
{
	const uint64_t size = sizeof(chunk) + chunk.size;

	if (sink->calls.count && sink->at + size > sink->limit)
		begin_next_segment(sink);
	sink->is_full |= sink->at + size > sink->limit;
	if (sink->is_full)
		sink->dropped += calls;
	if (sink->is_full || sink->error || !write_chunk(sink, chunk, body, sink->at))
		return false;
	sink->at += size;
	if (sink->calls.count)
		*calls_of_segment(sink) += calls;
	return true;
}

struct chunk note_chunk(enum chunk_type type, uint64_t owner, uint32_t pid, struct note *note)
{
	const size_t length = strnlen(note->text, NOTE_MAX_TEXT - 1);

	memset(note->text + length, 0, note_size(note) - sizeof(note->head) - length);
	return (struct chunk){ .type = type, .size = note_size(note), .owner = owner, .pid = pid };
}

void sink_add_lasting(struct sink *sink, enum chunk_type type, struct note *note)
{
	const struct chunk chunk = note_chunk(type, 0, 0, note);

	if (sink->limit == UINT64_MAX)
		sink_add(sink, chunk, note, 0);
	else if (sink->lasting_at + sizeof(chunk) + chunk.size <= sink->start &&
		 write_chunk(sink, chunk, note, sink->lasting_at))
		sink->lasting_at += sizeof(chunk) + chunk.size;
}

void sink_set_filter(struct sink *sink, struct note *note)
{
	write_chunk(sink, note_chunk(CHUNK_FILTER, 0, 0, note), note, sizeof(sink->header));
}

void sink_write_header(struct sink *sink)
{
	write_at(sink, &sink->header, sizeof(sink->header), 0);
}

void sink_free(struct sink *sink)
{
	free(sink->calls.items);
}
