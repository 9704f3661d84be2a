"""A series is the readings that can be compared: one leaf, one model, one set of optics, and a clock that held."""

import json
from datetime import datetime
from hashlib import sha256

from agent.camera.capture import Frame
from agent.config import Camera, Model
from agent.core.clock import parse_timestamp, timestamp
from agent.core.reading import Reading
from agent.daemon.clock_trust import is_trusted
from agent.storage.store import History

_OPTICS = {
    *("source", "width", "height", "pixel_format", "um_per_px"),
    *("focus", "focus_sweep", "exposure", "white_balance_k"),
}


class Series:
    def __init__(self, model: Model, history: History) -> None:
        self._thresholds, self._history = model.model_dump(include={"min_score", "min_readable"}), history
        self._saved_known = history.saved("recorder", dict[str, str | list[int]])
        self._saved_latest = history.saved("series", dict[str, tuple[str, str, str | None]])
        # What a faulty capture cannot tell (the model, the frame's size), kept so that a fault starts no new series.
        self._known = self._saved_known.load() or {}

    def id_for(self, camera: Camera, leaf_id: str, model_hash: str | None, frame: Frame | None) -> str:
        size = f"size/{camera.id}"
        if model_hash:
            self._known["model"] = model_hash
        if frame and camera.live:
            self._known[size] = [frame.width, frame.height]
        optics = camera.model_dump(include=_OPTICS)
        conditions = [leaf_id, self._known.get("model"), self._known.get(size), self._thresholds, optics]
        return f"series-{sha256(json.dumps(conditions, sort_keys=True).encode()).hexdigest()[:12]}"

    def clock_trusted(self, taken_at: datetime) -> bool:
        latest = self._known.get("latest_trusted")
        if trusted := is_trusted(taken_at, parse_timestamp(str(latest)) if latest else None):
            self._known["latest_trusted"] = timestamp(taken_at)
        return trusted

    def save(self, reading: Reading) -> None:
        """Inside the reading's transaction. If a series ended, an event says why."""
        self._saved_known.save(self._known)
        latest = self._saved_latest.load() or {}
        series, leaf, model = latest.get(reading.camera, (None, None, None))
        if model and reading.model_hash not in (None, model):
            self._history.add_event("model_changed", f"From {model} to {reading.model_hash}", reading.camera)
        elif model and leaf == reading.leaf_id and series != reading.series_id:  # a new leaf has its own event
            self._history.add_event("settings_changed", "Scale, camera settings or thresholds", reading.camera)
        latest[reading.camera] = reading.series_id, reading.leaf_id, reading.model_hash or model
        self._saved_latest.save(latest)
