"""Takes one camera's frames through the worker, with the lamp on for no longer than that takes."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from typing import TYPE_CHECKING

from agent.camera.lamp import lamp_for
from agent.camera.recovery import Recovery
from agent.config import Camera
from agent.core.analysis import Analysis
from agent.core.clock import Clock
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.worker.client import Worker

log = logging.getLogger(__name__)

CLOSE_TIMEOUT = timedelta(seconds=5)
_EPOCH = datetime.fromtimestamp(0, timezone.utc)
FROZEN = "The camera repeats its last frame"


class CameraFault(StomataError):
    pass


@dataclass(frozen=True)
class Shot:
    """What a source is told about one capture."""

    number: int = 0  # counts this camera's captures; a folder replays by it
    local_time: datetime = _EPOCH


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    digest: bytes | None  # equal only for identical frames; None when clipped to black or white, which hides noise
    jpeg: bytes
    frozen: bool = False  # a live sensor's noise never repeats


@dataclass(frozen=True)
class PreviewFrame:
    size: tuple[int, int]
    jpeg: bytes  # may be smaller than `size`
    focus: float
    analysis: Analysis
    ticks: list[tuple[float, float]]  # of a micrometer


class CameraDriver:
    """Use it on the measuring thread."""

    def __init__(self, camera: Camera, worker: "Worker", clock: Clock, zone: tzinfo) -> None:
        self.camera, self.lamp = camera, lamp_for(camera)
        self._worker, self._clock, self._zone = worker, clock, zone
        self._recovery = Recovery(camera, clock)
        self._captures = 0
        self._last_digest: bytes | None = None
        self._previewing: ExitStack | None = None

    def capture(self) -> Frame:
        """The worker keeps the frame, for `Worker.analyse`."""
        if self.lamp:
            self.lamp.on_s = 0.0
        if fault := self._recovery.resting_after:
            raise CameraFault(fault)
        try:
            frame = self._take()
        except StomataError as error:
            self._note(str(error))
            raise CameraFault(str(error)) from error
        frozen = self.camera.live and frame.digest is not None and frame.digest == self._last_digest
        self._last_digest = frame.digest
        self._note(FROZEN if frozen else None)
        return replace(frame, frozen=frozen)

    def preview(self, ruler: bool) -> PreviewFrame:
        """The stream and the lamp then stay on, until `rest`."""
        try:
            if self._previewing is None:
                self._worker.ready()
                self._previewing = ExitStack()
                self._previewing.enter_context(self._lit_and_streaming())
            self._worker.within(self.camera.timeout).grab(self.camera.id, self._shot(0))
            return self._worker.within(self._worker.settings.timeout).preview(self.camera.id, ruler)
        except BaseException:
            self.rest()
            self._worker.kill_if_lost()
            raise

    def rest(self) -> None:
        if previewing := self._previewing:
            self._previewing = None
            previewing.close()

    def _note(self, fault: str | None) -> None:
        if fault and self.camera.live:
            self._recovery.failed(fault)
        else:
            self._recovery.succeeded()

    def _shot(self, number: int) -> Shot:
        return Shot(number, self._clock.now().astimezone(self._zone))

    def _take(self) -> Frame:
        camera, shot = self.camera, self._shot(self._captures)
        self._captures += 1
        deadline = time.monotonic() + camera.timeout.total_seconds()
        with self._lit_and_streaming():
            server = self._worker.within(timedelta(seconds=max(0.1, deadline - time.monotonic())))
            if camera.focus_sweep:
                server.sweep(camera.id)
            else:
                server.grab(camera.id, shot)
        if camera.focus_sweep:
            self._merge(camera.focus_sweep)
        return self._worker.within(camera.timeout).frame()

    def _merge(self, positions: list[int]) -> None:
        """At the magnification of the resting focus, which is what the preview shows and `um_per_px` holds for."""
        distances = [abs(position - (self.camera.resting_focus or 0)) for position in positions]
        anchor = distances.index(min(distances))
        if strays := self._worker.within(self._worker.settings.timeout).merge(anchor):
            log.warning("%s: the leaf moved during the sweep; planes left out: %d", self.camera.id, strays)

    @contextmanager
    def _lit_and_streaming(self) -> Iterator[None]:
        worker, lamp = self._worker, self.lamp

        def close() -> None:
            with suppress(StomataError):
                worker.within(CLOSE_TIMEOUT).close(self.camera.id)

        with ExitStack() as undo:
            if lamp and lamp.powers_camera:
                undo.enter_context(lamp.lit())
            undo.callback(close)
            worker.within(self.camera.timeout).open(self.camera)
            if lamp and not lamp.powers_camera:
                undo.enter_context(lamp.lit())
            yield
