"""Teaching inside the running daemon: between captures, and one job at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from agent.core.errors import StomataError
from agent.core.part import Dispatcher, Part
from agent.storage.readonly import Record
from agent.storage.store import History
from agent.teaching.labels import LabelledFrame
from agent.teaching.teacher import Teacher, Undoable


class TeachingJobs(Part):
    """Its public methods may be called from any thread but the loop."""

    def __init__(
        self,
        teacher: Teacher,
        loop: Dispatcher,
        history: History,
        between_captures: Callable[[Callable[[], Any]], "Future[Any]"],
        check_labels: Callable[[str, str, bool], None],
    ) -> None:
        """`check_labels` hears, on the loop, whether a camera and a model passed against the grower's labels."""
        self.labels, self.lessons = teacher.labels, teacher.lessons
        self._teacher, self._loop = teacher, loop
        self._between_captures, self._check_labels = between_captures, check_labels
        self._checked = history.saved("checked_lesson", int)
        self._lock = threading.Lock()
        self._job: Future[Any] | None = None

    @property
    def running(self) -> bool:
        return self._job is not None and not self._job.done()

    @property
    def problem(self) -> str | None:
        """Why the last job failed."""
        job = self._job
        return str(job.exception()) if job and job.done() and not job.cancelled() and job.exception() else None

    def begin(self) -> "Future[Record]":
        return self._begin(self._teacher.teach)

    def teach(self) -> Record:
        return self.begin().result()

    def undo(self, what: Undoable = "teaching") -> None:
        self._begin(lambda: self._teacher.undo(what)).result()

    def adopt(self, frame: LabelledFrame, picture: bytes) -> None:
        self._teacher.adopt(frame, picture)

    def start(self) -> None:
        self._loop.submit(self._pass_on_checks)  # `stomata teach` may have run while the daemon did not
        newest = self.lessons.newest()
        if newest and not newest.undone and self.lessons.in_force():  # before the first capture is asked for
            self._begin(self._teacher.renew)

    def tick(self) -> None:
        self.busy = self.running

    def _begin(self, job: Callable[[], Any]) -> "Future[Any]":
        with self._lock:
            if self.running:
                raise StomataError("Teaching is already under way")
            self._job = future = self._between_captures(job)
        future.add_done_callback(lambda _: self._loop.submit(self._pass_on_checks))
        return future

    def _pass_on_checks(self) -> None:
        """Once for each lesson, or every restart would renew the trust that it gave."""
        newest = self.lessons.newest()
        if newest and newest.seq != self._checked.load():
            if not newest.undone and "model_hash" in newest.report:
                for camera, passed in newest.report["checks"].items():
                    self._check_labels(camera, newest.report["model_hash"], passed)
            self._checked.save(newest.seq)
