// SPDX-License-Identifier: MIT
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "trace/report/chunks.h"

/* A trace has the command line, with any password in it, and the program's addresses. */
#define PRIVATE_MODE 0600

size_t write_chunk(int fd, uint64_t at, struct chunk chunk, const void *body)
{
	chunk_sign(&chunk);
	errno = ENOSPC; /* which a short write does not set */
	return pwrite(fd, body, chunk.size, (off_t)(at + sizeof(chunk))) == (ssize_t)chunk.size &&
			       pwrite(fd, &chunk, sizeof(chunk), (off_t)at) == sizeof(chunk) ?
		       sizeof(chunk) + chunk.size :
		       0;
}

size_t write_note(int fd, uint64_t at, enum chunk_type type, const struct note *note)
{
	const uint32_t size = (uint32_t)(sizeof(note->head) + strlen(note->text) + 16) / 16 * 16;

	return write_chunk(
		fd, at,
		(struct chunk){ .type = type, .size = size, .body_check = checksum(note, size) },
		note);
}

/* A link stays a link: what it points to is replaced. */
static bool resolve(struct trace_files *files, const char *output, struct error *error)
{
	char copy[PATH_MAX], folder[PATH_MAX];
	struct stat status;

	if (realpath(output, files->path) && !stat(files->path, &status))
		return S_ISREG(status.st_mode) ||
		       set_error(error, "cannot record into %s: a trace must be a regular file",
				 output);
	snprintf(copy, sizeof(copy), "%s", output);
	if (!realpath(dirname(copy), folder))
		return set_error(error, "cannot write %s: %s", output, strerror(errno));
	snprintf(copy, sizeof(copy), "%s", output);
	return snprintf(files->path, sizeof(files->path), "%s/%s", folder, basename(copy)) <
		       (int)sizeof(files->path) ||
	       set_error(error, "cannot write %s: %s", output, strerror(ENAMETOOLONG));
}

static bool is_placeholder(const char *path)
{
	FILE *file = open_regular("%s", path);
	struct trace_header header = { 0 };

	if (file && fread(&header, sizeof(header), 1, file) != 1)
		header.placeholder = 0;
	if (file)
		fclose(file);
	return header.placeholder && !memcmp(header.magic, TRACE_MAGIC, sizeof(header.magic));
}

/* A working file that nobody has locked is that of a recording which was killed. It gets its name now. */
static bool lock_working_file(struct trace_files *files, const char *output, struct error *error)
{
	for (int tries = 0; tries < 8; tries++) {
		/* Only a new file will do, as another user may have an old one open. */
		int fd = open(files->working, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
		const bool created = fd >= 0;
		struct stat own, named;

		if (!created && errno == EEXIST) {
			fd = open(files->working, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
			if (fd < 0 && errno == ENOENT)
				continue;
		}
		if (fd < 0)
			return set_error(error, "cannot write %s: %s", output, strerror(errno));
		if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
			close(fd);
			break;
		}
		if (!fstat(fd, &own) && !stat(files->working, &named) &&
		    own.st_ino == named.st_ino) {
			files->working_fd = fd;
			if (created)
				return true;
			if (!own.st_size || !is_placeholder(files->path) ||
			    rename(files->working, files->path))
				unlink(files->working);
		}
		close(fd);
	}
	return set_error(
		error, "another pmcyc record is writing %s; wait for it, or give another --output",
		output);
}

static struct note note_of_command(char *const *command)
{
	struct note note = { 0 };
	size_t used = 0;

	for (; *command && used < NAME_MAX_BYTES; command++)
		used += (size_t)snprintf(note.text + used, NAME_MAX_BYTES, "%s%s", used ? " " : "",
					 *command);
	return note;
}

static bool start_working_file(struct trace_files *files, const struct trace_header *header,
			       char *const *command)
{
	const struct note note = note_of_command(command);
	struct trace_start start = { *header,
				     { .type = CHUNK_QUEUE, .size = sizeof(start.queue) },
				     { 0 } };
	const size_t size = write_note(files->working_fd, sizeof(start), CHUNK_COMMAND, &note);

	chunk_sign(&start.chunk);
	start.header.end = sizeof(start) + size;
	if (!size || pwrite(files->working_fd, &start, sizeof(start), 0) != sizeof(start))
		return false;
	files->start =
		mmap(NULL, sizeof(start), PROT_READ | PROT_WRITE, MAP_SHARED, files->working_fd, 0);
	return files->start != MAP_FAILED;
}

static bool start_visible_file(struct trace_files *files, const struct trace_header *header)
{
	struct stat old;

	files->visible = *header;
	files->visible.placeholder = !files->filtered;
	files->visible.check = checksum(&files->visible, offsetof(struct trace_header, check));
	files->had_old = !stat(files->path, &old);
	if (files->had_old && rename(files->path, files->previous)) {
		files->had_old = false;
		return false;
	}
	files->visible_fd = open(files->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	return files->visible_fd >= 0 &&
	       pwrite(files->visible_fd, &files->visible, sizeof(*header), 0) == sizeof(*header);
}

bool files_create(struct trace_files *files, const char *output, const struct trace_header *header,
		  char *const *command, struct error *error)
{
	*files = (struct trace_files){ .working_fd = -1,
				       .visible_fd = -1,
				       .filtered = header->filter };
	if (!resolve(files, output, error))
		return false;
	working_path_of(files->path, "recording", files->working, sizeof(files->working));
	working_path_of(files->path, "previous", files->previous, sizeof(files->previous));
	if (!lock_working_file(files, output, error))
		return false;
	if (start_working_file(files, header, command) && start_visible_file(files, header))
		return true;
	set_error(error, "cannot write %s: %s", output, strerror(errno));
	files_undo(files);
	return false;
}

void files_undo(struct trace_files *files)
{
	if (files->had_old)
		rename(files->previous, files->path);
	else if (files->visible_fd >= 0)
		unlink(files->path);
	unlink(files->working);
}

void files_keep_old(const struct trace_files *files)
{
	char old[PATH_MAX + 8];

	snprintf(old, sizeof(old), "%s.old", files->path);
	if (files->had_old)
		rename(files->previous, old);
}

bool files_were_tampered_with(const struct trace_files *files)
{
	struct trace_header header;
	struct stat own, named;

	return fstat(files->visible_fd, &own) || stat(files->path, &named) ||
	       own.st_ino != named.st_ino ||
	       pread(files->visible_fd, &header, sizeof(header), 0) != sizeof(header) ||
	       memcmp(&header, &files->visible, offsetof(struct trace_header, end)) != 0;
}

bool files_finish(struct trace_files *files, bool tampered, struct error *error)
{
	char rescued[PATH_MAX + 16];
	const char *name = tampered ? rescued : files->path;

	snprintf(rescued, sizeof(rescued), "%s.rescued", files->path);
	if (files->filtered)
		unlink(files->working);
	else if (rename(files->working, name))
		return set_error(error, "cannot rename %.400s to %.400s: %s", files->working, name,
				 strerror(errno));
	return !tampered ||
	       set_error(error, "%.400s was truncated or replaced during the recording%s%.400s",
			 files->path, files->filtered ? "" : "; the marks are in ",
			 files->filtered ? "" : rescued);
}
