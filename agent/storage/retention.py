"""Thins out pictures and per-stoma rows. Readings themselves are never touched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Row, delete, func, select

from agent.config import Storage
from agent.core.part import Part
from agent.core.reading import Reading
from agent.storage.pictures import MB, Pictures
from agent.storage.schema import reading, stoma
from agent.storage.store import History

EVERY = 10  # readings between steps
BATCH = 200  # readings at a time, so that the loop is never held up
AT_LEAST = 30  # fewer can wait, which spares the card a commit for each
ALWAYS_DETAILED = 300  # the newest readings keep their stomata, whatever the cap
_HOUR_S = 3600


@dataclass
class Thinned:
    seq: int = 0  # the last reading dealt with
    hours: dict[str, int] = field(default_factory=dict)  # the last hour of each camera and kind that has kept one


class Retention(Part):
    """Age is the time that the daemon has run since, so a wrong date can never make anything old."""

    def __init__(self, limits: Storage, history: History, pictures: Pictures) -> None:
        self._limits, self._history, self._pictures = limits, history, pictures
        self._readings = 0

    def on_reading(self, reading: Reading) -> None:
        self._readings += 1
        if self._readings % EVERY == 1:
            self.prune()

    def prune(self) -> None:
        """One bounded step."""
        if self._limits.keep_everything:
            return
        self._thin("pictures", self._limits.thin_pictures_after, self._drop_pictures)
        self._thin("stomata", self._limits.thin_stomata_after, self._drop_stomata)
        self._cap_the_database()

    def _thin(self, what: str, age: timedelta, drop: Callable[[Sequence[Row]], None]) -> None:
        """Keeps the first good reading and the first bad one of each camera in each hour."""
        before = self._history.run_s() - age.total_seconds()
        with self._history.transaction() as connection:
            saved = self._history.saved(f"thinned/{what}", Thinned)
            done = saved.load() or Thinned()
            coming = select(*reading.c["seq", "run_s", "camera", "status", "picture"]).where(reading.c.seq > done.seq)
            coming = coming.order_by(reading.c.seq)
            ripe = connection.execute(coming.offset(AT_LEAST - 1).limit(1)).first()
            if ripe is None or ripe.run_s >= before:
                return
            old = [row for row in connection.execute(coming.limit(BATCH)) if row.run_s < before]
            surplus = []
            for row in old:
                kind, hour = f"{row.camera}/{row.status == 'ok'}", row.run_s // _HOUR_S
                if done.hours.get(kind) == hour:
                    surplus.append(row)
                done.hours[kind] = hour
            drop(surplus)
            saved.save(Thinned(old[-1].seq, done.hours))

    def _drop_pictures(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if row.picture:
                self._pictures.remove(row.picture)

    def _drop_stomata(self, rows: Sequence[Row]) -> None:
        with self._history.transaction() as connection:
            connection.execute(delete(stoma).where(stoma.c.reading_seq.in_([row.seq for row in rows])))

    def _cap_the_database(self) -> None:
        """The file does not shrink, but new rows fill the pages that old ones leave."""
        with self._history.transaction() as connection:
            page, pages, unused = (
                connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()
                for name in ("page_size", "page_count", "freelist_count")
            )
            may_grow = page * pages + MB <= self._limits.max_database_mb * MB and not self._pictures.disk_low
            over_the_cap = page * (pages - unused) > self._limits.max_database_mb * MB
            if not over_the_cap and (may_grow or page * unused >= MB // 2):
                return
            newest = connection.scalar(select(func.max(reading.c.seq))) or 0
            detailed = select(stoma.c.reading_seq.label("seq")).where(stoma.c.reading_seq <= newest - ALWAYS_DETAILED)
            self._drop_stomata(connection.execute(detailed.distinct().order_by("seq").limit(BATCH)).all())
