// SPDX-License-Identifier: MIT
#include "api.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

void *dpdk_symbol(const char *name)
{
	void *found = dlsym(RTLD_NEXT, name);
	struct link_map *file = NULL;
	Dl_info ours;

	/* A plug-in may have brought DPDK, with RTLD_LOCAL. */
	if (!found)
		dladdr1((void *)dpdk_symbol, &ours, (void **)&file, RTLD_DL_LINKMAP);
	for (file = file ? file->l_next : NULL; file && !found; file = file->l_next) {
		void *handle = dlopen(file->l_name, RTLD_LAZY | RTLD_NOLOAD);

		if (handle) {
			found = dlsym(handle, name);
			dlclose(handle);
		}
	}
	/* The program may ask next. */
	dlerror();
	return found;
}
