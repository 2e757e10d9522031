// SPDX-License-Identifier: MIT
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "trace/report/chunks.h"

/*
 * A trace is private, because it contains the program's addresses and its command line, which may
 * include a password.
 */
#define PRIVATE_MODE 0600

/*
 * Resolves symbolic links, so that the trace replaces the file that a link points to, and not the
 * link.
 */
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

/*
 * Creates and locks the working file. An existing working file that nobody has locked was left by a
 * recording that was killed. If that recording's placeholder is still there, the old working file
 * replaces it. Otherwise the old working file is removed.
 */
static bool lock_working_file(struct trace_files *files, const char *output, struct error *error)
{
	for (int tries = 0; tries < 8; tries++) {
		/* Never reuse an old file, because another user may have it open. */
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

static bool start_visible_file(struct trace_files *files, const struct trace_header *header)
{
	struct stat old;

	files->visible = *header;
	files->visible.placeholder = 1;
	files->visible.check = checksum(&files->visible, offsetof(struct trace_header, check));
	files->had_old = !stat(files->path, &old);
	if (files->had_old && rename(files->path, files->previous)) {
		files->had_old = false;
		return false;
	}
	files->visible_fd = open(files->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
	/*
	 * A child does not inherit this POSIX lock, so it ends when pmcyc record does. The flock()
	 * on the working file is inherited, and lasts as long as the collector.
	 */
	fcntl(files->visible_fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
	return files->visible_fd >= 0 &&
	       pwrite(files->visible_fd, &files->visible, sizeof(*header), 0) == sizeof(*header);
}

bool files_create(struct trace_files *files, const char *output, const struct trace_header *header,
		  struct error *error)
{
	*files = (struct trace_files){ .working_fd = -1, .visible_fd = -1 };
	if (!resolve(files, output, error))
		return false;
	working_path_of(files->path, "recording", files->working, sizeof(files->working));
	working_path_of(files->path, "previous", files->previous, sizeof(files->previous));
	/*
	 * If a recording has just been killed, opening its trace waits until its collector has
	 * written the last marks.
	 */
	close(trace_descriptor_at(files->path));
	if (!lock_working_file(files, output, error))
		return false;
	if (start_visible_file(files, header))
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

/* Whether someone has emptied, replaced or removed the placeholder. */
static bool was_tampered_with(const struct trace_files *files)
{
	struct trace_header header;
	struct stat own, named;

	return fstat(files->visible_fd, &own) || stat(files->path, &named) ||
	       own.st_ino != named.st_ino ||
	       pread(files->visible_fd, &header, sizeof(header), 0) != sizeof(header) ||
	       memcmp(&header, &files->visible, offsetof(struct trace_header, end)) != 0;
}

bool files_finish(struct trace_files *files, struct error *error)
{
	const bool tampered = was_tampered_with(files);
	char rescued[PATH_MAX + 16];
	const char *name = tampered ? rescued : files->path;

	snprintf(rescued, sizeof(rescued), "%s.rescued", files->path);
	if (rename(files->working, name))
		return set_error(error, "cannot rename %.400s to %.400s: %s", files->working, name,
				 strerror(errno));
	return !tampered ||
	       set_error(
		       error,
		       "%.400s was truncated or replaced during the recording; the marks are in %.400s",
		       files->path, rescued);
}
