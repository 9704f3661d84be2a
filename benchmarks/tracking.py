"""How many identities survive when real frames are shifted, turned and relit, and how often another leaf is noticed.

python benchmarks/tracking.py FOLDER...
"""

import sys
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from agent.vision.analyser import Analyser
from agent.vision.images import read_image
from agent.vision.picture_files import find_images
from agent.vision.tracking import Tracker

STEPS = 3
rng = np.random.default_rng(0)


def centres(stomata: tuple) -> np.ndarray:
    return np.array([stoma.box for stoma in stomata]).reshape(-1, 2, 2).mean(1)


def moved(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Up to 8% of the frame in each direction and 3°, at half to 1.2 times the light."""
    size = frame.shape[1::-1]
    move = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.uniform(-3, 3), 1)
    move[:, 2] += rng.uniform(-0.08, 0.08, 2) * size
    relit = cv2.warpAffine(frame, move, size, flags=cv2.INTER_CUBIC, borderValue=cv2.mean(frame)) * rng.uniform(
        0.5, 1.2
    )
    return np.clip(relit + rng.normal(0, 2, frame.shape), 0, 255).astype(np.uint8), move


if __name__ == "__main__":
    analyser = Analyser()
    for folder in map(Path, sys.argv[1:]):
        kept, alarms, leaves = [], [], []
        for frame in map(read_image, find_images([folder])[:12]):
            size, first, tracker = frame.shape[1::-1], analyser.analyse(frame), Tracker()
            ids = tracker.follow(size, first.stomata).ids
            leaves.append((size, first.stomata))
            for _ in range(STEPS if first.stoma_px else 0):
                picture, move = moved(frame)
                stomata = analyser.analyse(picture, first.stoma_px).stomata
                tracks = tracker.follow(size, stomata)
                alarms.append(tracks.same_leaf is False)
                expected = centres(first.stomata) @ move[:, :2].T + move[:, 2]
                for centre, track in zip(centres(stomata), tracks.ids, strict=True):
                    distance = np.hypot(*(expected - centre).T)
                    if distance.min() < first.stoma_px / 2:
                        kept.append(track is not None and track == ids[distance.argmin()])
        noticed = []
        for one, other in permutations(leaves, 2):
            tracker = Tracker()
            tracker.follow(*one)
            noticed.append(tracker.follow(*other).same_leaf)
        print(
            f"{folder.name}: {np.mean(kept):.1%} of {len(kept)} identities kept; "
            f"{sum(alarms)} false alarms in {len(alarms)}; "
            f"another frame taken for the same leaf {noticed.count(True)} times in {len(noticed)}"
        )
