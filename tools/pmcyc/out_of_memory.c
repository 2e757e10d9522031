// SPDX-License-Identifier: MIT
/* How the tool ends when it has no memory. The usual way of printing an error would need some. */
#include <stdio.h>
#include <stdlib.h>

#include "trace/report/table.h"

void out_of_memory(void)
{
	fputs("pmcyc: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}
