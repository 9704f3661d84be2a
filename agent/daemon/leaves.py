"""Which leaf each camera looks at, and that leaf's map. Both survive a restart."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from agent.config import Camera
from agent.core.clock import Clock
from agent.core.command import Command
from agent.core.part import Part
from agent.daemon.alerts import Alerts
from agent.storage.readonly import HistoryError
from agent.storage.store import History
from agent.worker.client import Analysed

ALERT_STANDS_S = 86_400.0
_MOVED = (
    "The microscope sees other stomata: the leaf has slipped or was replaced. Check that it is held flat. "
    "New readings are not compared with earlier ones"
)


class Leaves(Part):
    """The grower changes a leaf on the loop, and a slip changes it on the measuring thread."""

    def __init__(self, cameras: Iterable[str], clock: Clock, history: History, alerts: Alerts) -> None:
        self._clock, self._history, self._alerts = clock, history, alerts
        self._lock = threading.RLock()
        self._saved = history.saved("leaves", dict[str, str])
        self._ids = {camera: _new_id() for camera in cameras}
        self._saved_maps = {camera: history.saved(f"following/{camera}", dict[str, Any]) for camera in self._ids}
        self._maps = {camera: saved.load() or {} for camera, saved in self._saved_maps.items()}
        self._alert_until = dict.fromkeys(self._ids, clock.monotonic() + ALERT_STANDS_S)
        self._ids |= self._saved.load() or {}

    def current(self, camera: str) -> str:
        return self._ids[camera]

    def map_of(self, camera: str, leaf_id: str) -> dict[str, Any] | None:
        return self._maps[camera] if self._maps[camera].get("leaf") == leaf_id else None

    def follow(self, camera: Camera, leaf_id: str, analysed: Analysed) -> str:
        """Returns the leaf that the frame shows. A replay may show any leaf next, so only a microscope's can slip."""
        if analysed.leaf_map is None:
            return leaf_id
        with self._lock, suppress(HistoryError):  # the recorder reports a full disk, and the next frame saves again
            if analysed.analysis.following.same_leaf is False and camera.live and leaf_id == self._ids[camera.id]:
                self._ids[camera.id] = leaf_id = _new_id()
                self._alert_until[camera.id] = self._clock.monotonic() + ALERT_STANDS_S
                self._alerts.set("leaf_moved", _MOVED, camera=camera.id)
                self._history.add_event("leaf_changed", camera=camera.id)
            self._maps[camera.id] = analysed.leaf_map | {"leaf": leaf_id}
            with self._history.transaction():
                self._saved.save(self._ids)
                self._saved_maps[camera.id].save(self._maps[camera.id])
        return leaf_id

    def start(self) -> None:
        self._saved.save(self._ids)

    def on_command(self, command: Command) -> None:
        if command.action != "leaf_changed":
            return
        cameras = list(filter(command.concerns, self._maps))
        with self._lock:
            for camera in cameras:
                self._ids[camera] = _new_id()
                self._alerts.set("leaf_moved", None, camera=camera)
            with self._history.transaction():
                self._saved.save(self._ids)
                for camera in cameras:
                    self._history.add_event("leaf_changed", camera=camera)

    def tick(self) -> None:
        for camera, until in self._alert_until.items():
            if self._clock.monotonic() > until:
                self._alerts.set("leaf_moved", None, camera=camera)


def _new_id() -> str:
    return f"leaf-{uuid4().hex[:12]}"
