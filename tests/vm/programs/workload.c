// SPDX-License-Identifier: MIT
/* workload MILLIONS: that many million instructions, for perf to count. */
#include "support.h"

int main(int argc, char **argv)
{
	require(argc == 2);
	spin(number(argv[1]) * 500000);
	return 0;
}
