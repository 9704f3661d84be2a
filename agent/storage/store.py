"""What the daemon writes to the database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import insert, select

from agent.core.analysis import Stoma
from agent.core.clock import Clock, timestamp
from agent.core.reading import Reading
from agent.storage import schema
from agent.storage.database import DamagedHistory, Database, set_aside
from agent.storage.outbox import Outbox
from agent.storage.saved import Saved

T = TypeVar("T")


class History:
    def __init__(self, path: Path, clock: Clock) -> None:
        self._clock = clock
        self.set_aside_in: Path | None = None
        try:
            self._database = Database(path)
        except DamagedHistory:
            self.set_aside_in = set_aside(path)
            self._database = Database(path)
        self.transaction = self._database.transaction
        self.outbox = Outbox(self._database, clock)
        with self.transaction() as connection:
            so_far = connection.scalar(select(schema.reading.c.run_s).order_by(schema.reading.c.seq.desc()).limit(1))
        self._first_ran_at = clock.monotonic() - (so_far or 0)

    @property
    def mishap(self) -> str | None:
        """What has befallen the database since the last run."""
        damage = f"The database was damaged and a new one was begun. The old one is kept in {self.set_aside_in}"
        return damage if self.set_aside_in else self._database.rescue

    def holds(self, reading: Reading) -> bool:
        with self.transaction() as connection:
            return connection.scalar(select(schema.reading.c.seq).filter_by(id=reading.id)) is not None

    def run_s(self) -> int:
        """How long the daemon has run on this history, in all. Unlike the date, it never jumps."""
        return round(self._clock.monotonic() - self._first_ran_at)

    def add_reading(self, reading: Reading, stomata: Sequence[Stoma], fresh_until: float | None) -> None:
        """The reading, its stomata and its message commit together. Without `fresh_until` there is no message."""
        flat = reading.to_dict()
        with self.transaction() as connection:
            seq = connection.execute(insert(schema.reading), flat | {"run_s": self.run_s()}).lastrowid
            if stomata:
                rows = [_stoma_row(seq, number, stoma) for number, stoma in enumerate(stomata)]
                connection.execute(insert(schema.stoma), rows)
            if fresh_until is not None:
                self.outbox.add(f"{reading.camera}/reading", flat, f"{reading.camera}/backlog", fresh_until)

    def add_event(self, kind: str, text: str = "", camera: str | None = None, evidence: Any = None) -> None:
        row = {"at": timestamp(self._clock.now()), "camera": camera, "kind": kind, "text": text, "evidence": evidence}
        with self.transaction() as connection:
            connection.execute(insert(schema.event), row)

    def saved(self, key: str, kind: type[T]) -> Saved[T]:
        return Saved(self._database, key, kind)

    def close(self) -> None:
        self._database.close()


def _stoma_row(seq: int, number: int, stoma: Stoma) -> dict[str, Any]:
    row = stoma.to_dict()
    edges = {name: round(float(edge), 1) for name, edge in zip(("x1", "y1", "x2", "y2"), row.pop("box"), strict=True)}
    return row | edges | {"reading_seq": seq, "number": number, "state": stoma.state.value}
