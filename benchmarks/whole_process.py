"""Times `stomata` as a user does, from start to exit, and gives its peak memory.

python benchmarks/whole_process.py DATA    # DATA holds val/ and unseen/
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import agent
from agent.vision.picture_files import find_images

STOMATA = Path(sys.executable).with_name("stomata")
DRAWN = {"few.jpg": 200, "many.jpg": 50}  # stoma lengths in frames of 3840×2400


def draw(path: Path, stoma_px: int) -> int:
    """In another process, since a child's peak memory starts from its parent's. Returns how many stomata it has."""
    from agent.simulation.leaf import Leaf, Specimen
    from agent.vision.images import encode_jpeg

    leaf = Leaf(1, (3840, 2400), Specimen(stoma_px=stoma_px))
    path.write_bytes(encode_jpeg(leaf.photograph(0.5)))
    return len(leaf.sites)


def filled(folder: Path, pictures: list[Path], count: int) -> Path:
    folder.mkdir()
    for number, picture in enumerate(islice(cycle(pictures), count)):
        (folder / f"{number:04}{picture.suffix}").symlink_to(picture.resolve())
    return folder


def once(arguments: tuple) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and MiB."""
    began = time.perf_counter()
    with subprocess.Popen([STOMATA, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"stomata {arguments} failed")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(name: str, runs: int, *arguments: object) -> None:
    wall, cpu, peak = map(median, zip(*(once(arguments) for _ in range(runs)), strict=True))
    print(f"{name:48} {wall:6.2f} s  {cpu:6.2f} s of CPU  {peak:4.0f} MiB", flush=True)


if __name__ == "__main__":
    data, analyze = Path(sys.argv[1]), ("analyze", "--json")
    real = find_images([data / "val", data / "unseen"])
    compileall.compile_dir(Path(agent.__file__).parent, quiet=1)  # as pip leaves an installed copy,
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # and its libraries
    one = find_images([data / "val/arabidopsis-imprint"])[0]
    once((*analyze, one))
    report("--help", 9, "--help")
    report("one real frame, 1248×928", 9, *analyze, one)
    with tempfile.TemporaryDirectory() as scratch:
        report(f"1,000 real frames, {len(real)} different", 1, *analyze, filled(Path(scratch, "real"), real, 1000))
        for name, stoma_px in DRAWN.items():
            frame = Path(scratch, name)
            with ProcessPoolExecutor(1) as artist:
                case = f"3840×2400, {artist.submit(draw, frame, stoma_px).result()} stomata"
            report(f"one drawn frame, {case}", 5, *analyze, frame)
            report(f"50 drawn frames, {case}", 1, *analyze, filled(frame.with_suffix(""), [frame], 50))
