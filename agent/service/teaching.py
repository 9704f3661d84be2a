"""Teaching inside the running daemon: between captures, and one job at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from agent.errors import StomataError
from agent.history.reader import Record
from agent.history.store import History
from agent.labelled import LabelledFrame
from agent.service.advising import Advising
from agent.service.loop import Loop, Part
from agent.service.measuring import Measuring
from agent.service.teacher import Teacher, Undoable


class Teaching(Part):
    """Its public methods may be called from any thread but the loop."""

    def __init__(
        self, teacher: Teacher, loop: Loop, history: History, measuring: Measuring, advising: Advising
    ) -> None:
        self.labels, self.lessons = teacher.labels, teacher.lessons
        self._teacher, self._loop, self._history = teacher, loop, history
        self._measuring, self._advising = measuring, advising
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
        self._loop.attempt(self._pass_on_checks)  # `stomata teach` may have run while the daemon did not

    def tick(self) -> None:
        self.busy = self.running

    def _begin(self, job: Callable[[], Any]) -> "Future[Any]":
        with self._lock:
            if self.running:
                raise StomataError("Teaching is already under way")
            self._job = future = self._measuring.between_captures(job)
        future.add_done_callback(lambda _: self._loop.submit(self._pass_on_checks))
        return future

    def _pass_on_checks(self) -> None:
        if checks := self._history.recall("label_checks"):
            for camera, model_hash, passed in checks:
                if camera in self._measuring.stations:
                    self._advising.check_labels(camera, model_hash, passed)
            self._history.remember("label_checks", [])
