"""Density, stoma sizes and time constants against the truth of drawn leaves, and the speed of a long time-lapse.

python -m benchmarks.tables [CASE[=COUNT]...]    # density=LEAVES, kinetics=LEAVES, time-lapse=FRAMES
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from agent.simulation.leaf import Leaf, Specimen
from agent.tables import analyze, fit_kinetics
from benchmarks.whole_process import filled, report
from tests.support.living import disturbed

WIDTH, HEIGHT = 1248, 928
FIRST_UNTRIED = 101  # the straightening of widths was designed on the first few species
MARGIN = 64  # is drawn and cut off, so that stomata reach in from outside
ROWS, COLUMNS = np.ogrid[:HEIGHT, :WIDTH]
FIELDS = {
    "plain": np.ones((HEIGHT, WIDTH), bool),
    "eyepiece": np.hypot(COLUMNS - WIDTH / 2, ROWS - HEIGHT / 2) < 0.48 * HEIGHT,
    "black borders": (abs(COLUMNS - WIDTH / 2) < 0.35 * WIDTH) & (abs(ROWS - HEIGHT / 2) < 0.4 * HEIGHT),
}


def specimen(seed: int) -> Specimen:
    return Specimen(species=seed, grass=seed % 3 == 0, stoma_px=44 + 7 * (seed % 4))


def density(leaves: int = 24) -> None:
    errors: dict[str, list[float]] = {name: [] for name in FIELDS}
    sizes = []
    for seed in range(1, leaves + 1):
        leaf = Leaf(seed, (WIDTH + 2 * MARGIN, HEIGHT + 2 * MARGIN), specimen(seed))
        frame, truth = leaf.draw(np.random.default_rng(seed).uniform(0, 0.35, len(leaf.sites)).tolist())
        rgb = frame[MARGIN:-MARGIN, MARGIN:-MARGIN, ::-1]
        lights = (cv2.blur(field.astype(np.float32), (7, 7))[..., None] for field in FIELDS.values())
        results = list(analyze([(rgb * light).astype(np.uint8) for light in lights], um_per_px=1))
        for (name, field), result in zip(FIELDS.items(), results, strict=True):
            padded = np.pad(field, MARGIN)
            true = sum(padded[int(stoma.y), int(stoma.x)] for stoma in truth) / field.sum() * 1e6
            if measured := result.row()["density_per_mm2"]:
                errors[name].append(measured / true - 1)
        for row in (row for row in results[0].stoma_rows() if row["stoma_length_px"]):
            x, y = row["pore_x"] + MARGIN, row["pore_y"] + MARGIN
            near = min(truth, key=lambda stoma: np.hypot(stoma.x - x, stoma.y - y))
            sizes.append((row["stoma_length_px"] / near.length_px - 1, row["stoma_width_px"] / near.width_px - 1))
    for name, each in errors.items():
        print(f"density, {name}: {_spread(each)}; within 5% on {sum(abs(e) <= 0.05 for e in each)} of {leaves} leaves")
    for name, each in zip(("length", "width"), zip(*sizes, strict=True), strict=True):
        print(f"stoma {name}: {_spread(list(each))}; {len(each)} stomata")


def kinetics(leaves: int = 8) -> None:
    """Odd leaves open from shut and even ones close to shut, with drift and changing light. Four τ are seen."""
    for tau, every in (3, 1), (10, 2), (30, 5):
        errors, of_pores, lags, pores = [], [], [], 0
        for seed in range(FIRST_UNTRIED, FIRST_UNTRIED + leaves):
            leaf, rng, lag = Leaf(seed, (800, 608), specimen(seed)), np.random.default_rng(seed), 4.4 * every
            left = np.exp(-(np.arange(0, lag + 4 * tau, every) - lag).clip(0) / tau)
            widest = rng.uniform(0.2, 0.35, len(leaf.sites))
            shares = 1 - left if seed % 2 else left
            frames = [disturbed(leaf.draw((share * widest).tolist())[0], rng)[..., ::-1] for share in shares]
            rows = [
                row for fit in fit_kinetics(analyze(frames, time_lapse=True, every=f"{every}m")) for row in fit.rows()
            ]
            pores += sum(row["track"] is not None for row in rows)
            for row in rows:
                if not row["declined"]:
                    (of_pores if row["track"] else errors).append(row["time_constant_s"] / 60 / tau - 1)
                    lags += [] if row["track"] else [abs(row["lag_s"] / 60 - lag)]
                elif not row["track"]:
                    print(f"  leaf {seed} was declined: {row['declined']}")
        print(f"τ {tau} min, a frame every {every}: {len(errors)} fits on {leaves} leaves, {_spread(errors)}")
        print(f"  within 15% on {sum(abs(error) <= 0.15 for error in errors)} leaves")
        print(f"  lag off by {max(lags, default=np.nan):.1f} min at most")
        print(f"  {len(of_pores)} of {pores} pores, {_spread(of_pores)}")


def time_lapse(frames: int = 1000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(1) as artist:  # a child's peak memory starts from its parent's
            pictures = artist.submit(_opening, Path(scratch), min(frames, 20)).result()
        for count in frames // 10, frames:
            ramp = [pictures[number * len(pictures) // count] for number in range(count)]
            words = "analyze", "--time-lapse", "--csv", "--every", "1m", filled(Path(scratch, str(count)), ramp, count)
            report(f"time-lapse of {count} frames, {WIDTH}×{HEIGHT}", 1, *words)


def _opening(folder: Path, count: int) -> list[Path]:
    leaf, rng = Leaf(1, (WIDTH, HEIGHT)), np.random.default_rng(0)
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for path, openness in zip(paths, np.linspace(0, 0.3, count), strict=True):
        cv2.imwrite(str(path), disturbed(leaf.draw([openness] * len(leaf.sites))[0], rng))
    return paths


def _spread(errors: list[float]) -> str:
    misses = np.abs(errors)
    return (
        f"bias {np.mean(errors):+.1%}, median error {np.median(misses):.1%}, worst {misses.max():.1%}"
        if errors
        else "none"
    )


if __name__ == "__main__":
    cases = {"time-lapse": time_lapse, "density": density, "kinetics": kinetics}
    for name, *count in (word.split("=") for word in sys.argv[1:] or cases):
        cases[name](*map(int, count))
