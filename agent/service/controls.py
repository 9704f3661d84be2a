"""What the grower has told the daemon: which cameras are paused, and which leaf each one looks at."""

from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from agent.command import Command
from agent.history.store import History
from agent.service.loop import Part


class Controls(Part):
    """Both survive a restart."""

    def __init__(self, cameras: Iterable[str], history: History) -> None:
        self._history = history
        known = history.recall("leaves", {})
        self.leaves: dict[str, str] = {camera: known.get(camera) or _new_leaf() for camera in cameras}
        self.paused: set[str] = set(history.recall("paused", [])) & set(self.leaves)

    def start(self) -> None:
        self._save()

    def on_command(self, command: Command) -> None:
        cameras = {camera for camera in self.leaves if command.concerns(camera)}
        match command.action:
            case "pause":
                cameras -= self.paused
                self.paused |= cameras
            case "resume":
                cameras &= self.paused
                self.paused -= cameras
            case "leaf_changed":
                self.leaves |= {camera: _new_leaf() for camera in cameras}
            case _:
                return
        with self._history.transaction():
            self._save()
            for camera in sorted(cameras):
                self._history.add_event(command.action, camera=camera)

    def health(self) -> dict[str, Any]:
        return {"paused": sorted(self.paused)}

    def _save(self) -> None:
        with self._history.transaction():
            self._history.remember("leaves", self._history.recall("leaves", {}) | self.leaves)
            self._history.remember("paused", sorted(self.paused))


def _new_leaf() -> str:
    return f"leaf-{uuid4().hex[:12]}"
