"""Live frames for setting up. A capture always goes first, and the lamp goes off by itself."""

import threading
from math import inf

from agent.camera.cameras import Cameras, result_of
from agent.camera.capture import PreviewFrame
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.part import Part
from agent.storage.store import History

UNWATCHED_S = 4.0  # with no request for this long, the lamp goes off
SESSION_S = 300.0  # the lamp opens stomata, so a page left open must not keep it on


class PreviewEnded(StomataError):
    pass


class Preview(Part):
    """One camera at a time, since to take turns would switch both lamps at every frame."""

    def __init__(self, clock: Clock, history: History, cameras: Cameras) -> None:
        self._clock, self._history, self._cameras = clock, history, cameras
        self._lock = threading.RLock()
        self._ends: dict[str, float] = {}
        self._watched: str | None = None
        self._rest_at = inf

    def frame(self, camera: str, begin: bool, ruler: bool) -> PreviewFrame:
        """From any thread but the loop. With `ruler`, it seeks a micrometer's ticks."""
        with self._lock:
            self._admit(camera, begin)
            self._watched, self._rest_at = camera, inf
            job = self._cameras.between_captures(lambda: self._cameras.drivers[camera].preview(ruler), camera)
        try:
            return result_of(job)
        finally:
            self._rest_at = self._clock.monotonic() + UNWATCHED_S

    def end(self, camera: str | None) -> None:
        """Unless another camera is being previewed."""
        with self._lock:
            if self._watched in (None, camera):
                self._watched, self._rest_at = None, inf
                self._cameras.between_captures(lambda: None)  # which puts every camera to rest

    def tick(self) -> None:
        if self._clock.monotonic() >= self._rest_at:
            self.end(self._watched)

    def _admit(self, camera: str, begin: bool) -> None:
        now = self._clock.monotonic()
        if self._watched not in (None, camera):
            raise StomataError(f"Somebody is previewing {self._watched}. Try again when they have stopped")
        if begin:
            self._history.add_event("preview", camera=camera)
            self._ends[camera] = now + SESSION_S
        elif now >= self._ends.get(camera, -inf):
            raise PreviewEnded(f"The preview stopped after {SESSION_S / 60:.0f} minutes, to spare the leaf")
