// SPDX-License-Identifier: MIT
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static FILE *open_regular_at(const char *format, va_list args)
{
	char path[PATH_MAX];
	struct stat status;

	errno = ENAMETOOLONG;
	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path) || stat(path, &status))
		return NULL;
	errno = EINVAL;
	return S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

FILE *open_regular(const char *path_format, ...)
{
	va_list args;
	FILE *file;

	va_start(args, path_format);
	file = open_regular_at(path_format, args);
	va_end(args);
	return file;
}

__attribute__((format(printf, 3, 0))) static int read_line_at(char *text, size_t size,
							      const char *format, va_list args)
{
	FILE *file = open_regular_at(format, args);
	int err = 0;

	text[0] = '\0';
	if (!file)
		return -errno;
	if (!fgets(text, (int)size, file) && ferror(file)) {
		err = -errno;
		text[0] = '\0';
	}
	text[strcspn(text, "\r\n")] = '\0';
	fclose(file);
	return err;
}

char *read_file(const char *path, size_t limit, size_t *size)
{
	FILE *file = fopen(path, "re");
	char *text = file ? malloc(limit + 2) : NULL;
	int err = text ? 0 : errno;

	if (text) {
		*size = fread(text, 1, limit + 1, file);
		text[*size] = '\0';
		err = ferror(file) ? errno : *size > limit ? EFBIG : 0;
	}
	if (file)
		fclose(file);
	if (!err)
		return text;
	free(text);
	errno = err;
	return NULL;
}

int read_line(char *text, size_t size, const char *path_format, ...)
{
	va_list args;
	int err;

	va_start(args, path_format);
	err = read_line_at(text, size, path_format, args);
	va_end(args);
	return err;
}

long long read_number(long long absent, const char *path_format, ...)
{
	char text[64], *end;
	long long number;
	va_list args;

	va_start(args, path_format);
	read_line_at(text, sizeof(text), path_format, args);
	va_end(args);
	number = strtoll(text, &end, 0);
	return end == text ? absent : number;
}

int write_setting(const char *path, const char *text)
{
	const int file = open(path, O_WRONLY | O_CLOEXEC);
	const int err = file < 0 || write(file, text, strlen(text)) < 0 ? -errno : 0;

	if (file >= 0)
		close(file);
	return err;
}

int sealed_memory_file(const char *name, const void *bytes, size_t size, bool writable)
{
	const int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	const int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (writable ? 0 : F_SEAL_WRITE);
	int err;

	if (fd < 0 ||
	    (!ftruncate(fd, (off_t)size) && (!bytes || write(fd, bytes, size) == (ssize_t)size) &&
	     !fcntl(fd, F_ADD_SEALS, seals)))
		return fd;
	err = errno;
	close(fd);
	errno = err;
	return -1;
}

bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int fill(FILE *out, void (*writer)(FILE *out, const void *data), const void *data)
{
	int err = 0;

	writer(out, data);
	if (fflush(out) || ferror(out))
		err = errno ? -errno : -EIO;
	if (fclose(out) && !err)
		err = -errno;
	return err;
}

int replace_file(const char *path, void (*writer)(FILE *out, const void *data), const void *data)
{
	char target[PATH_MAX], draft[PATH_MAX + 32];
	struct stat old;
	const int exists = !stat(path, &old);
	FILE *out;
	int err;

	if (exists && !S_ISREG(old.st_mode)) {
		out = fopen(path, "we");
		return out ? fill(out, writer, data) : -errno;
	}

	/* If the path is a symbolic link, keep the link and replace the file that it points to. */
	if (exists && realpath(path, target))
		path = target;
	if (snprintf(draft, sizeof(draft), "%s.%d.tmp", path, (int)getpid()) >= (int)sizeof(draft))
		return -ENAMETOOLONG;
	out = fopen(draft, "wxe");
	if (!out)
		return -errno;
	if (exists)
		fchmod(fileno(out), old.st_mode & 0777);
	err = fill(out, writer, data);
	if (!err && rename(draft, path))
		err = -errno;
	if (err)
		unlink(draft);
	return err;
}
