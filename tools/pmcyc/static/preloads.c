// SPDX-License-Identifier: MIT
/*
 * The static build of the tool embeds the libraries that it preloads. They are taken from the
 * folder that the macro BUILT names.
 */
#include <stddef.h>

__asm__(".pushsection .rodata\n"
	".global recorder_start, recorder_end, dpdk_meter_start, dpdk_meter_end\n"
	"recorder_start: .incbin \"" BUILT "/libpmcyc-record.so\"\n"
	"recorder_end:\n"
	"dpdk_meter_start: .incbin \"" BUILT "/libpmcyc-dpdk.so\"\n"
	"dpdk_meter_end:\n"
	".popsection");

/*
 * Makes dlopen() fail. libdw would use it to load debuginfod's client, which would bring a second C
 * library into this static program.
 */
void *load_nothing(const char *path, int flags) __asm__("__wrap_dlopen");

void *load_nothing(const char *path __attribute__((unused)), int flags __attribute__((unused)))
{
	return NULL;
}
