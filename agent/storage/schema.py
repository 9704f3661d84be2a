"""The tables as they are now. Each change to them needs a migration, which `readonly.REVISION` names."""

from dataclasses import fields
from typing import get_args, get_type_hints

from sqlalchemy import JSON, Column, Float, ForeignKey, Index, Integer, MetaData, PrimaryKeyConstraint, Table, Text

from agent.core.pore import Pore
from agent.core.reading import Reading
from agent.core.report import Report

metadata = MetaData()


def _column(name: str, annotation: type) -> Column:
    kind, *optional = get_args(annotation) or [annotation]
    return Column(name, {int: Integer, float: Float}.get(kind, Text), nullable=bool(optional))


reading = Table(
    "reading",
    metadata,
    Column("seq", Integer, primary_key=True),  # the order of capture, whatever the clock did
    Column("run_s", Integer, nullable=False, server_default="0"),  # how long the daemon had run, in all
    *(_column(name, annotation) for name, annotation in get_type_hints(Reading).items()),
    Index("reading_by_id", "id", unique=True),
    Index("reading_by_time", "taken_at"),
    Index("reading_by_camera", "camera", "taken_at"),
)

stoma = Table(
    "stoma",
    metadata,
    Column("reading_seq", ForeignKey("reading.seq", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    *(Column(name, Float, nullable=False) for name in ("x1", "y1", "x2", "y2", "score")),
    Column("state", Text, nullable=False),
    Column("openness", Float),
    Column("track", Integer),  # the same for one pore in every frame of one leaf
    *(Column(f"pore_{field.name}", Float) for field in fields(Pore)),
    sqlite_with_rowid=False,
)

# The readings of each UTC hour, added up by a trigger, so that a year is summed in a moment.
tally = Table(
    "tally",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("hour", "camera", "series_id")),
    *(Column(name, Integer, nullable=False) for name in ("first_seq", "readings", "ok", "openness_count")),
    *(Column(name, Integer) for name in ("open", "closed")),
    *(Column(name, Float) for name in ("open_ratio_min", "open_ratio_max", "openness_sum")),
    Index("tally_by_camera", "camera", "first_seq"),
    sqlite_with_rowid=False,
)

report = Table(
    "report",
    metadata,
    *(_column(name, annotation) for name, annotation in get_type_hints(Report).items()),
    PrimaryKeyConstraint("day", "camera"),
)

labelled_frame = Table(
    "labelled_frame",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("camera", Text),
    Column("picture", Text, nullable=False),
    Column("exhaustive", Integer, nullable=False),
    Column("marks", Text, nullable=False),  # JSON
    Index("labelled_frame_by_id", "id", unique=True),
)

lesson = Table(
    "lesson",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("file", Text),  # null when nothing got better
    Column("undone", Integer, nullable=False),
    Column("report", JSON, nullable=False),
)

event = Table(
    "event",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("at", Text, nullable=False),
    Column("camera", Text),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("evidence", JSON(none_as_null=True)),
    Index("event_by_time", "at"),
)

advice = Table(
    "advice",
    metadata,
    Column("seq", Integer, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("at", "cause", "reason")),
    Column("reason_code", Integer, nullable=False),
    *(
        Column(name, Float, nullable=False)
        for name in ("light_offset_pct", "temperature_offset_c", "humidity_offset_pct")
    ),
    Column("observed_only", Integer, nullable=False),  # 1: shown, but zeros were sent
    Column("evidence", JSON, nullable=False),
    Index("advice_by_time", "at"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("seq", Integer, primary_key=True),
    Column("topic", Text, nullable=False),  # below stomata/<device_id>/
    Column("payload", Text, nullable=False),
    Column("rank", Integer, nullable=False),  # lower goes first
    Column("late_topic", Text),
    Column("fresh_until", Float),  # on the monotonic clock of the run that wrote it
    Index("outbox_by_rank", "rank", "seq"),
    sqlite_autoincrement=True,  # a late acknowledgement must never match a newer row
)

state = Table("state", metadata, Column("key", Text, primary_key=True), Column("value", JSON))
