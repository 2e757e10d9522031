// SPDX-License-Identifier: MIT
/* libpmcyc.so is the code of the headers, compiled once. libpmcyc.map lists its exports. */
#define PMCYC_IMPLEMENTATION
#include <pmcyc/ffi.h>
