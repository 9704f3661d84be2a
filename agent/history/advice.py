"""The log of advice: one row for each change, with its evidence."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, CursorResult, func, insert, select

from agent.clock import timestamp
from agent.history.schema import advice


def add_advice(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(insert(advice), dict(row))


def advice_between(connection: Connection, since: datetime, until: datetime) -> CursorResult:
    """Oldest first, beginning with the advice that was in force at `since`."""
    first = select(func.coalesce(func.max(advice.c.at), "")).where(advice.c.at <= timestamp(since)).scalar_subquery()
    within = (advice.c.at >= first) & (advice.c.at < timestamp(until))
    return connection.execute(select(advice).where(within).order_by(advice.c.at, advice.c.seq))
