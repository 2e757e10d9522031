// SPDX-License-Identifier: MIT
/* What the static build of the tool has besides: the libraries that it preloads, from the folder BUILT. */
#include <stddef.h>

__asm__(".pushsection .rodata\n"
	".global recorder_start, recorder_end, dpdk_meter_start, dpdk_meter_end\n"
	"recorder_start: .incbin \"" BUILT "/libpmcyc-record.so\"\n"
	"recorder_end:\n"
	"dpdk_meter_start: .incbin \"" BUILT "/libpmcyc-dpdk.so\"\n"
	"dpdk_meter_end:\n"
	".popsection");

/* libdw would load debuginfod's client, and with it a C library other than ours. */
void *load_nothing(const char *path, int flags) __asm__("__wrap_dlopen");

void *load_nothing(const char *path __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}
