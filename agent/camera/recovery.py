"""Spares a failing camera: retries back off, and its reset command runs now and then."""

import logging
from math import inf

from agent.camera.programs import run_program
from agent.config import Camera
from agent.core.clock import Clock
from agent.core.errors import StomataError

log = logging.getLogger(__name__)

FAILURES_BEFORE_RESET = 3
RESET_EVERY_S = 900.0
MAX_REST_S = 60.0


class Recovery:
    def __init__(self, camera: Camera, clock: Clock) -> None:
        self._camera = camera
        self._clock = clock
        self._failures = 0
        self._retry_at = self._reset_at = -inf
        self._fault = ""

    @property
    def resting_after(self) -> str | None:
        """The last fault, for as long as the camera should be left alone."""
        return self._fault if self._clock.monotonic() < self._retry_at else None

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, fault: str) -> None:
        now = self._clock.monotonic()
        self._failures += 1
        self._fault = fault
        self._retry_at = now + min(2 ** min(self._failures, 10) - 2, MAX_REST_S)
        if self._camera.reset_command and self._failures >= FAILURES_BEFORE_RESET and now >= self._reset_at:
            self._reset_at = now + RESET_EVERY_S
            log.warning("Resetting camera %s after %d failures", self._camera.id, self._failures)
            try:
                run_program(self._camera.reset_command, self._camera.source)
            except StomataError as error:
                log.error("The reset failed: %s", error)
