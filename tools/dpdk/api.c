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

	/*
	 * If a plug-in loaded with RTLD_LOCAL has brought DPDK in, RTLD_NEXT does not find its
	 * symbols. So search each library that was loaded after ours.
	 */
	if (!found)
		dladdr1((void *)dpdk_symbol, &ours, (void **)&file, RTLD_DL_LINKMAP);
	for (file = file ? file->l_next : NULL; file && !found; file = file->l_next) {
		void *handle = dlopen(file->l_name, RTLD_LAZY | RTLD_NOLOAD);

		if (handle) {
			found = dlsym(handle, name);
			dlclose(handle);
		}
	}
	/* Clear any error from these lookups, because the program may call dlerror() next. */
	dlerror();
	return found;
}
