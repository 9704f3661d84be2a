"""All cameras, and the one thread that uses them and the worker: two streams at once can exhaust a USB bus."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from concurrent.futures import TimeoutError as FutureTimeout
from typing import TYPE_CHECKING, TypeVar
from uuid import uuid4

from agent.camera.capture import CameraDriver
from agent.config import Camera, Config
from agent.core.clock import Clock
from agent.core.errors import StomataError

if TYPE_CHECKING:
    from agent.worker.client import Worker

T = TypeVar("T")

QUEUE_S = 45.0


def result_of(job: "Future[T]") -> T:
    """For the page's threads, which cannot wait as long as teaching or a model's first build may take."""
    try:
        return job.result(QUEUE_S)
    except FutureTimeout:
        job.cancel()
        raise StomataError("The camera is busy. Try again in a moment") from None


class Cameras:
    def __init__(self, config: Config, worker: "Worker", clock: Clock) -> None:
        self.drivers = {camera.id: CameraDriver(camera, worker, clock, config.zone) for camera in config.cameras}
        self._worker, self._clock, self._zone = worker, clock, config.zone
        self._thread = ThreadPoolExecutor(1, "measuring")

    def between_captures(self, job: Callable[[], T], previewed: str | None = None) -> "Future[T]":
        """Runs a job on the measuring thread. Any preview ends first, but for the camera named."""

        def alone() -> T:
            self._rest(but=previewed)
            return job()

        return self._thread.submit(alone)

    def try_out(self, camera: Camera) -> None:
        """From the page's threads: takes one frame with a camera that is not yet in the config, and no lamp."""
        stranger = camera.model_copy(update={"id": uuid4().hex, "lamp": None, "reset_command": None})
        result_of(self.between_captures(CameraDriver(stranger, self._worker, self._clock, self._zone).capture))

    def lamps_off(self) -> None:
        for driver in self.drivers.values():
            if driver.lamp:
                driver.lamp.off()

    def close(self) -> None:
        self._worker.process.shut_down()
        self._thread.shutdown(cancel_futures=True)  # waits for the lamp to go off
        self._rest()
        self._worker.process.kill()

    def _rest(self, but: str | None = None) -> None:
        for camera, driver in self.drivers.items():
            if camera != but:
                driver.rest()
