"""Times a job, and prints it as a row of a table."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

RUNS = 5
ENOUGH_S = 3.0  # a slow job is run fewer times


def row(name: str, seconds: float) -> None:
    print(f"| {name} | {seconds:.{2 if seconds < 1 else 1 if seconds < 10 else 0}f} s |", flush=True)


def timed(job: Callable[..., object], *arguments: object, runs: int = RUNS) -> float:
    """The median, in seconds."""
    seconds: list[float] = []
    while len(seconds) < runs and sum(seconds) < ENOUGH_S:
        began = time.perf_counter()
        job(*arguments)
        seconds.append(time.perf_counter() - began)
    return median(seconds)


def stomata(*words: object) -> None:
    """The whole process, as a user starts it."""
    command = [str(Path(sys.executable).with_name("stomata")), *map(str, words)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert not done.returncode, f"{command} failed: {done.stderr}"
