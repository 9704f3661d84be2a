"""`make bench`: reruns the benchmarks behind docs/benchmarks.md, each in a process of its own."""

import compileall
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shlex import quote, split
from typing import Annotated, NamedTuple

import typer

ROOT = Path(__file__).parents[1]
DATA = "STOMATA_DATA"  # in a command, it stands for the folder that this variable names


class Benchmark(NamedTuple):
    command: str  # a module of this package, and its arguments
    minutes: float  # on two x86 cores
    alone: bool = False  # it measures time, so nothing may run beside it
    long: bool = False


BENCHMARKS = {
    "speed": Benchmark(f"speed {DATA} {quote(os.environ.get('YOLOV8S_ONNX', ''))}", 1, alone=True),
    "whole-process": Benchmark(f"whole_process {DATA}", 2, alone=True),
    "history": Benchmark("history 1", 1, alone=True),
    "teaching": Benchmark(f"teaching {DATA}", 1, alone=True),
    "backlog": Benchmark("unattended.backlog", 0.5, alone=True),
    "time-lapse": Benchmark("tables time-lapse", 1, alone=True),
    "tables": Benchmark("tables density kinetics", 3),
    "depth": Benchmark(f"depth {DATA}", 2),
    "robustness": Benchmark(f"robustness {DATA}", 2),
    "pores": Benchmark(f"pores {DATA}", 3),
    "footprint": Benchmark("unattended.footprint", 2),
    "real-climate": Benchmark(f"advice.real_climate {DATA}/../climate-data", 1),
    "stand-in": Benchmark("advice.stand_in", 1),
    "faults": Benchmark("advice.faults", 2.5),
    "trust": Benchmark("advice.trust", 7, long=True),
    "trial": Benchmark("advice.trial", 3, long=True),
    "relief": Benchmark("advice.relief", 10, long=True),
    "decade": Benchmark("history 10", 3, alone=True, long=True),
    "fleet": Benchmark("unattended.fleet", 3, long=True),
    "kills": Benchmark("unattended.kills", 9, long=True),
    "soak": Benchmark("unattended.soak", 20, long=True),
}
GROUPS = {
    "short": [name for name, benchmark in BENCHMARKS.items() if not benchmark.long],
    "alone": [name for name, benchmark in BENCHMARKS.items() if benchmark.alone],
    "shared": [name for name, benchmark in BENCHMARKS.items() if not benchmark.alone],
    "all": list(BENCHMARKS),
}


def run(name: str) -> tuple[str, str]:
    """Prints its figures in one piece. Returns how it ended and how long it took."""
    benchmark, began = BENCHMARKS[name], time.monotonic()
    if DATA in benchmark.command and not os.environ.get(DATA):
        return f"skipped: {DATA} does not name the folder of real images", "-"
    data = str(Path(os.environ.get(DATA, "")).absolute())
    module, *arguments = (word.replace(DATA, data) for word in split(benchmark.command) if word)
    # OpenBLAS's idle threads spin, which doubles the cost of a simulated season.
    environment = os.environ | ({"OPENBLAS_NUM_THREADS": "1"} if module.startswith("advice.") else {})
    print(f"Running {name}, for about {benchmark.minutes:g} min", file=sys.stderr)
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(f"\n## {name}\n{done.stdout.decode()}", flush=True)
    return "FAILED" if done.returncode else "ran", f"{(time.monotonic() - began) / 60:.1f}"


def catalogue() -> str:
    groups = {name: ", ".join(group for group in GROUPS if name in GROUPS[group]) for name in BENCHMARKS}
    return "\b\n" + "\n".join(f"{name:14}{each.minutes:4g} min  {groups[name]}" for name, each in BENCHMARKS.items())


app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command(epilog=catalogue())
def main(names: Annotated[list[str] | None, typer.Argument(help="Benchmarks or groups; else `short`.")] = None) -> None:
    """Runs those that measure time alone, and then the rest, one on each core."""
    chosen = dict.fromkeys(name for asked in names or ["short"] for name in GROUPS.get(asked, [asked]))
    if unknown := chosen.keys() - BENCHMARKS.keys():
        raise typer.BadParameter(f"there is no {', '.join(sorted(unknown))}; --help lists them")
    compileall.compile_dir(ROOT / "agent", quiet=1)  # as an installed copy is
    results = {name: run(name) for name in chosen if BENCHMARKS[name].alone}
    rest = sorted(chosen.keys() - results.keys(), key=lambda name: -BENCHMARKS[name].minutes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results |= zip(rest, pool.map(run, rest), strict=True)
    print("\n| Benchmark | Result | Minutes |\n|---|---|---|")
    for name, (result, minutes) in results.items():
        print(f"| {name} | {result} | {minutes} |")
    if others := [name for name in BENCHMARKS if name not in results]:
        print(f"Not asked for: {', '.join(others)}")
    raise typer.Exit(any(result == "FAILED" for result, _ in results.values()))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks")
