// SPDX-License-Identifier: MIT
/* libpmcyc.so: the headers' own code, compiled once. libpmcyc.map says what it exports. */
#define PMCYC_IMPLEMENTATION
#include <pmcyc/ffi.h>
