/* SPDX-License-Identifier: MIT */
/* Small files in, whole files out. */
#ifndef FILE_H
#define FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Opens a file for reading, unless it is a pipe or a device, which could block. Sets errno. */
FILE *open_regular(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

/* A whole file and a null byte, for the caller to free. Sets errno: EFBIG beyond the limit. */
char *read_file(const char *path, size_t limit, size_t *size);

/*
 * Reads the first line of a file, such as one in sysfs, without its newline.
 * Returns 0 or -errno; after a failure, the text is empty.
 */
int read_line(char *text, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));

/* The number in a file, in C's syntax, or "absent" if there is none. */
long long read_number(long long absent, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* Writes to a file of sysfs, in one call. Returns 0 or -errno. */
int write_setting(const char *path, const char *text);

bool is_same_file(const char *one, const char *other);

/*
 * Replaces a file by what "writer" puts out, all at once or not at all. A
 * device or a pipe is written in place. Returns 0 or -errno.
 */
int replace_file(const char *path, void (*writer)(FILE *out, const void *data), const void *data);

#endif
