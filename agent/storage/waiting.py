"""Readings that the database has not yet taken. Each is also kept in a file, so that it outlives the daemon."""

import logging
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from agent.core.analysis import Stoma
from agent.core.errors import StomataError
from agent.core.reading import Reading
from agent.storage.files import write_whole

log = logging.getLogger(__name__)

MOST_WAITING = 1000
LONG_AGO = -1.0  # on the monotonic clock


class LostReadings(StomataError):
    pass


@dataclass
class WaitingReading:
    reading: Reading
    stomata: Sequence[Stoma]
    fresh_until: float = LONG_AGO
    file: Path | None = None


class Waiting:
    """A queue, oldest first."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "waiting"
        self._queue: deque[WaitingReading] = deque()
        self._next = 0
        for file in sorted(self._folder.glob("[0-9]" * 9 + ".json")):
            self._next = int(file.stem) + 1
            try:
                reading, stomata = _format().validate_json(file.read_bytes())
                self._queue.append(WaitingReading(reading, stomata, file=file))
            except (OSError, ValidationError) as error:
                log.error("%s cannot be read, and is left where it is: %s", file, error)

    @property
    def oldest(self) -> WaitingReading | None:
        return self._queue[0] if self._queue else None

    def add(self, entry: WaitingReading) -> None:
        if len(self._queue) >= MOST_WAITING:
            log.error("%d readings wait for the database, so the oldest is dropped", len(self._queue))
            self.drop_oldest()
        self._queue.append(entry)

    def drop_oldest(self) -> None:
        if file := self._queue.popleft().file:
            with suppress(OSError):
                file.unlink()
                self._folder.rmdir()

    def keep(self) -> None:
        """Raises `LostReadings` if some are still only in memory."""
        unkept = [entry for entry in self._queue if entry.file is None]
        for kept, entry in enumerate(unkept):
            file = self._folder / f"{self._next:09d}.json"
            try:
                write_whole(file, _format().dump_json((entry.reading, entry.stomata)))
            except StomataError as error:
                raise LostReadings(f"Readings that could not be stored: {len(unkept) - kept}. {error}") from error
            entry.file, self._next = file, self._next + 1


@cache
def _format() -> TypeAdapter[tuple[Reading, Sequence[Stoma]]]:
    return TypeAdapter(tuple[Reading, Sequence[Stoma]])
