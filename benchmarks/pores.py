"""How truly pores are measured and followed on real, living leaves that the model was not trained on.

python benchmarks/pores.py DATA [MODEL] [CASE...]    # DATA holds val/ and unseen/; MODEL may be ""
"""

import csv
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import correlation, fmean, median

import cv2
import numpy as np

from agent.core.analysis import OPEN_STATES, State, Status, Stoma
from agent.core.pore import Pore
from agent.vision.analyser import Analyser
from agent.vision.following import FollowedLeaf
from agent.vision.images import read_image
from agent.vision.picture_files import find_images
from agent.vision.time_lapse import analyse_time_lapse
from tests.support.living import disturbed, squeezed

LIVING = "wheat-live/dino-lite.jpg", "wheat-live/stamped.jpg", "broadleaf-live/001.jpg", "broadleaf-live/002.jpg"
SQUEEZES = 1, 1, 1, 0.85, 0.7, 0.5, 0.3, 0.15, 0, 0, 0.15, 0.3, 0.5, 0.7, 0.85, 1
NARROWED = 0.85
MARGIN = 0.04  # of each side; more than a picture drifts


def half_depth(frame: np.ndarray, pore: Pore) -> Pore | None:
    """A reference that uses no network but for the place: the dark gap in the weakest colour, at half its depth."""
    zoom, side = 100 / pore.length_px, 200
    turn = cv2.getRotationMatrix2D((pore.x - 0.5, pore.y - 0.5), pore.angle_deg, zoom)
    turn[:, 2] += side / 2 - np.array([pore.x - 0.5, pore.y - 0.5])
    view = cv2.GaussianBlur(cv2.warpAffine(frame.min(2), turn, (side, side), flags=cv2.INTER_CUBIC), (0, 0), 1)
    across = view[:, 85:116].mean(1)
    middle = 94 + across[94:107].argmin()
    level = (across[middle] + fmean([across[60:middle].max(), across[middle:141].max()])) / 2
    regions = cv2.connectedComponents((view < level).astype(np.uint8), connectivity=4)[1]
    gap = (regions == regions[middle, 100]) & (view[middle, 100] < level)
    rows, columns = np.nonzero(gap)
    if not len(rows) or np.ptp(columns) > 150 or np.ptp(rows) > 75:  # it leaks through a faint guard cell
        return None
    x, y = cv2.invertAffineTransform(turn) @ [columns.mean(), rows.mean(), 1] + 0.5
    width = np.sort(gap.sum(0))[-20:].mean()
    return Pore(x, y, pore.angle_deg, (np.ptp(columns) + 1) / zoom, width / zoom, len(rows) / zoom**2)


def opening(analyser: Analyser, data: Path) -> None:
    folder = data / "unseen/wheat-opening"
    centres = list(csv.DictReader((folder / "clean-stomata.csv").read_text().splitlines()))
    painted = [
        float(row["painted_pore_px"]) for row in csv.DictReader((folder / "painted.csv").read_text().splitlines())
    ]
    frames = [partial(read_image, path) for path in find_images([folder])]
    leaf = FollowedLeaf(analyser)
    ways = {
        "time-lapse": analyse_time_lapse(analyser, frames),
        "daemon": [leaf.analyse(read()) for read in frames],
        "one by one": [analyser.analyse(read()) for read in frames],
    }
    for way, analyses in ways.items():
        found: list[list[Stoma]] = [[] for _ in analyses]
        for row in centres:
            stomata = analyses[int(row["frame"])].stomata
            found[int(row["frame"])] += _holding(stomata, float(row["x"]), float(row["y"]))[:1]
        area = [fmean([stoma.pore.area_px2 for stoma in each if stoma.pore] or [0]) for each in found]
        closed = sum(stoma.state is State.CLOSED for each in found[:2] for stoma in each)
        opened = sum(stoma.state in OPEN_STATES for each in found[12:] for stoma in each)
        print(
            f"wheat-opening, {way}: r {correlation(area, painted):.3f}; found {sum(map(len, found))} of 112; "
            f"closed {closed} of 8; open {opened} of 64; {sum(a.status is Status.OK for a in analyses)} frames ok"
        )


def sizes(analyser: Analyser, data: Path) -> None:
    for name in LIVING:
        frame = read_image(data / "unseen" / name)
        analysis = analyser.analyse(frame)
        pairs = [(s.pore, true) for s in analysis.stomata if s.pore and (true := half_depth(frame, s.pore))]
        errors = [
            [getattr(ours, size) / getattr(true, size) - 1 for ours, true in pairs]
            for size in ("width_px", "length_px")
        ]
        width, length = (f"{median(map(abs, each)):.1%} (bias {median(each):+.1%})" for each in errors)
        print(f"{name}: {len(pairs)} of {len(analysis.stomata)} pores; median error of width {width}, length {length}")


def squeezing(analyser: Analyser, data: Path) -> None:
    for name in LIVING:
        frame, rng = read_image(data / "unseen" / name), np.random.default_rng(0)
        pores = [half_depth(frame, s.pore) or s.pore for s in analyser.analyse(frame).stomata if s.pore]
        leaf = FollowedLeaf(analyser)
        analyses = [leaf.analyse(_later(squeezed(frame, pores, share), rng)) for share in SQUEEZES]
        first = {stoma.track for stoma in analyses[0].stomata if stoma.pore and _stays_in_view(stoma, frame)}
        kept = min(len(first & {stoma.track for stoma in each.stomata if stoma.pore}) for each in analyses) / len(first)
        said = [each.following.relative_opening for each in analyses]
        misses = [abs(ours - true) for ours, true in zip(said, SQUEEZES, strict=True) if ours is not None]
        shut = [
            np.nan if each.open_ratio is None else each.open_ratio
            for each, share in zip(analyses, SQUEEZES, strict=True)
            if not share
        ]
        print(
            f"{name}: {kept:.0%} read in the worst frame; {sum(each.status is Status.OK for each in analyses)} of "
            f"{len(analyses)} ok; relative opening off by {max(misses, default=np.nan):.3f} at most; "
            f"ratio when shut {max(shut):.2f}"
        )
        print("   ", " ".join("-" if each is None else f"{each:.2f}" for each in said))


def stillness(analyser: Analyser, data: Path) -> None:
    for name in LIVING:
        frame, rng = read_image(data / "unseen" / name), np.random.default_rng(1)
        pores = [half_depth(frame, s.pore) or s.pore for s in analyser.analyse(frame).stomata if s.pore]
        leaf = FollowedLeaf(analyser)
        said = [leaf.analyse(_later(frame, rng)).following.relative_opening for _ in range(16)]
        still = [each for each in said if each is not None] or [np.nan]
        after = leaf.analyse(_later(squeezed(frame, pores, NARROWED), rng)).following.relative_opening
        print(f"{name}: {min(still):.3f} to {max(still):.3f} in {len(still)} of 16; squeezed {after or np.nan:.3f}")


def turning(analyser: Analyser, data: Path) -> None:
    turns: list[Callable] = [partial(np.rot90, k=k) for k in range(4)] + [np.fliplr, np.flipud]
    for folder in [*sorted(data.glob("val/*/")), *(data / "unseen" / name for name in UNSEEN)]:
        given, moved, paths = 0, 0, find_images([folder])[:12]
        for frame in map(read_image, paths):
            first = analyser.analyse(frame)
            if first.open_ratio is not None:
                others = (analyser.analyse(np.ascontiguousarray(turn(frame))).open_ratio for turn in turns[1:])
                given += 1
                moved += any(ratio is not None and abs(ratio - first.open_ratio) > 0.1001 for ratio in others)
        print(f"{folder.name}: {given} of {len(paths)} have a ratio, and {moved} of those move by over 0.10")


def _later(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Without the margin, where drift smears the picture and shows cut stomata that were not squeezed."""
    rows, columns = (round(MARGIN * side) for side in frame.shape[:2])
    return np.ascontiguousarray(disturbed(frame, rng)[rows:-rows, columns:-columns])


def _stays_in_view(stoma: Stoma, frame: np.ndarray) -> bool:
    shares = np.reshape(stoma.box, (2, 2)) / frame.shape[1::-1]
    return bool(shares.min() > MARGIN and shares.max() < 1 - 3 * MARGIN)


def _holding(stomata: Sequence[Stoma], x: float, y: float) -> list[Stoma]:
    return [s for s in stomata if s.box[0] <= x <= s.box[2] and s.box[1] <= y <= s.box[3]]


UNSEEN = "barley-leaf", "wheat-leaf", "grass-papillae", "stained-peel", "wheat-live", "broadleaf-live"
CASES = {case.__name__: case for case in (opening, sizes, squeezing, stillness, turning)}

if __name__ == "__main__":
    model = Analyser(Path(sys.argv[2]) if any(sys.argv[2:3]) else None)
    for name in sys.argv[3:] or CASES:
        CASES[name](model, Path(sys.argv[1]))
