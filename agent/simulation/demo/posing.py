"""A worker whose drawn leaf opens as a simulated plant says, and not by the time of day."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from agent.camera.replay import SimulatedLeaf
from agent.camera.source import Source
from agent.config import Camera
from agent.worker.process import WorkerProcess
from agent.worker.server import WorkerServer


class PosingProcess(WorkerProcess):
    def __init__(self, open_fraction: Callable[[], float]) -> None:
        super().__init__(f"{__name__}:{PosingServer.__name__}")
        self._open_fraction = open_fraction

    def request(self, method: str, arguments: tuple, timeout: timedelta) -> Any:
        if method == "grab":
            super().request("pose", (self._open_fraction(),), timeout)
        return super().request(method, arguments, timeout)


class PosingServer(WorkerServer):
    def pose(self, open_fraction: float) -> None:
        self._open_fraction = open_fraction

    def source_for(self, camera: Camera) -> Source:
        return SimulatedLeaf(camera, lambda _: self._open_fraction) if camera.simulated else super().source_for(camera)
