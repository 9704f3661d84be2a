"""Lists the cameras that are plugged in, and tries those in the config."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from agent.camera.capture import CameraDriver, CameraFault
from agent.camera.devices import resolve_camera, usb_cameras
from agent.camera.modes import focus_range, modes
from agent.config import Camera, Config
from agent.core.analysis import Status
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.reading import Reading
from agent.doctor.check import Check, fail, ok, warn
from agent.doctor.providers import engine_cache
from agent.storage import frames
from agent.storage.data_dir import sole_use_of
from agent.storage.readonly import lesson_in_force, open_read_only
from agent.worker.client import Worker
from agent.worker.process import WorkerProcess

_REMEDIES = {
    Status.DARK: "Switch the microscope's light on, or raise `exposure`",
    Status.OVEREXPOSED: "Dim the light, shade the leaf, or lower `exposure`",
    Status.BLURRED: "Focus, and wipe the lens",
    Status.UNRESOLVED: "Focus until the pores show, or raise the magnification (docs/hardware.md)",
    Status.FROZEN: "Unplug the camera and plug it in again",
    Status.NO_LEAF: "Focus on the underside of a leaf (docs/hardware.md)",
    Status.TOO_SMALL: "Raise the magnification or the frame size (docs/hardware.md)",
    Status.TOO_FEW: "Move to a flat patch between the veins, or lower the magnification",
    Status.CAMERA_FAULT: "Check the cable, and that the camera's settings name a path, size and focus that are listed",
    Status.MODEL_FAULT: "See the provider checks",
}


def attached(root: Path = Path("/")) -> Iterator[Check]:
    for camera in usb_cameras(root):
        vendor, product, _ = camera.identity
        yield ok("usb", f"{camera.stable_path or camera.node} ({vendor}:{product}){_offers(camera.node)}")


def configured(config: Config) -> Iterator[Check]:
    """A running daemon has the cameras and the lamps, so its latest readings speak for them."""
    with ExitStack() as held:
        try:
            if os.path.exists(config.data_dir):  # noqa: PTH110 (Path.exists raises where it may not look)
                held.enter_context(sole_use_of(config.data_dir))
        except StomataError:
            yield from (_latest(config, camera) for camera in config.cameras)
            return
        worker = Worker(WorkerProcess(), config.model, engine_cache(config), lambda: _lesson(config))
        held.callback(worker.process.kill)
        for camera in config.cameras:
            driver = CameraDriver(camera, worker, Clock(), config.zone)
            yield _judge(camera, "a test picture", *_try(driver, worker))
            if driver.lamp and driver.lamp.stuck:
                yield fail("lamp", f"{camera.id}: {driver.lamp.stuck}", "Check [cameras.lamp] and the udev rules")


def _try(driver: CameraDriver, worker: Worker) -> tuple[Status, int, str | None]:
    try:
        worker.ready()
        driver.capture()
        analysis = worker.analyse(None).analysis
    except StomataError as error:
        return Status.CAMERA_FAULT if isinstance(error, CameraFault) else Status.MODEL_FAULT, 0, str(error)
    return analysis.status, len(analysis.stomata), None


def _lesson(config: Config) -> Path | None:
    with suppress(StomataError), open_read_only(config.database) as connection:
        return lesson_in_force(connection, config.data_dir)
    return None


def _latest(config: Config, camera: Camera) -> Check:
    try:
        with open_read_only(config.database) as connection:
            row = frames.newest(connection, camera.id)
    except StomataError as error:
        return fail("camera", f"{camera.id}: {error}", "Use `sudo stomata doctor`")
    if row is None:
        remedy = "Wait for the first capture; after a change to the config, restart the daemon"
        return warn("camera", f"{camera.id}: no reading yet{_offered_by(camera)}", remedy)
    reading = Reading.from_dict(row)
    which = f"the daemon's reading of {reading.taken_at:%Y-%m-%d %H:%M} UTC"
    return _judge(camera, which, reading.status, reading.total, reading.fault)


def _judge(camera: Camera, which: str, status: Status, stomata: int, fault: str | None) -> Check:
    detail = f"{camera.id}: {which} is {status}: {fault or f'{stomata} stomata'}{_offered_by(camera)}"
    if status is Status.OK:
        return ok("camera", detail)
    return (fail if fault else warn)("camera", detail, _REMEDIES[status])


def _offered_by(camera: Camera) -> str:
    """The modes of a camera that `attached` does not list."""
    try:
        node = resolve_camera(Path(camera.source)) if camera.live else None
    except StomataError:
        return ""
    return _offers(node) if node and node not in [each.node for each in usb_cameras()] else ""


def _offers(node: Path) -> str:
    try:
        offered = modes(node)
    except OSError as error:
        return f"\nits modes cannot be read: {error.strerror}"
    lines = [
        f"{name}: {' '.join(f'{width}×{height}' for width, height in offered[name])}"
        for name in ("MJPG", "YUYV")
        if name in offered
    ]
    focus = focus_range(node)
    return "\n".join(["", *lines, "focus: {} to {}".format(*focus) if focus else "no focus control"])
