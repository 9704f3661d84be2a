"""Takes one camera's measurement, step by step, through the worker. Runs on the measuring thread."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from agent.capture.lamp import lamp_for
from agent.capture.recovery import Recovery
from agent.capture.shot import Shot
from agent.clock import Clock
from agent.config import Camera
from agent.errors import StomataError
from agent.findings import Analysis, Status
from agent.worker.lab import Lab
from agent.worker.results import Frame, Glimpse, LoadedModel

log = logging.getLogger(__name__)

CLOSE_TIMEOUT = timedelta(seconds=5)


@dataclass(frozen=True)
class Followed:
    """How a frame's stomata relate to those of the frame before."""

    tracks: tuple[int | None, ...] = ()
    same_leaf: bool | None = None
    drift_px: float | None = None
    pairs: int = 0  # stomata read in both
    change: float | None = None  # of the open ratio among those


@dataclass(frozen=True)
class Measurement:
    camera: Camera
    leaf_id: str
    taken_at: datetime
    taken_monotonic: float
    analysis: Analysis
    model: LoadedModel | None = None
    frame: Frame | None = None
    annotated_jpeg: bytes | None = None
    lamp_on_s: float | None = None
    fault: str | None = None
    followed: Followed = Followed()


class Station:
    def __init__(self, camera: Camera, lab: Lab, clock: Clock) -> None:
        self.camera = camera
        self.lamp = lamp_for(camera)
        self._lab = lab
        self._clock = clock
        self._recovery = Recovery(camera, clock)
        self._last_digest = b""
        self._previewing: ExitStack | None = None

    def measure(self, shot: Shot, leaf_id: str) -> Measurement:
        try:
            return self._measure(shot, leaf_id)
        finally:
            if not self._lab.worker.usable:
                self._lab.worker.kill()

    def glimpse(self, shot: Shot, ruler: bool) -> Glimpse:
        """A frame for the preview. The stream and the lamp then stay on, until `rest`."""
        worker = self._lab.worker
        try:
            if self._previewing is None:
                self._lab.ready()
                self._previewing = ExitStack()
                self._previewing.enter_context(self._lit_and_streaming())
            worker.call("grab", self.camera.id, shot, timeout=self.camera.timeout)
            return worker.call("glimpse", self.camera.id, ruler, timeout=self._lab.settings.timeout)
        except BaseException:
            self.rest()
            if not worker.usable:
                worker.kill()
            raise

    def rest(self) -> None:
        if previewing := self._previewing:
            self._previewing = None
            previewing.close()

    def _measure(self, shot: Shot, leaf_id: str) -> Measurement:
        try:
            model = self._lab.ready()
        except StomataError as error:
            return self._stamped(leaf_id, Status.MODEL_FAULT, str(error))
        if fault := self._recovery.resting_after:
            return replace(self._stamped(leaf_id, Status.CAMERA_FAULT, fault), model=model)

        frame, fault = None, None
        try:
            frame = self._capture(shot)
        except StomataError as error:
            fault = str(error)
        taken = replace(
            self._stamped(leaf_id, Status.CAMERA_FAULT, fault),
            model=model,
            frame=frame,
            lamp_on_s=round(self.lamp.on_s, 2) if self.lamp else None,
        )
        measurement = self._examine(taken, frame) if frame else taken
        if self.camera.live and measurement.analysis.status in (Status.CAMERA_FAULT, Status.FROZEN):
            self._recovery.failed(measurement.fault or "")
        else:
            self._recovery.succeeded()
        return measurement

    def _examine(self, taken: Measurement, frame: Frame) -> Measurement:
        repeated, self._last_digest = frame.digest == self._last_digest, frame.digest
        try:
            examined = self._lab.examine(self.camera.id, taken.leaf_id)
        except StomataError as error:
            return replace(taken, analysis=Analysis(Status.MODEL_FAULT), fault=str(error))
        # A live sensor's noise never repeats, unless the picture is clipped to black or white.
        if repeated and self.camera.live and examined.analysis.status not in (Status.DARK, Status.OVEREXPOSED):
            frozen = replace(examined.analysis, status=Status.FROZEN)
            return replace(taken, analysis=frozen, fault="The camera repeats its last frame")
        return replace(taken, analysis=examined.analysis, annotated_jpeg=examined.annotated_jpeg)

    def _capture(self, shot: Shot) -> Frame:
        worker, camera = self._lab.worker, self.camera
        deadline = time.monotonic() + camera.timeout.total_seconds()
        with self._lit_and_streaming():
            left = timedelta(seconds=max(0.1, deadline - time.monotonic()))
            if camera.focus_sweep:
                worker.call("sweep", camera.id, timeout=left)
            else:
                worker.call("grab", camera.id, shot, timeout=left)
        if camera.focus_sweep:
            self._merge(camera.focus_sweep)
        return worker.call("frame", timeout=camera.timeout)

    def _merge(self, positions: list[int]) -> None:
        """At the magnification of the resting focus, which is what the preview shows and `um_per_px` holds for."""
        distances = [abs(position - (self.camera.resting_focus or 0)) for position in positions]
        anchor = distances.index(min(distances))
        if strays := self._lab.worker.call("merge", anchor, timeout=self._lab.settings.timeout):
            log.warning("%s: the leaf moved during the sweep; planes left out: %d", self.camera.id, strays)

    @contextmanager
    def _lit_and_streaming(self) -> Iterator[None]:
        worker, lamp = self._lab.worker, self.lamp

        def close() -> None:
            with suppress(StomataError):
                worker.call("close", self.camera.id, timeout=CLOSE_TIMEOUT)

        with ExitStack() as undo:
            if lamp:
                lamp.on_s = 0.0
            if lamp and lamp.powers_camera:
                undo.enter_context(lamp.lit())
            undo.callback(close)
            worker.call("open", self.camera, timeout=self.camera.timeout)
            if lamp and not lamp.powers_camera:
                undo.enter_context(lamp.lit())
            yield

    def _stamped(self, leaf_id: str, status: Status, fault: str | None) -> Measurement:
        now, monotonic = self._clock.now(), self._clock.monotonic()
        return Measurement(self.camera, leaf_id, now, monotonic, Analysis(status), fault=fault)
