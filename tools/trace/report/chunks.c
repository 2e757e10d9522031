// SPDX-License-Identifier: MIT
#include "chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pmcyc/clock.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table.h"

#define ALIGNMENT 16
#define SCAN_BYTES 4096
#define UNRELEASED_FORMAT 2
#define HIGHEST_RATE (UINT64_C(1) << 40)

/* For format 1, which does not say: a timer that is off by a tick or two, and by 50 ns. */
static struct trace_timing usual_timing(const struct trace_header *header)
{
	return (struct trace_timing){ .noise = 2 + 50e-9F * (float)header->tick_hz,
				      .misses_time = header->source != PMCYC_SOURCE_MODULE };
}

static bool timing_is_whole(const struct trace_timing *timing)
{
	return timing->check == checksum(timing, offsetof(struct trace_timing, check)) &&
	       timing->timer_read >= 0 && timing->timer_read < (float)HIGHEST_RATE &&
	       timing->noise > 0 && timing->noise < (float)HIGHEST_RATE;
}

void working_path_of(const char *path, const char *ending, char *working, size_t size)
{
	const char *name = basename(path);

	snprintf(working, size, "%.*s.%s.%s", (int)(name - path), path, name, ending);
}

int trace_descriptor_at(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char resolved[PATH_MAX], working[PATH_MAX + 16];
	struct trace_header header;
	int other;

	if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    !header.placeholder || memcmp(header.magic, TRACE_MAGIC, sizeof(header.magic)) != 0 ||
	    !realpath(path, resolved))
		return fd;
	working_path_of(resolved, "recording", working, sizeof(working));
	other = open(working, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (other < 0)
		return fd;
	close(fd);
	return other;
}

bool trace_open(struct trace_file *file, int fd, struct error *error)
{
	const struct trace_header *header = &file->header;
	struct stat status;
	ssize_t got;

	*file = (struct trace_file){ .fd = fd, .body = zeroed(1, CHUNK_MAX_BODY) };
	if (fd < 0 && errno == EACCES)
		return set_error(error, "%s; a trace is private to the user who recorded it",
				 strerror(EACCES));
	if (fd < 0 || fstat(fd, &status))
		return set_error(error, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return set_error(error,
				 "a trace must be a regular file, as it is read more than once");
	file->size = (uint64_t)status.st_size;
	got = pread(fd, &file->header, sizeof(*header), 0);
	if (got < 0)
		return set_error(error, "%s", strerror(errno));
	if (memcmp(header->magic, TRACE_MAGIC, sizeof(header->magic)) != 0)
		return set_error(error,
				 got ? "not a trace from pmcyc record" : "the file is empty");
	if (got < (ssize_t)sizeof(*header))
		return set_error(error, "the trace is cut off in its header, at byte %zd", got);
	if (header->format - 1 >= TRACE_FORMAT)
		return set_error(
			error, "the trace has format %u, and this pmcyc reads 1 and %u; upgrade it",
			header->format, TRACE_FORMAT);
	if (header->format == UNRELEASED_FORMAT)
		return set_error(error,
				 "the trace has format %u, which no release wrote; record it again",
				 header->format);
	if (header->check != checksum(header, offsetof(struct trace_header, check)) ||
	    header->source >= PMCYC_SOURCES || header->hz - 1 >= HIGHEST_RATE ||
	    header->tick_hz - 1 >= HIGHEST_RATE ||
	    (header->format > 1 && !timing_is_whole(&header->timing)))
		return set_error(error, "the trace's header is damaged");
	if (header->placeholder)
		return set_error(
			error,
			"its recording did not finish, so the marks are in .NAME.recording beside it, which is missing");
	if (header->format == 1)
		file->header.timing = usual_timing(header);
	chunks_rewind(file);
	return true;
}

void trace_close(struct trace_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->body);
}

void chunks_rewind(struct trace_file *file)
{
	file->next = sizeof(file->header);
	file->stray_bytes = 0;
}

static bool is_chunk(const struct chunk *chunk)
{
	return chunk->magic == CHUNK_MAGIC && chunk->size <= CHUNK_MAX_BODY &&
	       chunk->size % ALIGNMENT == 0 &&
	       chunk->check == checksum(chunk, offsetof(struct chunk, check));
}

static bool take_head(struct trace_file *file, const void *bytes, uint64_t at)
{
	struct chunk *chunk = memcpy(&file->chunk, bytes, sizeof(file->chunk));

	if (!is_chunk(chunk))
		return false;
	file->in_transit = chunk->body_check == BODY_FULL || chunk->body_check == BODY_CLAIMED;
	if (file->in_transit || chunk->body_check == BODY_FREE)
		chunk->body_check = file->in_transit ? BODY_OPEN : BODY_VOID;
	file->at = at;
	file->next = at + sizeof(*chunk) + chunk->size;
	return true;
}

bool chunk_at(struct trace_file *file, uint64_t at)
{
	struct chunk head;

	return pread(file->fd, &head, sizeof(head), (off_t)at) == sizeof(head) &&
	       take_head(file, &head, at);
}

/* A process that is killed can leave a gap of zeros, and --last leaves holes. */
bool chunk_next(struct trace_file *file)
{
	static const char zeros[ALIGNMENT];
	char block[SCAN_BYTES];
	ssize_t got;
	off_t data;

	while ((got = pread(file->fd, block, sizeof(block), (off_t)file->next)) >=
	       (ssize_t)sizeof(file->chunk)) {
		for (const char *at = block; at + sizeof(file->chunk) <= block + got;
		     at += ALIGNMENT) {
			if (take_head(file, at, file->next))
				return true;
			file->stray_bytes += memcmp(at, zeros, ALIGNMENT) ? ALIGNMENT : 0;
			file->next += ALIGNMENT;
		}
		data = lseek(file->fd, (off_t)file->next, SEEK_DATA);
		file->next = data < 0 ? file->next : (uint64_t)data;
	}
	return false;
}

size_t chunk_load(struct trace_file *file)
{
	const struct chunk *chunk = &file->chunk;
	const ssize_t got =
		pread(file->fd, file->body, chunk->size, (off_t)(file->at + sizeof(*chunk)));

	if (got < (ssize_t)chunk->size)
		return got > 0 && chunk->type == CHUNK_EVENTS ? (size_t)got : 0;
	return !chunk->body_check || chunk->body_check == checksum(file->body, chunk->size) ?
		       chunk->size :
		       0;
}

bool trace_seal(struct trace_file *file)
{
	const uint32_t finished = 1;
	bool any = false, sealed = true;

	while (chunk_next(file)) {
		uint64_t check;

		any |= file->chunk.type == CHUNK_EVENTS || file->chunk.type == CHUNK_KEPT;
		/* Notes never change. */
		if (file->chunk.body_check || file->chunk.type == CHUNK_QUEUE ||
		    file->chunk.type == CHUNK_PATCHES ||
		    (file->chunk.type == CHUNK_EVENTS &&
		     (!kill((pid_t)file->chunk.pid, 0) || errno != ESRCH)) ||
		    chunk_load(file) != file->chunk.size)
			continue;
		check = checksum(file->body, file->chunk.size);
		sealed &= pwrite(file->fd, &check, sizeof(check),
				 (off_t)(file->at + offsetof(struct chunk, body_check))) > 0;
	}
	file->header.finished = sealed && pwrite(file->fd, &finished, sizeof(finished),
						 offsetof(struct trace_header, finished)) > 0;
	return any;
}

const char *why_no_marks(bool recorder_was_loaded)
{
	if (recorder_was_loaded)
		return "no marks ran; build the program with -finstrument-functions -g, or mark regions with pmcyc/trace.h, and do not link it with -static";
	return "the recorder was not loaded, as happens to a static or setuid program, or to a 32-bit one; build it with -finstrument-functions -g, and without -static";
}

const char *why_lost(uint32_t error)
{
	switch (error) {
	case E2BIG:
		return "over 1024 ITT frames were open at once";
	case EMLINK:
		return "patched functions were called from over 65,000 places; name fewer with --function";
	case EDOM:
		return "patched functions were called in SME's streaming mode";
	case ETIMEDOUT:
		return "a file was left unpatched, as pmcyc record did not answer in two minutes";
	default:
		return strerror((int)error);
	}
}
