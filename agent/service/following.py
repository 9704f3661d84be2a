"""Follows each stoma from frame to frame, and notices when the leaf is no longer the same."""

import logging
from dataclasses import replace
from datetime import timedelta
from operator import methodcaller
from typing import Any

from agent.clock import Clock
from agent.command import Command
from agent.errors import StomataError
from agent.findings import OPEN_STATES, State, Status
from agent.history.store import History
from agent.service.alerts import Alerts
from agent.service.controls import Controls
from agent.service.loop import Loop, Part
from agent.service.station import Followed, Measurement
from agent.worker.lab import Lab

log = logging.getLogger(__name__)

TIMEOUT = timedelta(seconds=20)
ALERT_STANDS_S = 86_400.0
MIN_PAIRS = 5  # stomata read in both frames, for a change to be given
_SHOWS_THE_LEAF = Status.OK, Status.TOO_FEW, Status.TOO_SMALL, Status.BLURRED
_MOVED = "The microscope sees other stomata: the leaf has slipped or was replaced. A new series has begun"


class Following(Part):
    def __init__(
        self, loop: Loop, clock: Clock, history: History, lab: Lab, controls: Controls, alerts: Alerts
    ) -> None:
        self._loop, self._clock, self._history, self._lab = loop, clock, history, lab
        self._controls, self._alerts = controls, alerts
        # For each camera: the leaf, the tracker's state, and which stomata were open when last read, by which model.
        self._memory: dict[str, dict[str, Any]] = {
            camera: history.recall(f"following/{camera}", {}) for camera in controls.leaves
        }
        self._alert_until = dict.fromkeys(controls.leaves, clock.monotonic() + ALERT_STANDS_S)

    def follow(self, measurement: Measurement) -> Measurement:
        """On the measuring thread."""
        frame, analysis, camera = measurement.frame, measurement.analysis, measurement.camera.id
        if frame is None or analysis.status not in _SHOWS_THE_LEAF:
            return measurement
        memory = self._memory[camera] if self._memory[camera].get("leaf") == measurement.leaf_id else {}
        try:
            ids, same_leaf, drift_px, state = self._lab.worker.call(
                "follow", memory.get("tracker"), (frame.width, frame.height), analysis.stomata, timeout=TIMEOUT
            )
        except StomataError as error:
            log.warning("%s: stomata could not be followed: %s", camera, error)
            self._memory[camera] = {}
            return measurement
        if not same_leaf and analysis.status is not Status.OK and memory:  # fog is no proof of another leaf
            return measurement
        is_open = {
            str(track): stoma.state in OPEN_STATES
            for track, stoma in zip(ids, analysis.stomata, strict=True)
            if track is not None and stoma.state is not State.UNREADABLE and analysis.status is Status.OK
        }
        model = measurement.model and measurement.model.hash
        if memory.get("model") != model:  # another model finds other stomata, and reads them otherwise
            same_leaf = None
        before = memory["open"] if same_leaf else {}
        changes = [is_open[track] - before[track] for track in is_open.keys() & before.keys()]
        change = round(sum(changes) / len(changes), 3) if len(changes) >= MIN_PAIRS else None
        self._memory[camera] = {"leaf": measurement.leaf_id, "tracker": state, "open": is_open, "model": model}
        drift_px = drift_px and round(drift_px, 1)
        return replace(measurement, followed=Followed(ids, same_leaf, drift_px, len(changes), change))

    def settle(self, measurement: Measurement) -> Measurement:
        """On the loop. A replay may show any leaf next, so only a microscope's leaf can slip."""
        camera = measurement.camera.id
        expected = measurement.leaf_id == self._controls.leaves[camera]
        if measurement.followed.same_leaf is False and measurement.camera.live and expected:
            self._loop.each(methodcaller("on_command", Command(action="leaf_changed", camera=camera)))
            self._alerts.set("leaf_moved", _MOVED, camera=camera)
            self._alert_until[camera] = self._clock.monotonic() + ALERT_STANDS_S
            self._memory[camera]["leaf"] = self._controls.leaves[camera]
            measurement = replace(measurement, leaf_id=self._controls.leaves[camera])
        self._loop.attempt(self._history.remember, f"following/{camera}", self._memory[camera])
        return measurement

    def on_command(self, command: Command) -> None:
        if command.action == "leaf_changed":
            for camera in filter(command.concerns, self._memory):
                self._alerts.set("leaf_moved", None, camera=camera)

    def tick(self) -> None:
        for camera, until in self._alert_until.items():
            if self._clock.monotonic() > until:
                self._alerts.set("leaf_moved", None, camera=camera)
