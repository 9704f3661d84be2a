"""Says in the `events` view why a series ended."""

from agent.history.store import History
from agent.reading import Reading
from agent.service.loop import Part


class Milestones(Part):
    def __init__(self, history: History) -> None:
        self._history = history
        self._last: dict[str, list[str | None]] = history.recall("series", {})

    def on_reading(self, reading: Reading) -> None:
        series, leaf, model = self._last.get(reading.camera, [None] * 3)
        now = [reading.series_id, reading.leaf_id, reading.model_hash or model]
        if now == [series, leaf, model]:
            return
        with self._history.transaction():
            if model and model != now[2]:
                self._history.add_event("model_changed", f"From {model} to {now[2]}", reading.camera)
            elif model and leaf == reading.leaf_id:  # a change of leaf has its own event
                self._history.add_event("settings_changed", "Scale, camera settings or thresholds", reading.camera)
            self._history.remember("series", self._last | {reading.camera: now})
        self._last[reading.camera] = now
