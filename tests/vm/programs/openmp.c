// SPDX-License-Identifier: MIT
/* Five parallel regions on two threads. libomp marks them for VTune. */
#include "support.h"

int main(void)
{
	for (int i = 0; i < 5; i++) {
#pragma omp parallel num_threads(2)
		spin(50000);
	}
	return 0;
}
