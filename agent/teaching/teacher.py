"""Teaches the model from the stored labels, and takes that back. The page and `stomata teach` both come here."""

import time
from collections import defaultdict
from dataclasses import asdict
from datetime import timedelta
from statistics import fmean
from typing import TYPE_CHECKING, Literal

from agent.config import Config
from agent.core.clock import Clock, timestamp
from agent.core.errors import StomataError
from agent.storage import frames
from agent.storage.readonly import Record, open_read_only
from agent.storage.store import History
from agent.teaching.label_store import Labels, StoredFrame, count_states, stored_frames
from agent.teaching.labels import LabelledFrame
from agent.teaching.lessons import Lessons
from agent.teaching.outcome import Outcome

if TYPE_CHECKING:
    from agent.worker.client import Worker

Undoable = Literal["teaching", "imports"]

DEADLINE = timedelta(minutes=10)
MOST_FRAMES = 40  # each takes about 2 MB and a third of a second
SHIFT_FRAMES = 8
LABELS_TO_JUDGE = 10  # of each state, from the camera that is judged
EVIDENCE_LASTS = timedelta(days=14)  # older frames say little about the camera as it is now
PASS_FROM, FAIL_BELOW = 0.8, 0.6  # accuracy; the gap is wide because the hardest crops are labelled first


class Teacher:
    """`teach` and `undo` use the worker, so they belong on the measuring thread."""

    def __init__(self, config: Config, clock: Clock, history: History, worker: "Worker") -> None:
        self._config, self._clock, self._history, self._worker = config, clock, history, worker
        self.labels = Labels(history, config.data_dir)
        self.lessons = Lessons(history, config.data_dir)

    def adopt(self, frame: LabelledFrame, picture: bytes) -> None:
        self.labels.adopt(frame, picture)

    def teach(self) -> Record:
        began, data_dir = time.monotonic(), self._config.data_dir
        with open_read_only(self._config.database) as connection:
            stored = training_subset(stored_frames(connection))
            each = max(2, SHIFT_FRAMES // len(self._config.cameras))
            recent = [
                frame
                for camera in self._config.cameras
                for frame in reversed(frames.recent_pictures(connection, camera.id, data_dir, each))
            ]
        if not stored:
            raise StomataError("There are no labels yet. Label some stomata on the page, or import them with --labels")
        try:
            self._worker.ready()
            outcome = self._worker.slowly(DEADLINE).teach([frame.labelled(data_dir) for frame in stored])
            earlier = self.lessons.in_force()
            changed = outcome.lesson is not None and self.lessons.path_of(outcome.lesson) != earlier
            report: Record = {
                "at": timestamp(self._clock.now()),
                "frames": len(stored),
                "kept": changed,
                "summary": _summary(changed, bool(earlier)),
                "finding": asdict(outcome.finding),
                "reading": asdict(outcome.reading),
                "state_labels": list(outcome.state_labels),
                "shifts": self._shifts(outcome.lesson, recent) if outcome.lesson and changed else [],
                "model_hash": outcome.model_hash,
                "checks": self._checks(outcome, stored),
                "seconds": round(time.monotonic() - began, 1),
            }
            with self._history.transaction():
                self.lessons.add(outcome.lesson if changed else None, report)
                if changed:
                    self._history.add_event("taught", f"Labelled frames: {len(stored)}")
        finally:
            self._worker.unload()  # a new worker loads the lesson, and gives back the memory that teaching took
        self._worker.ready()
        return report

    def undo(self, what: Undoable = "teaching") -> None:
        if what == "imports":
            self.labels.drop_imported()
            return
        with self._history.transaction():
            self.lessons.undo()
            self._history.add_event("teaching_undone")
        self._worker.unload()
        self._worker.ready()

    def _shifts(self, lesson: bytes, recent: list[Record]) -> list[Record]:
        pictures = [self._config.data_dir / frame["picture"] for frame in recent]
        ratios = self._worker.slowly(DEADLINE).ratio_shifts(lesson, pictures)
        return [
            {key: frame[key] for key in ("id", "camera", "taken_at")} | {"before": before, "after": after}
            for frame, (before, after) in zip(recent, ratios, strict=True)
        ]

    def _checks(self, outcome: Outcome, stored: list[StoredFrame]) -> dict[str, bool]:
        """The cameras that the labels vouch for, or against. Imported labels speak for none."""
        if outcome.reading.before is None or outcome.reading.after is None:
            return {}
        held_out, checks = max(outcome.reading.before, outcome.reading.after), {}
        for camera in self._config.cameras:
            own = [frame for frame in stored if frame.camera == camera.id and self._is_recent(frame)]
            if min(count_states(own)) < LABELS_TO_JUDGE:
                continue
            # The held-out figure pools all cameras, and a good one must not carry a bad one.
            labelled = [frame.labelled(self._config.data_dir) for frame in own]
            agreement = self._worker.slowly(DEADLINE).agreement(outcome.lesson, labelled, LABELS_TO_JUDGE)
            if agreement is None:
                continue
            if min(held_out, *agreement) >= PASS_FROM:
                checks[camera.id] = True
            elif fmean(agreement) < FAIL_BELOW or (
                held_out < FAIL_BELOW and all(frame.camera == camera.id for frame in stored)
            ):
                checks[camera.id] = False
        return checks

    def _is_recent(self, frame: StoredFrame) -> bool:
        with open_read_only(self._config.database) as connection:
            reading = frames.by_id(connection, frame.id)
        return reading is not None and reading["taken_at"] >= timestamp(self._clock.now() - EVIDENCE_LASTS)


def training_subset(stored: list[StoredFrame]) -> list[StoredFrame]:
    """Each source and kind of label gets an equal share, so that a large import cannot crowd out the grower's own."""
    kinds: dict[tuple, list[StoredFrame]] = defaultdict(list)
    for frame in stored:
        kinds[frame.camera, frame.exhaustive, any(count_states([frame]))].append(frame)
    chosen: set[str] = set()
    for served, kind in enumerate(sorted(kinds.values(), key=len)):
        chosen |= {frame.id for frame in frames.spread(kind, (MOST_FRAMES - len(chosen)) // (len(kinds) - served))}
    return [frame for frame in stored if frame.id in chosen]


def _summary(changed: bool, taught_before: bool) -> str:
    if changed:
        return "The new model is in force, and a new series begins."
    if taught_before:
        return "Nothing got better, so the earlier teaching stays until you undo it."
    return "Nothing got better, so the model is unchanged."
