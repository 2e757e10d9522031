// SPDX-License-Identifier: MIT
#include "folder.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void paths_free(struct paths *paths)
{
	array_for_each(path, paths->all)
		free(*path);
	free(paths->all.items);
}

bool list_folder(struct paths *paths, const char *folder)
{
	struct dirent **names = NULL;
	const int count = scandir(folder, &names, NULL, alphasort);
	bool good = count >= 0;

	*paths = (struct paths){ 0 };
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];

		if (good && names[i]->d_name[0] != '.' &&
		    snprintf(path, sizeof(path), "%s/%s", folder, names[i]->d_name) < PATH_MAX) {
			char **place = TRY_APPEND(paths->all);

			if (place)
				*place = strdup(path);
			good = place && *place;
		}
		free(names[i]);
	}
	free(names);
	return good;
}
