"""The lamp belongs to the daemon, not the worker, so that it goes off even when the worker hangs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from agent.camera.programs import run_program
from agent.config import Camera
from agent.core.errors import StomataError

Switch = Callable[[bool], None]


class Lamp:
    def __init__(self, switch: Switch, powers_camera: bool = False) -> None:
        self._switch = switch
        self.powers_camera = powers_camera  # then it must be on before the camera is opened
        self.on_s = 0.0  # during the latest capture
        self.stuck: str | None = None  # why it may still be on

    @contextmanager
    def lit(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            try:
                self._switch(True)
            except StomataError as error:
                raise StomataError(f"The lamp did not switch on: {error}") from error
            yield
        finally:
            self.off()
            self.on_s = time.monotonic() - began

    def off(self) -> None:
        for _ in range(2):
            try:
                self._switch(False)
            except StomataError as error:
                self.stuck = f"The lamp may still be on: {error}"
            else:
                self.stuck = None
                return


def lamp_for(camera: Camera) -> Lamp | None:
    if (lamp := camera.lamp) is None:
        return None
    if lamp.type == "gpio":
        return Lamp(_GpioLine(str(lamp.chip), lamp.line or 0, lamp.active_low))
    if lamp.type == "usb":
        hubs = lamp.hub if isinstance(lamp.hub, list) else [str(lamp.hub)]
        return Lamp(partial(_power_usb, hubs, lamp.port, camera.source), powers_camera=True)
    return Lamp(lambda on: run_program((lamp.on if on else lamp.off) or [], camera.source))


def _power_usb(hubs: list[str], port: int | None, device: str, on: bool) -> None:
    ports = ["--ports", str(port)] if port else []
    for hub in hubs:
        run_program(["uhubctl", "--location", hub, *ports, "--action", "on" if on else "off"], device)


class _GpioLine:
    """Keeps the line once it has it: a released line may float."""

    def __init__(self, chip: str, line: int, active_low: bool) -> None:
        self._chip, self._line, self._active_low = chip, line, active_low
        self._request: Any = None

    def __call__(self, on: bool) -> None:
        import gpiod
        from gpiod.line import Direction, Value

        try:
            if self._request is None:
                settings = gpiod.LineSettings(direction=Direction.OUTPUT, active_low=self._active_low)
                self._request = gpiod.request_lines(self._chip, consumer="stomata", config={self._line: settings})
            self._request.set_value(self._line, Value.ACTIVE if on else Value.INACTIVE)
        except (OSError, ValueError) as error:
            raise StomataError(f"line {self._line} of {self._chip}: {error}") from error
