"""Keeps what is stored within its limits."""

from agent.history.retention import Retention
from agent.reading import Reading
from agent.service.loop import Part

EVERY = 10  # readings


class Housekeeping(Part):
    def __init__(self, retention: Retention) -> None:
        self._retention = retention
        self._readings = 0

    def on_reading(self, reading: Reading) -> None:
        self._readings += 1
        if self._readings % EVERY == 1:
            self._retention.prune()
