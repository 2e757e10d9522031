// SPDX-License-Identifier: MIT
#include "chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pmcyc/clock.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "table.h"

#define ALIGNMENT 16
#define SCAN_BYTES 4096
#define NAP_US 10000
#define MOST_NAPS 1000
#define UNRELEASED_FORMAT 2
#define HIGHEST_RATE (UINT64_C(1) << 40)

/* Format 1 stores no timing. Assume a timer that can be off by two ticks plus 50 ns. */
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

/*
 * pmcyc record has a lock on the placeholder, and its collector has one on the working file. If
 * only the working file is locked, record has been killed, and the collector is still writing the
 * last marks. Wait for it to finish.
 */
static void wait_for_the_collector(int placeholder, int working)
{
	struct flock holder = { .l_type = F_WRLCK };

	if (fcntl(placeholder, F_GETLK, &holder) || holder.l_type != F_UNLCK)
		return;
	for (int naps = 0;
	     naps < MOST_NAPS && flock(working, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK; naps++)
		usleep(NAP_US);
	flock(working, LOCK_UN);
}

int trace_descriptor_at(const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK, fd = open(path, flags);
	char resolved[PATH_MAX], working[PATH_MAX + 16];
	struct trace_header header;
	int other;

	if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    !header.placeholder || memcmp(header.magic, TRACE_MAGIC, sizeof(header.magic)) != 0 ||
	    !realpath(path, resolved))
		return fd;
	working_path_of(resolved, "recording", working, sizeof(working));
	other = open(working, flags);
	if (other >= 0)
		wait_for_the_collector(fd, other);
	close(fd);
	/* If the working file is gone, it may just have been renamed to the trace's name. */
	return other >= 0 ? other : open(path, flags);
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
			error, "the trace has format %u, and this pmcyc reads up to %u; upgrade it",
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
			"its recording did not finish, and the hidden file beside it that holds the marks, whose name ends in .recording, is missing; copy that file too, or record again");
	if (header->format < 4)
		file->header.gaps = file->header.event_count = 0;
	if (header->event_count > MOST_EVENTS)
		return set_error(error, "the trace's header is damaged");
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
	if (chunk->body_check == BODY_FULL || chunk->body_check == BODY_CLAIMED)
		chunk->body_check = BODY_OPEN;
	if (chunk->body_check == BODY_FREE)
		chunk->body_check = BODY_VOID;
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

/* There may be zeros or holes between chunks. */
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

const char *why_no_marks(bool recorder_was_loaded)
{
	if (recorder_was_loaded)
		return "no marks ran; name functions with --function (on ARM64), build the program with -finstrument-functions -g, or mark regions with pmcyc/trace.h. The program must be linked dynamically";
	return "the recorder did not start in the command; record a dynamically linked program that is not setuid";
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
		return "pmcyc record was stopped or stuck for seconds, and the program went on without it";
	case ENOBUFS:
		return "the program made calls faster than pmcyc could read them, and did not wait; name fewer functions, or leave pmcyc a free CPU";
	case EUSERS:
		return "over 12,288 threads were being recorded at once";
	case ENFILE:
		return "a process had over 4,096 files loaded";
	case EFAULT:
		return "the program overwrote the recorder's memory";
	default:
		return strerror((int)error);
	}
}
