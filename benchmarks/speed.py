"""Times the analysis of decoded frames, beside YOLOv8s's network alone, and compares their peak memory.

python benchmarks/speed.py DATA [yolov8s.onnx]              # DATA holds val/ and unseen/
yolo export model=yolov8s.yaml format=onnx imgsz=480,640    # Ultralytics; random weights time the same
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

ROUNDS = 20
DAY = 144  # frames, at the default pace
LIVING = "wheat-live", "broadleaf-live"
YOLO = "YOLOv8s, 640×480, network alone"


def yolo_jobs(model: str) -> list[Callable]:
    from agent.vision.sessions import onnxruntime, session_options

    session = onnxruntime.InferenceSession(model, session_options("cpu"))
    feed = {session.get_inputs()[0].name: np.random.default_rng(0).random((1, 3, 480, 640), np.float32)}
    return [partial(session.run, None, feed)] * 3


def our_jobs(frames: list[np.ndarray], scale_known: bool) -> list[Callable]:
    from agent.vision.analyser import Analyser

    analyser = Analyser(provider="cpu")
    return [partial(analyser.analyse, f, analyser.analyse(f).stoma_px if scale_known else None) for f in frames]


def followed_jobs(frame: np.ndarray) -> list[Callable]:
    """The next frames of a leaf that drifts in changing light. Their mean includes the searches that fall due."""
    from agent.vision.analyser import Analyser
    from agent.vision.following import FollowedLeaf
    from tests.support.living import disturbed

    leaf, rng = FollowedLeaf(Analyser(provider="cpu")), np.random.default_rng(0)
    return [partial(leaf.analyse, disturbed(frame, rng, drift=0.003, degrees=0.2)) for _ in range(DAY // ROUNDS)]


def milliseconds(job: Callable) -> float:
    began = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - began)


def peak_mib(yolo: str | None, frame: np.ndarray) -> float:
    """Run in a process of its own. Returns what loading and running adds to the libraries' own memory."""
    import agent.vision.analyser  # noqa: F401

    before = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20
    for job in (yolo_jobs(yolo) if yolo else our_jobs([frame], scale_known=True)) * 3:
        job()
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return peak - before


if __name__ == "__main__":
    from agent.simulation.leaf import Leaf, Specimen
    from agent.vision.images import read_image
    from agent.vision.picture_files import find_images

    frames = [read_image(path) for path in find_images([Path(sys.argv[1], "val/arabidopsis-imprint")])]
    yolo = sys.argv[2] if len(sys.argv) > 2 else None
    cases = {YOLO: yolo_jobs(yolo)} if yolo else {}
    living = [read_image(path) for path in find_images([Path(sys.argv[1], "unseen", name) for name in LIVING])]
    cases["followed: living wheat, 1104×828"] = followed_jobs(living[0])
    cases["followed: living broadleaf, 1600×1200"] = followed_jobs(living[2])
    cases["followed: imprint, 1248×928"] = followed_jobs(frames[0])
    cases["alone: four living leaves"] = our_jobs(living, scale_known=False)
    cases["alone: imprints, 1248×928"] = our_jobs(frames[:4], scale_known=False)
    for size, length in (((1248, 928), 64), ((3840, 2400), 200), ((3840, 2400), 50)):
        leaf = Leaf(1, size, Specimen(stoma_px=length))
        name = f"followed: drawn {size[0]}×{size[1]}, {len(leaf.sites)} stomata of {length} px"
        cases[name] = followed_jobs(leaf.photograph(0.5))
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):  # in turns, so that a busy moment slows all alike
        for name, jobs in cases.items():
            times[name] += map(milliseconds, jobs)
    for name, taken in times.items():
        lead = f"  {fmean(times[YOLO]) / fmean(taken):5.1f}×" if yolo else ""
        print(f"{name:55} {fmean(taken):7.1f} ms{lead}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for model in [None, yolo] if yolo else [None]:
            name = "YOLOv8s" if model else "ours"
            print(f"peak memory beyond the libraries, {name}: {pool.apply(peak_mib, (model, frames[0])):.0f} MiB")
