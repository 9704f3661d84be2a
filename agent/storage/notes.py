"""The grower's notes: the only events that can be dated back, changed or deleted."""

from datetime import datetime

from sqlalchemy import delete, insert, update

from agent.core.clock import timestamp
from agent.core.errors import StomataError
from agent.storage.schema import event
from agent.storage.store import History


def add_note(history: History, camera: str, text: str, at: datetime) -> None:
    with history.transaction() as connection:
        connection.execute(insert(event), {"at": timestamp(at), "camera": camera, "kind": "note", "text": text})


def change_note(history: History, seq: int, text: str, at: datetime | None) -> None:
    values = {"text": text} | ({"at": timestamp(at)} if at else {})
    with history.transaction() as connection:
        changed = connection.execute(update(event).filter_by(seq=seq, kind="note").values(values)).rowcount
    if not changed:
        raise StomataError("That note has been deleted. Add it again as a new one")


def delete_note(history: History, seq: int) -> None:
    with history.transaction() as connection:
        connection.execute(delete(event).filter_by(seq=seq, kind="note"))
