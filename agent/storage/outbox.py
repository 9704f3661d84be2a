"""Messages that the broker has not yet acknowledged."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from agent.core.clock import Clock
from agent.storage.database import Database
from agent.storage.schema import outbox

_FRESH, _TIMELESS, _LATE = range(3)  # the order of delivery


class OutboxMessage(NamedTuple):
    seq: int
    topic: str
    payload: str


class Outbox:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        with database.transaction() as connection:
            # No clock can tell how long the daemon was down, so whatever an earlier run left counts as late.
            self._inherited = connection.scalar(select(func.max(outbox.c.seq))) or 0

    def add(
        self, topic: str, payload: Mapping[str, Any], late_topic: str | None = None, fresh_until: float | None = None
    ) -> None:
        """Call it inside the transaction that stores what it announces. Past `fresh_until` it goes to `late_topic`."""
        row = {"topic": topic, "payload": json.dumps(payload), "late_topic": late_topic, "fresh_until": fresh_until}
        with self._database.transaction() as connection:
            connection.execute(insert(outbox), row | {"rank": _FRESH if late_topic else _TIMELESS})

    def next(self, limit: int, barred_topics: Collection[str] = ()) -> list[OutboxMessage]:
        """Fresh readings first, then alerts, then the backlog; each oldest first."""
        stale = (outbox.c.fresh_until < self._clock.monotonic()) | (outbox.c.seq <= self._inherited)
        with self._database.transaction() as connection:
            connection.execute(
                update(outbox).where(outbox.c.rank == _FRESH, stale).values(rank=_LATE, topic=outbox.c.late_topic)
            )
            rows = connection.execute(
                select(outbox.c.seq, outbox.c.topic, outbox.c.payload)
                .where(outbox.c.topic.not_in(barred_topics))
                .order_by(outbox.c.rank, outbox.c.seq)
                .limit(limit)
            )
            return [OutboxMessage(*row) for row in rows]

    def delivered(self, seqs: Collection[int]) -> None:
        with self._database.transaction() as connection:
            connection.execute(delete(outbox).where(outbox.c.seq.in_(seqs)))

    def depth(self) -> int:
        with self._database.transaction() as connection:
            return connection.scalar(select(func.count()).select_from(outbox)) or 0
