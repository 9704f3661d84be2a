"""Teaches the model from the stored labels, and takes that back. The page and `stomata teach` both come here."""

import time
from collections import defaultdict
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal

from agent.config import Config
from agent.core.clock import Clock, timestamp
from agent.core.errors import StomataError
from agent.storage import frames
from agent.storage.readonly import Record, open_read_only
from agent.storage.store import History
from agent.teaching.evidence import shares_right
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
            labelled = stored_frames(connection)
            each = max(2, SHIFT_FRAMES // len(self._config.cameras))
            recent = [
                frame
                for camera in self._config.cameras
                for frame in reversed(frames.recent_pictures(connection, camera.id, data_dir, each))
            ]
        if not labelled:
            raise StomataError("There are no labels yet. Label some stomata on the page, or import them with --labels")
        gone = {data_dir / frame.picture for frame in labelled if not (data_dir / frame.picture).exists()}
        stored = training_subset([frame for frame in labelled if data_dir / frame.picture not in gone])
        try:
            self._worker.ready()
            outcome = self._worker.slowly(DEADLINE).teach([frame.labelled(data_dir) for frame in stored])
            stored = [frame for frame in stored if data_dir / frame.picture not in outcome.unreadable]
            earlier = self.lessons.in_force()
            changed = outcome.lesson is not None and self.lessons.path_of(outcome.lesson) != earlier
            report: Record = {
                "at": timestamp(self._clock.now()),
                "frames": len(stored),
                "kept": changed,
                "summary": _left_out([*sorted(gone), *outcome.unreadable]) + _summary(changed, bool(earlier)),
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

    def renew(self) -> None:
        """Teaches again if an upgrade has changed the model that the lesson in force was learnt on."""
        if self._worker.ready().stale_lesson:
            self.teach()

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
        if outcome.reading.before is None:
            return {}
        verdicts = {camera.id: self._check(outcome, camera.id, stored) for camera in self._config.cameras}
        return {camera: passed for camera, passed in verdicts.items() if passed is not None}

    def _check(self, outcome: Outcome, camera: str, stored: list[StoredFrame]) -> bool | None:
        """Only frames that the model did not learn from can vouch for it, but any frame can speak against it."""
        since, recent, unseen = timestamp(self._clock.now() - EVIDENCE_LASTS), [], []
        with open_read_only(self._config.database) as connection:
            for frame in stored:
                reading = frames.by_id(connection, frame.id)
                if reading and frame.camera == camera and reading["taken_at"] >= since:
                    recent.append(labelled := frame.labelled(self._config.data_dir))
                    if outcome.unseen_only_by in (None, reading["model_hash"]):
                        unseen += outcome.held_out.get(labelled.path, [])
        # Unlike the held-out verdicts, this takes the whole path of a frame, on which a stoma may be missed or refused.
        agreement = self._worker.slowly(DEADLINE).agreement(outcome.lesson, recent, LABELS_TO_JUDGE) if recent else None
        if agreement is None:
            return None
        held_out = shares_right(unseen, LABELS_TO_JUDGE)
        if min(fmean(agreement), fmean(held_out or agreement)) < FAIL_BELOW:
            return False
        return True if held_out and min(*held_out, *agreement) >= PASS_FROM else None


def training_subset(stored: list[StoredFrame]) -> list[StoredFrame]:
    """Each source and kind of label gets an equal share, so that a large import cannot crowd out the grower's own."""
    kinds: dict[tuple, list[StoredFrame]] = defaultdict(list)
    for frame in stored:
        kinds[frame.camera, frame.exhaustive, any(count_states([frame]))].append(frame)
    chosen: set[str] = set()
    for served, kind in enumerate(sorted(kinds.values(), key=len)):
        chosen |= {frame.id for frame in frames.spread(kind, (MOST_FRAMES - len(chosen)) // (len(kinds) - served))}
    return [frame for frame in stored if frame.id in chosen]


def _left_out(pictures: list[Path]) -> str:
    if not pictures:
        return ""
    return f"Frames left out, as their pictures are missing or damaged: {len(pictures)}, such as {pictures[0].name}. "


def _summary(changed: bool, taught_before: bool) -> str:
    if changed:
        return "The new model is running. New readings are not compared with earlier ones."
    if taught_before:
        return "Nothing got better, so the earlier teaching stays until you undo it."
    return "Nothing got better, so the model is unchanged."
