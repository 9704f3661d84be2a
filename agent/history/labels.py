"""What the grower has marked on frames. Each frame is copied out of `pictures/`, so it is never pruned."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from sqlite3 import Connection
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from sqlalchemy import delete, insert, select

from agent.errors import StomataError
from agent.findings import OPEN_STATES, Box
from agent.history.files import write_whole
from agent.history.reader import Record, reader, records
from agent.history.schema import labelled_frame
from agent.history.store import History
from agent.labelled import Label, LabelledFrame, write_coco, write_yolo

FOLDER = Path("teaching/frames")
MAX_MARKS = 5000  # on one frame

Edge = Annotated[float, Field(ge=-1e5, le=1e5)]


class Mark(BaseModel):
    """`stoma` is one whose state is not known, `rejected` is no stoma, and None takes a mark back."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    box: tuple[Edge, Edge, Edge, Edge]
    verdict: Literal["closed", "sopen", "mopen", "lopen", "open", "stoma", "doubtful", "rejected"] | None
    aperture_um: float | None = None

    @field_validator("box")
    @classmethod
    def _has_area(cls, box: Box) -> Box:
        if box[2] <= box[0] or box[3] <= box[1]:
            raise ValueError("the box has no area")
        return box

    @classmethod
    def of(cls, label: Label) -> "Mark":
        verdict = "doubtful" if label.doubtful else label.name
        return cls.model_validate({"box": label.box, "verdict": verdict, "aperture_um": label.aperture_um})

    @property
    def label(self) -> Label:
        doubtful = self.verdict == "doubtful"
        named = Label.named(self.box, "stoma" if doubtful else self.verdict or "")
        return replace(named, aperture_um=self.aperture_um, doubtful=doubtful)


@dataclass(frozen=True)
class MarkedFrame:
    id: str  # a reading's, or the hash of an imported picture
    camera: str | None  # None if imported
    picture: str  # within the data folder
    exhaustive: bool  # the grower says that every stoma is boxed
    marks: tuple[Mark, ...]

    @classmethod
    def of(cls, row: Record) -> "MarkedFrame":
        marks = tuple(map(Mark.model_validate, json.loads(row["marks"])))
        return cls(row["id"], row["camera"], row["picture"], bool(row["exhaustive"]), marks)

    def labelled(self, data_dir: Path) -> LabelledFrame:
        labels = tuple(mark.label for mark in self.marks if mark.verdict != "rejected")
        rejected = tuple(mark.box for mark in self.marks if mark.verdict == "rejected")
        return LabelledFrame(data_dir / self.picture, labels, self.exhaustive, rejected=rejected)


def marked_frames(connection: Connection, frame_id: str | None = None, camera: str | None = None) -> list[MarkedFrame]:
    """All, unless a frame or camera is named. Neighbours in time come together: teaching holds them out in blocks."""
    query = """
        SELECT frame.* FROM labelled_frame AS frame LEFT JOIN reading USING (id)
        WHERE (?1 IS NULL OR frame.id = ?1) AND (?2 IS NULL OR frame.camera = ?2)
        ORDER BY frame.camera, reading.seq, frame.seq"""
    return [MarkedFrame.of(row) for row in records(connection.execute(query, [frame_id, camera]))]


def count_labels(connection: Connection) -> dict[str, int]:
    """By SQLite: the page asks every few seconds, and an import may hold thousands of frames."""
    [frames, complete] = connection.execute("SELECT count(*), total(exhaustive) FROM labelled_frame").fetchone()
    query = "SELECT json_extract(value, '$.verdict'), count(*) FROM labelled_frame, json_each(marks) GROUP BY 1"
    verdicts = Counter(dict(connection.execute(query).fetchall()))
    opened = sum(verdicts[state.value] for state in OPEN_STATES)
    return {"frames": frames, "complete_frames": int(complete), "open": opened, "closed": verdicts["closed"]}


def marks_of(frame: LabelledFrame) -> tuple[Mark, ...]:
    if len(frame.labels) + len(frame.rejected) > MAX_MARKS:
        raise StomataError(f"{frame.path}: a frame can hold at most {MAX_MARKS} labels")
    try:
        return (*map(Mark.of, frame.labels), *(Mark(box=box, verdict="rejected") for box in frame.rejected))
    except ValidationError as error:
        problem = error.errors()[0]
        raise StomataError(f"{frame.path}: a label has {problem['input']!r}: {problem['msg']}") from error


def count_states(frames: Iterable[MarkedFrame]) -> tuple[int, int]:
    """Open and closed."""
    states = [mark.label.is_open for frame in frames for mark in frame.marks if mark.verdict != "rejected"]
    return states.count(True), states.count(False)


class Labels:
    def __init__(self, history: History, data_dir: Path) -> None:
        self._history, self._data_dir = history, data_dir

    def mark(self, reading: Record, marks: Sequence[Mark], exhaustive: bool | None = None) -> None:
        """Each mark replaces any on the same box. A frame left with nothing to say is forgotten."""
        with self._history.transaction() as connection:
            row = connection.execute(select(labelled_frame).filter_by(id=reading["id"])).mappings().first()
            picture = str(FOLDER / f"{reading['id']}.jpg")
            old = MarkedFrame.of(dict(row)) if row else MarkedFrame(reading["id"], None, picture, False, ())
            kept = tuple(mark for mark in {mark.box: mark for mark in (*old.marks, *marks)}.values() if mark.verdict)
            exhaustive = old.exhaustive if exhaustive is None else exhaustive
            if kept or exhaustive:
                frame = MarkedFrame(reading["id"], reading["camera"], picture, exhaustive, kept)
                self._store(frame, None if row else self._stored_picture(reading))
                return
            connection.execute(delete(labelled_frame).filter_by(id=reading["id"]))
        (self._data_dir / picture).unlink(missing_ok=True)

    def adopt(self, frame: LabelledFrame, picture: bytes) -> None:
        """Labels from elsewhere. They replace those that an earlier import gave the same picture."""
        name = sha256(picture).hexdigest()[:32]
        path = FOLDER / f"{name}{frame.path.suffix.lower()}"
        self._store(MarkedFrame(name, None, str(path), frame.exhaustive, marks_of(frame)), picture)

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

    def _store(self, frame: MarkedFrame, picture: bytes | None) -> None:
        if len(frame.marks) > MAX_MARKS:
            raise StomataError(f"A frame can hold at most {MAX_MARKS} labels")
        if picture is not None:
            write_whole(self._data_dir / frame.picture, picture)
        marks = json.dumps([mark.model_dump(exclude_defaults=True) for mark in frame.marks])
        with self._history.transaction() as connection:
            connection.execute(insert(labelled_frame).prefix_with("OR REPLACE"), vars(frame) | {"marks": marks})


def export_labels(data_dir: Path, database: Path, folder: Path, layout: Literal["coco", "yolo"]) -> int:
    """Writes them with their pictures, and returns the number of frames."""
    with reader(database) as connection:
        frames = [frame.labelled(data_dir) for frame in marked_frames(connection)]
    if not frames:
        raise StomataError("There are no labels yet")
    (write_yolo if layout == "yolo" else write_coco)(frames, folder)
    return len(frames)
