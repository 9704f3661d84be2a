"""Live frames for setting up. A capture always goes first, and the lamp goes off by itself."""

from concurrent.futures import TimeoutError as FutureTimeout
from math import inf

from agent.camera.cameras import Cameras
from agent.camera.capture import PreviewFrame
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.part import Part
from agent.storage.store import History

UNWATCHED_S = 4.0  # with no request for this long, the lamp goes off
SESSION_S = 300.0  # the lamp opens stomata, so a page left open must not keep it on
QUEUE_S = 45.0


class PreviewEnded(StomataError):
    pass


class Preview(Part):
    def __init__(self, clock: Clock, history: History, cameras: Cameras) -> None:
        self._clock, self._history, self._cameras = clock, history, cameras
        self._ends: dict[str, float] = {}
        self._rest_at = inf

    def frame(self, camera: str, begin: bool, ruler: bool) -> PreviewFrame:
        """From any thread but the loop. With `ruler`, it seeks a micrometer's ticks."""
        now = self._clock.monotonic()
        if now >= self._ends.get(camera, -inf):
            if not begin:
                raise PreviewEnded(f"The preview stopped after {SESSION_S / 60:.0f} minutes, to spare the leaf")
            self._ends[camera] = now + SESSION_S
            self._history.add_event("preview", camera=camera)
        job = self._cameras.between_captures(lambda: self._frame(camera, ruler), camera)
        try:
            return job.result(QUEUE_S)
        except FutureTimeout:
            job.cancel()
            raise StomataError("The camera is busy. Try again in a moment") from None

    def end(self) -> None:
        self._rest_at = inf
        self._cameras.between_captures(lambda: None)  # which puts every camera to rest

    def tick(self) -> None:
        if self._clock.monotonic() >= self._rest_at:
            self.end()

    def _frame(self, camera: str, ruler: bool) -> PreviewFrame:
        self._rest_at = inf
        try:
            return self._cameras.drivers[camera].preview(ruler)
        finally:
            self._rest_at = self._clock.monotonic() + UNWATCHED_S
