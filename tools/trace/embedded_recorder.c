// SPDX-License-Identifier: MIT
/* What the static build of the tool has besides: the recorder, whose file RECORDER names. */
#include <stddef.h>

__asm__(".pushsection .rodata\n"
	".global recorder_start, recorder_end\n"
	"recorder_start:\n"
	".incbin \"" RECORDER "\"\n"
	"recorder_end:\n"
	".popsection");

/* libdw would load debuginfod's client, and with it a C library other than ours. */
void *load_nothing(const char *path, int flags) __asm__("__wrap_dlopen");

void *load_nothing(const char *path __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}
