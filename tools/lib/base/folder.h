/* SPDX-License-Identifier: MIT */
/* Listing the contents of a folder. */
#ifndef BASE_FOLDER_H
#define BASE_FOLDER_H

#include <stdbool.h>

#include "array.h"

struct paths {
	ARRAY(char *) all;
};

/*
 * Lists the paths in a folder in sorted order, leaving out hidden ones. On failure, it returns
 * false and sets errno. Call paths_free() in either case.
 */
bool list_folder(struct paths *paths, const char *folder);
void paths_free(struct paths *paths);

#endif
