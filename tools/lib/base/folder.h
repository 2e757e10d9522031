/* SPDX-License-Identifier: MIT */
/* What a folder holds. */
#ifndef BASE_FOLDER_H
#define BASE_FOLDER_H

#include <stdbool.h>

#include "array.h"

struct paths {
	ARRAY(char *) all;
};

/* The paths in a folder, sorted, but for hidden ones. Sets errno. Free them either way. */
bool list_folder(struct paths *paths, const char *folder);
void paths_free(struct paths *paths);

#endif
