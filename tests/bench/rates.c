// SPDX-License-Identifier: MIT
/* rates HZ: how near each library comes to the CPU's true rate, and how long it takes. */
#include <cpucycles.h>
#include <math.h>
#include <papi.h>
#include <pmcyc.h>

#include "../vm/programs/support.h"

static double true_hz;

static void row(const char *name, double hz, uint64_t start)
{
	const double ms = (double)(pmcyc_kernel_now_() - start) / 1e6;

	if (hz > 0)
		printf("%-34s|%12.3f|%8.2f\n", name, fabs(hz / true_hz - 1) * 1e6, ms);
	else
		printf("%-34s|%12s|%8.2f\n", name, "no rate", ms);
}

int main(int argc, char **argv)
{
	uint64_t start;

	require(argc == 2);
	true_hz = strtod(argv[1], NULL);
	pin(sched_getcpu());
	for (int source = 0; source < PMCYC_SOURCES; source++) {
		struct pmcyc_clock c;
		char name[40];

		snprintf(name, sizeof(name), "pmcyc_open, %s", pmcyc_name_of(source));
		start = pmcyc_kernel_now_();
		row(name, pmcyc_open_source(&c, source) ? 0 : (double)pmcyc_hz(&c), start);
		pmcyc_close(&c);
	}
	start = pmcyc_kernel_now_();
	cpucycles();
	row("libcpucycles", (double)cpucycles_persecond(), start);
	start = pmcyc_kernel_now_();
	require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT);
	row("PAPI", PAPI_get_hardware_info()->cpu_max_mhz * 1e6, start);
	return 0;
}
