// SPDX-License-Identifier: MIT
#include "next.h"

#include <dlfcn.h>

void *next_functions[NEXT_FUNCTIONS];

__attribute__((constructor)) void next_init(void)
{
	static const char *const names[NEXT_FUNCTIONS] = {
		"longjmp",     "_longjmp",     "siglongjmp", "__longjmp_chk", "vfork",
		"execv",       "execve",       "execvp",     "execvpe",	      "fexecve",
		"posix_spawn", "posix_spawnp", "system",     "popen",	      "syscall",
	};

	for (size_t i = 0; i < NEXT_FUNCTIONS; i++)
		next_functions[i] = next_functions[i] ?: dlsym(RTLD_NEXT, names[i]);
}
