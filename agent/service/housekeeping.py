"""Keeps what is stored within its limits."""

from agent.history.retention import Retention
from agent.reading import Reading
from agent.service.loop import Part


class Housekeeping(Part):
    def __init__(self, retention: Retention) -> None:
        self._retention = retention

    def on_reading(self, reading: Reading) -> None:
        self._retention.prune()
