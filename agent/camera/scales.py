"""Scales measured on the page."""

from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel, Field

from agent.config import Camera
from agent.storage.readonly import HistoryError
from agent.storage.store import History

Setting = tuple[str, int | None, int | None, float | None]


class _Scale(BaseModel):
    um_per_px: float
    setting: Setting = Field(alias="for")


class Scales:
    """One overrides the camera's `um_per_px`, until that key, the source or the frame size is edited in the config."""

    def __init__(self, history: History, cameras: Iterable[Camera]) -> None:
        self._history, self._saved = history, history.saved("scales", dict[str, _Scale | None])
        self._measured = self._saved.load() or {}
        for camera in cameras:
            if (measured := self._measured.get(camera.id)) and measured.setting != _setting(camera):
                self._measured[camera.id] = None
                with suppress(HistoryError):  # a full disk must not stop the start
                    self._saved.save(self._measured)

    def calibrated(self, camera: Camera) -> Camera:
        if measured := self._measured.get(camera.id):
            return camera.model_copy(update={"um_per_px": measured.um_per_px})
        return camera

    def set(self, camera: Camera, um_per_px: float | None) -> None:
        """None goes back to the config."""
        scale = _Scale.model_validate({"um_per_px": um_per_px, "for": _setting(camera)}) if um_per_px else None
        with self._history.transaction():
            self._saved.save(measured := self._measured | {camera.id: scale})
            self._history.add_event("calibrated", f"{um_per_px:g} µm per pixel" if um_per_px else "Cleared", camera.id)
        self._measured = measured


def _setting(camera: Camera) -> Setting:
    return camera.source, camera.width, camera.height, camera.um_per_px
