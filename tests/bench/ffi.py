# SPDX-License-Identifier: MIT
"""What a call of libpmcyc.so costs from Python: the least of 15 rounds, less the empty loop."""
import ctypes
import timeit

lib = ctypes.PyDLL("libpmcyc.so.0")
lib.pmcyc_clock_new.restype = ctypes.c_void_p
clock = ctypes.c_void_p(lib.pmcyc_clock_new())
hz = lib.pmcyc_hz
hz.restype = ctypes.c_uint64


def least_ns(code: str) -> float:
    return min(timeit.repeat(code, number=100000, repeat=15, globals=globals())) * 1e4


print(f"Python: {least_ns('hz(clock)') - least_ns('pass'):.0f} ns")
