"""The first schema."""

from alembic import op
from sqlalchemy import JSON, Column, Float, ForeignKey, Integer, Text

revision = "0001"
down_revision = None

_KEEP_TALLY = """
CREATE TRIGGER keep_tally AFTER INSERT ON reading BEGIN
    INSERT INTO tally VALUES (
        substr(new.taken_at, 1, 13) || ':00:00.000Z', new.camera, new.series_id, new.seq, 1, new.status = 'ok',
        new.mean_openness IS NOT NULL, CASE new.status WHEN 'ok' THEN new.open END,
        CASE new.status WHEN 'ok' THEN new.closed END, new.open_ratio, new.open_ratio, new.mean_openness
    ) ON CONFLICT (hour, camera, series_id) DO UPDATE SET
        readings = readings + 1,
        ok = ok + excluded.ok,
        openness_count = openness_count + excluded.openness_count,
        open = coalesce(open + excluded.open, open, excluded.open),
        closed = coalesce(closed + excluded.closed, closed, excluded.closed),
        open_ratio_min = coalesce(min(open_ratio_min, new.open_ratio), open_ratio_min, new.open_ratio),
        open_ratio_max = coalesce(max(open_ratio_max, new.open_ratio), open_ratio_max, new.open_ratio),
        openness_sum = coalesce(openness_sum + new.mean_openness, openness_sum, new.mean_openness);
END"""


def upgrade() -> None:
    reading: list[Column] = [
        Column("schema", Integer, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("id", "taken_at", "device", "camera", "status")),
        *(
            Column(name, Integer, nullable=False)
            for name in ("status_code", "total", "open", "closed", "unreadable", "sopen", "mopen", "lopen")
        ),
        *(Column(name, Float) for name in ("open_ratio", "open_ratio_low", "open_ratio_high", "mean_openness")),
        Column("followed", Integer, nullable=False),
        *(Column(name, Float) for name in ("open_ratio_change", "drift_px")),
        *(Column(name, Float) for name in ("density_per_mm2", "brightness", "sharpness")),
        Column("analysis_ms", Float, nullable=False),
        Column("lamp_on_s", Float),
        *(Column(name, Float) for name in ("temperature_c", "humidity_pct", "vpd_kpa", "light_umol", "co2_ppm")),
        Column("leaf_temperature_c", Float),
        Column("grow_lamps_on", Integer),
        Column("model_hash", Text),
        Column("leaf_id", Text, nullable=False),
        Column("series_id", Text, nullable=False),
        Column("live", Integer, nullable=False),
        Column("clock_trusted", Integer, nullable=False),
        Column("fault", Text),
        Column("picture", Text),
    ]
    run_s = Column("run_s", Integer, nullable=False, server_default="0")
    op.create_table("reading", Column("seq", Integer, primary_key=True), run_s, *reading)
    op.create_index("reading_by_id", "reading", ["id"], unique=True)
    op.create_index("reading_by_time", "reading", ["taken_at"])
    op.create_index("reading_by_camera", "reading", ["camera", "taken_at"])
    op.execute(f"CREATE VIEW readings AS SELECT {', '.join(column.name for column in reading)} FROM reading")

    op.create_table(
        "stoma",
        Column("reading_seq", Integer, ForeignKey("reading.seq", ondelete="CASCADE"), primary_key=True),
        Column("number", Integer, primary_key=True),
        *(Column(name, Float, nullable=False) for name in ("x1", "y1", "x2", "y2", "score")),
        Column("state", Text, nullable=False),
        Column("openness", Float),
        Column("track", Integer),
        sqlite_with_rowid=False,
    )
    op.execute(
        "CREATE VIEW stomata AS SELECT id AS reading_id, taken_at, camera, leaf_id, series_id, status,"
        " number, track, x1, y1, x2, y2, score, state, openness FROM reading JOIN stoma ON reading_seq = seq"
    )

    op.create_table(
        "tally",
        *(Column(name, Text, primary_key=True) for name in ("hour", "camera", "series_id")),
        *(Column(name, Integer, nullable=False) for name in ("first_seq", "readings", "ok", "openness_count")),
        *(Column(name, Integer) for name in ("open", "closed")),
        *(Column(name, Float) for name in ("open_ratio_min", "open_ratio_max", "openness_sum")),
        sqlite_with_rowid=False,
    )
    op.create_index("tally_by_camera", "tally", ["camera", "first_seq"])
    op.get_bind().exec_driver_sql(_KEEP_TALLY)

    op.create_table(
        "labelled_frame",
        Column("seq", Integer, primary_key=True),
        Column("id", Text, nullable=False),
        Column("camera", Text),
        Column("picture", Text, nullable=False),
        Column("exhaustive", Integer, nullable=False),
        Column("marks", Text, nullable=False),
    )
    op.create_index("labelled_frame_by_id", "labelled_frame", ["id"], unique=True)

    op.create_table(
        "lesson",
        Column("seq", Integer, primary_key=True),
        Column("file", Text),
        Column("undone", Integer, nullable=False),
        Column("report", JSON, nullable=False),
    )

    op.create_table(
        "event",
        Column("seq", Integer, primary_key=True),
        Column("at", Text, nullable=False),
        Column("camera", Text),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("evidence", JSON),
    )
    op.create_index("event_by_time", "event", ["at"])
    op.execute("CREATE VIEW events AS SELECT at, camera, kind, text, evidence FROM event")

    op.create_table(
        "advice",
        Column("seq", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("at", "cause", "reason")),
        Column("reason_code", Integer, nullable=False),
        *(
            Column(name, Float, nullable=False)
            for name in ("light_offset_pct", "temperature_offset_c", "humidity_offset_pct")
        ),
        Column("observed_only", Integer, nullable=False),
        Column("evidence", JSON, nullable=False),
    )
    op.create_index("advice_by_time", "advice", ["at"])

    op.create_table(
        "outbox",
        Column("seq", Integer, primary_key=True),
        Column("topic", Text, nullable=False),
        Column("payload", Text, nullable=False),
        Column("rank", Integer, nullable=False),
        Column("late_topic", Text),
        Column("fresh_until", Float),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_by_rank", "outbox", ["rank", "seq"])

    op.create_table("state", Column("key", Text, primary_key=True), Column("value", JSON))
