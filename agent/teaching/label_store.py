"""What the grower has labelled. Each frame is copied out of `pictures/`, so it is never pruned."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, cast

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import delete, insert, select

from agent.core.analysis import OPEN_STATES, Box
from agent.core.errors import StomataError
from agent.storage.files import write_whole
from agent.storage.readonly import Record, open_read_only, records
from agent.storage.schema import labelled_frame
from agent.storage.store import History
from agent.teaching.label_export import write_coco, write_yolo
from agent.teaching.labels import Label, LabelledFrame, Verdict
from agent.vision.geometry import grade

FOLDER = Path("teaching/frames")
MAX_LABELS = 5000  # on one frame

_LABELS = TypeAdapter(tuple[Label, ...])
_FINDS = "SELECT x1, y1, x2, y2, pore_length_px FROM stoma WHERE reading_seq = (SELECT seq FROM reading WHERE id = ?)"


@dataclass(frozen=True)
class StoredFrame:
    id: str  # a reading's, or the hash of an imported picture
    camera: str | None  # None if imported
    picture: str  # within the data folder
    exhaustive: bool  # the grower says that every stoma is boxed
    labels: tuple[Label, ...]
    implied: frozenset[Box] = frozenset()  # those of the labels that only `exhaustive` gave

    @classmethod
    def of(cls, row: Record) -> "StoredFrame":
        marks = json.loads(row["marks"])
        implied = frozenset(tuple(mark["box"]) for mark in marks if mark.pop("implied", False))
        labels = _LABELS.validate_python(marks)
        return cls(row["id"], row["camera"], row["picture"], bool(row["exhaustive"]), labels, implied)

    @property
    def marks(self) -> str:
        marks = _LABELS.dump_python(self.labels, exclude_none=True)
        return json.dumps([mark | {"implied": True} if mark["box"] in self.implied else mark for mark in marks])

    def labelled(self, data_dir: Path) -> LabelledFrame:
        labels = tuple(label for label in self.labels if label.verdict != "rejected")
        rejected = tuple(label.box for label in self.labels if label.verdict == "rejected")
        return LabelledFrame(data_dir / self.picture, labels, self.exhaustive, rejected=rejected)


def stored_frames(connection: Connection, frame_id: str | None = None, camera: str | None = None) -> list[StoredFrame]:
    """All, unless a frame or camera is named. Neighbours in time come together: teaching holds them out in blocks."""
    query = """
        SELECT frame.* FROM labelled_frame AS frame LEFT JOIN reading USING (id)
        WHERE (?1 IS NULL OR frame.id = ?1) AND (?2 IS NULL OR frame.camera = ?2)
        ORDER BY frame.camera, reading.seq, frame.seq"""
    return [StoredFrame.of(row) for row in records(connection.execute(query, [frame_id, camera]))]


def count_labels(connection: Connection) -> dict[str, int]:
    """By SQLite: the page asks every few seconds, and an import may hold thousands of frames."""
    [frames, complete] = connection.execute("SELECT count(*), total(exhaustive) FROM labelled_frame").fetchone()
    query = """
        SELECT json_extract(value, '$.verdict'), count(*), count(json_extract(value, '$.pore_width_px'))
        FROM labelled_frame, json_each(marks) GROUP BY 1"""
    rows = connection.execute(query).fetchall()
    verdicts = Counter({verdict: count for verdict, count, _ in rows})
    return {
        "frames": frames,
        "complete_frames": int(complete),
        "open": sum(verdicts[state.value] for state in OPEN_STATES),
        "closed": verdicts["closed"],
        "widths": sum(widths for *_, widths in rows),
    }


def checked_labels(frame: LabelledFrame) -> tuple[Label, ...]:
    """As they would be stored."""
    if len(frame.labels) + len(frame.rejected) > MAX_LABELS:
        raise StomataError(f"{frame.path}: a frame can hold at most {MAX_LABELS} labels")
    rows = [*map(vars, frame.labels), *({"box": box, "verdict": "rejected"} for box in frame.rejected)]
    try:
        return _LABELS.validate_python(rows)
    except ValidationError as error:
        problem = error.errors()[0]
        raise StomataError(f"{frame.path}: a label has {problem['input']!r}: {problem['msg']}") from error


def count_states(frames: Iterable[StoredFrame]) -> tuple[int, int]:
    """Open and closed."""
    states = [label.is_open for frame in frames for label in frame.labels]
    return states.count(True), states.count(False)


def _graded(label: Label, pore_length_px: float | None) -> Label:
    """A corrected width says how far the pore is open, so the two can never disagree."""
    if label.pore_width_px is None or not label.verdict or not pore_length_px:
        return label
    return replace(label, verdict=cast(Verdict, grade(label.pore_width_px / pore_length_px).value))


class Labels:
    def __init__(self, history: History, data_dir: Path) -> None:
        self._history, self._data_dir = history, data_dir

    def put(self, reading: Record, labels: Sequence[Label], exhaustive: bool | None = None) -> None:
        """Each label replaces any on the same box. A frame left with nothing to say is forgotten.

        While a frame is exhaustive, each find without a label counts as a stoma.
        """
        with self._history.transaction() as connection:
            row = connection.execute(select(labelled_frame).filter_by(id=reading["id"])).mappings().first()
            picture = str(FOLDER / f"{reading['id']}.jpg")
            old = StoredFrame.of(dict(row)) if row else StoredFrame(reading["id"], None, picture, False, ())
            exhaustive = old.exhaustive if exhaustive is None else exhaustive
            pore_lengths = {tuple(find[:4]): find[4] for find in connection.exec_driver_sql(_FINDS, (reading["id"],))}
            given = {label.box: label for label in old.labels if label.box not in old.implied & pore_lengths.keys()}
            given |= {label.box: _graded(label, pore_lengths.get(label.box)) for label in labels}
            given = {box: label for box, label in given.items() if label.verdict}
            implied = [box for box in pore_lengths if exhaustive and box not in given]
            if given or exhaustive:
                kept = *given.values(), *map(Label, implied)
                frame = StoredFrame(reading["id"], reading["camera"], picture, exhaustive, kept, frozenset(implied))
                self._store(frame, None if row else self._stored_picture(reading))
                return
            connection.execute(delete(labelled_frame).filter_by(id=reading["id"]))
        (self._data_dir / picture).unlink(missing_ok=True)

    def adopt(self, frame: LabelledFrame, picture: bytes) -> None:
        """Labels from elsewhere. They replace those that an earlier import gave the same picture."""
        name = sha256(picture).hexdigest()[:32]
        path = FOLDER / f"{name}{frame.path.suffix.lower()}"
        self._store(StoredFrame(name, None, str(path), frame.exhaustive, checked_labels(frame)), picture)

    def drop_imported(self) -> None:
        """For an import that was a mistake. What was labelled on the page stays."""
        imported = labelled_frame.c.camera.is_(None)
        with self._history.transaction() as connection:
            pictures = connection.scalars(select(labelled_frame.c.picture).where(imported)).all()
            connection.execute(delete(labelled_frame).where(imported))
        for picture in pictures:
            (self._data_dir / picture).unlink(missing_ok=True)

    def _stored_picture(self, reading: Record) -> bytes:
        if not reading["picture"] or not (path := self._data_dir / reading["picture"]).is_file():
            raise StomataError("That frame's picture is no longer stored, so it cannot be labelled")
        return path.read_bytes()

    def _store(self, frame: StoredFrame, picture: bytes | None) -> None:
        if len(frame.labels) > MAX_LABELS:
            raise StomataError(f"A frame can hold at most {MAX_LABELS} labels")
        if picture is not None:
            write_whole(self._data_dir / frame.picture, picture)
        row = {name: getattr(frame, name) for name in ("id", "camera", "picture", "exhaustive", "marks")}
        with self._history.transaction() as connection:
            connection.execute(insert(labelled_frame).prefix_with("OR REPLACE"), row)


def export_labels(data_dir: Path, database: Path, folder: Path, layout: Literal["coco", "yolo"]) -> int:
    """Writes them with their pictures, and returns the number of frames."""
    with open_read_only(database) as connection:
        frames = [frame.labelled(data_dir) for frame in stored_frames(connection)]
    if not frames:
        raise StomataError("There are no labels yet")
    return (write_yolo if layout == "yolo" else write_coco)(frames, folder)
