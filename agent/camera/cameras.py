"""All cameras, and the one thread that uses them and the worker: two streams at once can exhaust a USB bus."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from agent.camera.capture import CameraDriver
from agent.config import Config
from agent.core.clock import Clock

if TYPE_CHECKING:
    from agent.worker.client import Worker

T = TypeVar("T")


class Cameras:
    def __init__(self, config: Config, worker: "Worker", clock: Clock) -> None:
        self.drivers = {camera.id: CameraDriver(camera, worker, clock, config.zone) for camera in config.cameras}
        self._worker = worker
        self._thread = ThreadPoolExecutor(1, "measuring")

    def between_captures(self, job: Callable[[], T], previewed: str | None = None) -> "Future[T]":
        """Runs a job on the measuring thread. Any preview ends first, but for the camera named."""

        def alone() -> T:
            self._rest(but=previewed)
            return job()

        return self._thread.submit(alone)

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
