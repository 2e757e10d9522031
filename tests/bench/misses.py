#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""misses.py PMCYC: how often the gate passes a slowdown, and fails equal builds, on made-up results."""
import collections
import json
import pathlib
import random
import subprocess
import sys
import tempfile

TRIALS, BENCHMARKS, RUNS = 500, 20, 5


def benchmark(name: str, median: float) -> dict[str, object]:
    figures = {"median": median, "mean": median, "low": median * 0.999, "high": median * 1.001,
               "min": median * 0.99, "p90": median * 1.01, "max": median * 1.03}
    return {"name": name, "samples": 1001, "cycles": figures, "ns": figures}


def side(factor: float, noise: float) -> str:
    """The first benchmark is slower by the factor. Each benchmark has its own slow runs."""
    return "\n".join(json.dumps({"format": 2, "benchmarks": [
        benchmark(str(i), 1000 * (1 if i else factor) * random.gauss(1, noise) * (1.4 if random.random() < 0.1 else 1))
        for i in range(BENCHMARKS)]}) for _ in range(RUNS))


def statuses(folder: pathlib.Path, factor: float, noise: float) -> collections.Counter[int]:
    counts: collections.Counter[int] = collections.Counter()
    for _ in range(TRIALS):
        (folder / "old").write_text(side(1, noise))
        (folder / "new").write_text(side(factor, noise))
        command = [sys.argv[1], "compare", "--fail-above", "2%", str(folder / "old"), str(folder / "new")]
        counts[subprocess.run(command, capture_output=True, check=False).returncode] += 1
    return counts


def main() -> int:
    random.seed(1)
    met = True
    with tempfile.TemporaryDirectory() as folder:
        for noise in (0.01, 0.05):
            for factor, status, share in ((1, 0, 0.98), (1.5, 1, 0.95), (2, 1, 0.95)):
                counts = statuses(pathlib.Path(folder), factor, noise)
                print(f"noise {noise:.0%}, slowdown {factor - 1:.0%}: of {TRIALS}, "
                      f"{counts[0]} pass, {counts[1]} fail, {counts[3]} are undecided")
                met &= noise > 0.01 or counts[status] >= share * TRIALS
                met &= not counts[2] and not (factor == 2 and counts[0])
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
