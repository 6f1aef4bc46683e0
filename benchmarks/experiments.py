"""Time `leakcheck reproduce`, and the leave-one-out closed form against refitting.

python benchmarks/experiments.py
"""

import compileall
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import leakcheck

LEAKCHECK = Path(sys.executable).with_name("leakcheck")


def reproduce(*arguments: str) -> str:
    return subprocess.run([LEAKCHECK, "reproduce", *arguments], capture_output=True, text=True, check=True).stdout


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(*arguments: str) -> tuple[float, float]:
    """Wall-clock and CPU time of one run, workers included."""
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    reproduce(*arguments)
    return time.perf_counter() - wall, children_cpu_seconds() - cpu


def main() -> None:
    compileall.compile_dir(Path(leakcheck.__file__).parent, quiet=1)
    for arguments, runs in ((["--list"], 5), ([], 3), (["--all", "--jobs", "2"], 1)):
        wall, cpu = min(seconds(*arguments) for _ in range(runs))
        print(f"{' '.join(['leakcheck reproduce', *arguments]):36} {wall:6.2f} s wall {cpu:6.2f} s CPU, best of {runs}")
    speed_up = json.loads(reproduce("loocv", "--format", "json"))["speed_up"]
    print(f"closed form against refitting: {speed_up:,.0f} times less CPU time")


if __name__ == "__main__":
    main()
