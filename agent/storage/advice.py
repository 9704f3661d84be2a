"""The log of advice: one row for each change, with its evidence."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, insert

from agent.storage.schema import advice


def add_advice(connection: Connection, row: Mapping[str, Any]) -> None:
    connection.execute(insert(advice), dict(row))
