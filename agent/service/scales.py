"""Scales measured on the page."""

from typing import Any

from agent.config import Camera
from agent.history.store import History


class Scales:
    """One overrides the camera's `um_per_px`, until that key, the source or the frame size is edited in the config."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._measured: dict[str, Any] = history.recall("scales", {})

    def calibrated(self, camera: Camera) -> Camera:
        measured = self._measured.get(camera.id)
        if measured and measured["for"] == _setting(camera):
            return camera.model_copy(update={"um_per_px": measured["um_per_px"]})
        return camera

    def set(self, camera: Camera, um_per_px: float | None) -> None:
        """None goes back to the config."""
        with self._history.transaction():
            entry = um_per_px and {"um_per_px": um_per_px, "for": _setting(camera)}
            self._history.remember("scales", measured := self._measured | {camera.id: entry})
            self._history.add_event("calibrated", f"{um_per_px:g} µm per pixel" if um_per_px else "Cleared", camera.id)
        self._measured = measured


def _setting(camera: Camera) -> list[Any]:
    return [camera.source, camera.width, camera.height, camera.um_per_px]
