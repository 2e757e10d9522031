#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Times some Python through libpmcyc.so: LD_LIBRARY_PATH=build/host python3 span.py"""
import ctypes
import os
import statistics
from typing import Callable

SPOILED = 3  # PMCYC_SPOILED: the thread left its CPU


class Mark(ctypes.Structure):
    _fields_ = [("private", ctypes.c_uint64 * 4)]


class Span(ctypes.Structure):
    _fields_ = [("cycles", ctypes.c_uint64), ("ns", ctypes.c_double),
                ("flags", ctypes.c_uint), ("reserved", ctypes.c_uint)]


lib = ctypes.PyDLL("libpmcyc.so.0")  # unlike CDLL, it does not release the GIL for each call
lib.pmcyc_clock_new.restype = ctypes.c_void_p
lib.pmcyc_source_name.restype = ctypes.c_char_p
lib.pmcyc_begin.restype = Mark
lib.pmcyc_end.restype = Span
lib.pmcyc_end.argtypes = [ctypes.c_void_p, Mark]


def median_ns(clock: ctypes.c_void_p, work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 1001:
        mark = lib.pmcyc_begin(clock)
        work()
        span = lib.pmcyc_end(clock, mark)
        if not span.flags & SPOILED:
            times.append(span.ns)
    return statistics.median(times)


def main() -> None:
    clock = ctypes.c_void_p(lib.pmcyc_clock_new())
    if not clock:
        raise MemoryError
    error = lib.pmcyc_open(clock, 0)
    if error:
        raise OSError(-error, os.strerror(-error))
    # A span includes Python's way out of one call and into the next: take an empty one off.
    empty = median_ns(clock, lambda: None)
    work = median_ns(clock, lambda: sum(range(1000))) - empty
    print(f"sum: {work:.0f} ns; an empty span: {empty:.0f} ns; source {lib.pmcyc_source_name(clock).decode()}")
    lib.pmcyc_close(clock)
    lib.pmcyc_delete(clock)


if __name__ == "__main__":
    main()
