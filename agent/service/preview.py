"""Live frames for setting up. A capture always goes first, and the lamp goes off by itself."""

from concurrent.futures import TimeoutError as FutureTimeout
from math import inf

from agent.capture.shot import Shot
from agent.clock import Clock
from agent.errors import StomataError
from agent.history.store import History
from agent.service.loop import Part
from agent.service.measuring import Measuring
from agent.worker.results import Glimpse

UNWATCHED_S = 4.0  # with no request for this long, the lamp goes off
SESSION_S = 300.0  # the lamp opens stomata, so a page left open must not keep it on
QUEUE_S = 45.0


class PreviewEnded(StomataError):
    pass


class Preview(Part):
    def __init__(self, clock: Clock, history: History, measuring: Measuring) -> None:
        self._clock, self._history, self._measuring = clock, history, measuring
        self._ends: dict[str, float] = {}
        self._rest_at = inf

    def look(self, camera: str, begin: bool, ruler: bool) -> Glimpse:
        """From any thread but the loop. With `ruler`, it seeks a micrometer's ticks."""
        now = self._clock.monotonic()
        if now >= self._ends.get(camera, -inf):
            if not begin:
                raise PreviewEnded(f"The preview stopped after {SESSION_S / 60:.0f} minutes, to spare the leaf")
            self._ends[camera] = now + SESSION_S
            self._history.add_event("preview", camera=camera)
        job = self._measuring.between_captures(lambda: self._look(camera, ruler), camera)
        try:
            return job.result(QUEUE_S)
        except FutureTimeout:
            job.cancel()
            raise StomataError("The camera is busy. Try again in a moment") from None

    def end(self) -> None:
        self._rest_at = inf
        self._measuring.between_captures(lambda: None)  # which puts every camera to rest

    def tick(self) -> None:
        if self._clock.monotonic() >= self._rest_at:
            self.end()

    def _look(self, camera: str, ruler: bool) -> Glimpse:
        self._rest_at = inf
        try:
            return self._measuring.stations[camera].glimpse(Shot(), ruler)
        finally:
            self._rest_at = self._clock.monotonic() + UNWATCHED_S
