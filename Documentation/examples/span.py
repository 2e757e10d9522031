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


class Stats(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("median", "low", "high", "min", "p90", "p99", "max", "mean")]


Run = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

lib = ctypes.PyDLL("libpmcyc.so.0")  # unlike CDLL, it does not release the GIL for each call
lib.pmcyc_clock_new.restype = ctypes.c_void_p
lib.pmcyc_source_name.restype = ctypes.c_char_p
lib.pmcyc_begin.restype = Mark
lib.pmcyc_end.restype = Span
lib.pmcyc_end.argtypes = [ctypes.c_void_p, Mark]
lib.pmcyc_bench_new.restype = ctypes.c_void_p
lib.pmcyc_bench_stats_in.restype = ctypes.POINTER(Stats)


def median_ns(clock: ctypes.c_void_p, work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 1001:
        mark = lib.pmcyc_begin(clock)
        work()
        span = lib.pmcyc_end(clock, mark)
        if not span.flags & SPOILED:
            times.append(span.ns)
    return statistics.median(times)


def benchmark_ns(clock: ctypes.c_void_p, work: Callable[[], object]) -> float:
    """Lets the library warm up, choose the repetitions and leave out disturbed samples."""
    bench = ctypes.c_void_p(lib.pmcyc_bench_new())
    if not bench:
        raise MemoryError
    run = Run(lambda data: work() and None)  # it must stay alive until the benchmark has run
    try:
        lib.pmcyc_bench_init(bench, clock, None)
        lib.pmcyc_bench_set_run(bench, run, None)
        lib.pmcyc_bench_set_warm_up(bench, ctypes.c_double(0.1))
        error = lib.pmcyc_bench_run(bench)
        if error:
            raise OSError(-error, os.strerror(-error))
        if lib.pmcyc_bench_flags(bench) & SPOILED:
            print("hardly a sample was clean")
        return float(lib.pmcyc_bench_stats_in(bench, b"ns").contents.median)
    finally:
        lib.pmcyc_bench_free(bench)
        lib.pmcyc_delete(bench)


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
    print(f"as a benchmark: {benchmark_ns(clock, lambda: sum(range(1000))):.0f} ns, with the call into Python")
    lib.pmcyc_close(clock)
    lib.pmcyc_delete(clock)


if __name__ == "__main__":
    main()
