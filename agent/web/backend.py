"""What the page may reach of the daemon."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar, cast

from flask import abort, current_app
from werkzeug.local import LocalProxy

from agent.advice.message import Advice
from agent.advice.values import Climate
from agent.camera.preview import Preview
from agent.camera.scales import Scales
from agent.config import Camera, Config
from agent.core.clock import Clock
from agent.core.command import Command
from agent.core.part import Dispatcher
from agent.mqtt.survey import Survey
from agent.notify.post import Post
from agent.settings.editor import Editor
from agent.storage import frames
from agent.storage.readonly import Record, open_read_only
from agent.storage.store import History
from agent.teaching import label_store
from agent.teaching.jobs import TeachingJobs

T = TypeVar("T")

LOOP_ANSWERS_S = 5.0


@dataclass(frozen=True)
class Backend:
    config: Config
    clock: Clock
    loop: Dispatcher
    history: History
    preview: Preview
    scales: Scales
    teaching: TeachingJobs
    post: Post  # use it on the loop
    survey: Survey
    editor: Editor | None  # None without a config file
    connected: Callable[[], bool]  # to the broker
    obey: Callable[[Command], None]
    leaf: Callable[[str], str]  # the one that a camera looks at
    interval_s: Callable[[], float]  # between captures
    health: Callable[[], dict[str, Any]]  # this and the next three run on the loop
    climate: Callable[[], Climate]
    advice: Callable[[], Advice | None]
    stalled: Callable[[], bool]

    def on_loop(self, job: Callable[[], T]) -> T:
        return self.loop.submit(job).result(LOOP_ANSWERS_S)

    def read_only(self) -> AbstractContextManager[Connection]:
        """A connection of its own, so that no query delays the writer."""
        return open_read_only(self.config.database)

    def camera(self, camera_id: str) -> Camera:
        found = (camera for camera in self.config.cameras if camera.id == camera_id)
        return next(found, None) or abort(404, f"There is no camera {camera_id!r}")

    def reading(self, reading_id: str) -> Record:
        with self.read_only() as connection:
            return frames.by_id(connection, reading_id) or abort(404, "There is no such reading")

    def pruned(self, reading: Record) -> bool:
        return bool(reading["picture"]) and self.picture(reading) is None

    def picture(self, reading: Record) -> Path | None:
        """The stored frame, or the copy that its labels keep."""
        places = filter(None, [reading["picture"], label_store.FOLDER / f"{reading['id']}.jpg"])
        return next(filter(Path.is_file, map(self.config.data_dir.joinpath, places)), None)


backend = cast(Backend, LocalProxy(lambda: current_app.extensions["backend"]))
