"""Typed values that survive a restart, one row each in the table `state`."""

import json
import logging
from functools import cache
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from agent.storage.database import Database

log = logging.getLogger(__name__)

T = TypeVar("T")

# An unchanged value is not written, which spares the card and lets the daemon start on a full disk.
_SAVE = "INSERT INTO state VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2 WHERE value IS NOT ?2"
_adapter = cache(TypeAdapter)


class Saved(Generic[T]):
    def __init__(self, database: Database, key: str, kind: type[T]) -> None:
        self._database, self._key = database, key
        self._adapter: TypeAdapter[T] = _adapter(kind)  # type: ignore[arg-type]

    def load(self) -> T | None:
        """None if it was never saved, or is not of its type."""
        with self._database.transaction() as connection:
            text = connection.exec_driver_sql("SELECT value FROM state WHERE key = ?", (self._key,)).scalar()
        try:
            return None if text is None else self._adapter.validate_python(json.loads(str(text)))
        except ValidationError:
            log.warning("The saved state %r is unreadable, so it starts afresh", self._key)
            return None

    def save(self, value: T) -> None:
        text = json.dumps(self._adapter.dump_python(value, mode="json", by_alias=True))
        with self._database.transaction() as connection:
            connection.exec_driver_sql(_SAVE, (self._key, text))
