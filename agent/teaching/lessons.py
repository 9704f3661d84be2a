"""Each attempt at teaching, and the taught models that came of them. The newest that is not undone is in force."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from sqlalchemy import Row, insert, select, update

from agent.core.errors import StomataError
from agent.storage.files import write_whole
from agent.storage.readonly import LESSON_IN_FORCE, Record
from agent.storage.schema import lesson
from agent.storage.store import History
from agent.vision.lesson import Lesson

FOLDER = Path("teaching/lessons")


class Lessons:
    def __init__(self, history: History, data_dir: Path) -> None:
        self._history, self._data_dir = history, data_dir

    def in_force(self) -> Path | None:
        row = self._in_force()
        return None if row is None else self._data_dir / row.file

    def newest(self) -> Row | None:
        with self._history.transaction() as connection:
            return connection.execute(select(lesson).order_by(lesson.c.seq.desc()).limit(1)).first()

    def report_on(self, model_hash: str | None) -> Record | None:
        """Of the last teaching that left this model running."""
        model = lesson.c.report["model_hash"].as_string()
        query = select(lesson.c.report).where(lesson.c.undone == 0, model == (model_hash or ""))
        with self._history.transaction() as connection:
            return connection.scalar(query.order_by(lesson.c.seq.desc()).limit(1))

    def taught_at(self, model_hash: str | None) -> str | None:
        """When this model was taught. None for an untaught one, also where an empty lesson has displaced a bad one."""
        query = select(lesson).where(lesson.c.undone == 0, lesson.c.file.startswith(f"{FOLDER}/{model_hash}"))
        with self._history.transaction() as connection:
            row = connection.execute(query.order_by(lesson.c.seq.desc()).limit(1)).first()
        with suppress(OSError, StomataError):
            if row and (
                (taught := Lesson.from_bytes((self._data_dir / row.file).read_bytes())).finder or taught.reader
            ):
                return row.report["at"]
        return None

    def path_of(self, weights: bytes) -> Path:
        return self._data_dir / FOLDER / f"{sha256(weights).hexdigest()[:16]}.lesson"

    def add(self, weights: bytes | None, report: Record) -> None:
        file = None
        if weights:
            write_whole(path := self.path_of(weights), weights)
            file = str(path.relative_to(self._data_dir))
        with self._history.transaction() as connection:
            connection.execute(insert(lesson), {"file": file, "undone": 0, "report": report})

    def undo(self) -> None:
        """Later attempts, which changed nothing, go with it: their reports speak of it."""
        with self._history.transaction() as connection:
            if (row := self._in_force()) is None:
                raise StomataError("There is nothing to undo: the model has not been taught")
            connection.execute(update(lesson).where(lesson.c.seq >= row.seq).values(undone=1))

    def _in_force(self) -> Row | None:
        with self._history.transaction() as connection:
            return connection.exec_driver_sql(LESSON_IN_FORCE).first()
