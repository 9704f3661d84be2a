"""A detector that has the states as its classes, as in the papers and as growers train them."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from agent.core.analysis import State, state_named
from agent.core.errors import StomataError
from agent.vision.exports import Candidates, recognise
from agent.vision.finder import MOST_FINDS, SUPPRESSION_IOU, Detections
from agent.vision.sessions import Network

IGNORE = "ignore"


class Detector:
    min_score = 0.25  # as the trainers' own tools have it

    def __init__(self, path: Path, classes: Sequence[str] | None, provider: str, cache_dir: Path | None) -> None:
        """`classes` says what each of the model's classes is, where its own names do not."""
        network = Network(path, None, "cpu", None)
        try:
            self.export = recognise(network)
        except Exception as error:  # onnxruntime's errors share no base class
            raise StomataError(f"{path} cannot be used: {str(error).strip()}") from None
        self.states = self._states(path, classes or self.export.names)
        self._network = network if provider == "cpu" else Network(path, self.export.input, provider, cache_dir)
        self._path, self.hash = path, f"{network.hash}{[(n, str(state)) for n, state in self.states.items()]}"

    def candidates(self, frame: np.ndarray) -> Candidates:
        """All that the network puts forward, in the frame's pixels."""
        batch, zoom, corner = self.export.feed(frame)
        found = self.export.decode(self._network.run(batch)[0].astype(np.float32))
        if found.classes.max(initial=0) >= self._class_count:
            raise StomataError(f"{self._path} has more than the {self._class_count} classes that were named")
        return Candidates((found.boxes - np.tile(corner, 2)) / zoom, found.scores, found.classes)

    def detect(self, frame: np.ndarray, min_score: float, across_classes: bool = True) -> Detections:
        """Suppresses within each class and then across them (EX-NMS), so that no stoma is both open and closed."""
        found = self.candidates(frame)
        sized = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
        kept = np.flatnonzero((found.scores >= min_score) & np.isin(found.classes, list(self.states)))
        kept = kept[np.argsort(-found.scores[kept], kind="stable")[:MOST_FINDS]]
        for groups in (found.classes, 0 * found.classes)[: 1 + across_classes]:
            survivors = cv2.dnn.NMSBoxesBatched(
                sized[kept].tolist(), found.scores[kept].tolist(), groups[kept].tolist(), 0, SUPPRESSION_IOU
            )
            kept = kept[np.asarray(survivors, int)]
        seen = found.boxes.clip(0, np.tile(frame.shape[1::-1], 2))
        kept = kept[(seen[kept, 2:] - seen[kept, :2] >= 1).all(1)]  # not those in the padding
        return Detections(seen[kept], found.scores[kept], tuple(self.states[n] for n in found.classes[kept].tolist()))

    def _states(self, path: Path, names: Sequence[str] | None) -> dict[int, State | None]:
        """By class number, without the ignored ones. None stands for a stoma that the reader must grade."""
        count = self.export.class_count
        try:
            if not names:
                raise ValueError("the file does not name its classes")
            if count and len(names) != count:
                raise ValueError(f"it has {count} classes, not {len(names)}")
            states = {n: state_named(name) for n, name in enumerate(names) if name.strip().lower() != IGNORE}
            graded = {state is State.CLOSED for state in states.values() if state}
            if not states or len(graded) == 1:  # its ratio could never change
                raise ValueError("it needs both an open and a closed class, or a plain stoma class")
        except ValueError as error:
            raise StomataError(f"{path}: {error}. {self._how_to_map()}") from None
        self._class_count = len(names)
        return states

    def _how_to_map(self) -> str:
        """It guesses at no class: open and closed the wrong way round would go unnoticed."""
        names = self.export.names
        words = list(map(_word, names)) if names else ["?"] * (self.export.class_count or 2)
        order = f" ({', '.join(names)})" if names else ""
        return (
            f"Say what each class is, in the model's order{order}: `--classes {','.join(words)}`, or "
            f"`classes = {json.dumps(words)}` under [model]. For each ? put closed, open, sopen, mopen, lopen, "
            f"stoma (to have it graded) or {IGNORE}"
        )


def _word(name: str) -> str:
    try:
        return str(state_named(name) or "stoma")
    except ValueError:
        return "?"
