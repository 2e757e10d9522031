/* SPDX-License-Identifier: MIT */
/* Helpers to read small files, and to write whole files. */
#ifndef FILE_H
#define FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/*
 * Opens a regular file for reading. Anything else is refused, because a pipe or a device could
 * block. On failure, it returns null and sets errno.
 */
FILE *open_regular(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Returns a file's contents followed by a null byte, for the caller to free. On failure, it returns
 * null and sets errno, to EFBIG if the file has more than "limit" bytes.
 */
char *read_file(const char *path, size_t limit, size_t *size);

/*
 * Reads the first line of a file, such as one in sysfs, without its newline.
 * Returns 0 or -errno; after a failure, the text is empty.
 */
int read_line(char *text, size_t size, const char *path_format, ...)
	__attribute__((format(printf, 3, 4)));

/* Returns the number in a file, written in C's syntax, or "absent" if there is none. */
long long read_number(long long absent, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* Writes to a sysfs file with a single write(). Returns 0 or -errno. */
int write_setting(const char *path, const char *text);

/*
 * Creates a memfd that is sealed against changes of size and, unless "writable" is set, against
 * writes. It contains a copy of "bytes", or zeros if "bytes" is null. Returns a descriptor, or -1
 * with errno set.
 */
int sealed_memory_file(const char *name, const void *bytes, size_t size, bool writable);

bool is_same_file(const char *one, const char *other);

/*
 * Replaces a file atomically with the output of "writer". A device or a pipe is written to directly
 * instead. Returns 0 or -errno.
 */
int replace_file(const char *path, void (*writer)(FILE *out, const void *data), const void *data);

#endif
