"""A made-up history of four cameras at ten minutes, as a daemon with the default retention would leave it."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from agent.core.clock import Clock
from agent.storage.retention import Thinned
from agent.storage.store import History
from tests.support.season import STOMATA, fill_season

CAMERAS = [f"leaf-{n}" for n in range(1, 5)]
BLOCK_DAYS = 73  # made in Python; SQLite repeats them, many times faster
DETAILED_DAYS = 90
_A_DAY = 144 * len(CAMERAS)

# Every field that a real reading fills is filled, so that rows are as long as real ones.
_FLESH = """
UPDATE reading SET followed = total, open_ratio_change = random() % 200 / 1e3, drift_px = abs(random() % 50) / 1e1,
    density_per_mm2 = 100 + abs(random() % 500) / 1e1, brightness = abs(random() % 1000) / 1e3,
    sharpness = abs(random() % 9000) / 1e5, analysis_ms = 10 + abs(random() % 200) / 1e1, model_hash = '5f3a9c0e71b2',
    lamp_on_s = abs(random() % 400) / 1e2, run_s = (seq - 1) / 4 * 600,
    picture = printf('pictures/%07d/%09d-%s-20270601T120000Z-%.8s.jpg', seq / 100, seq, camera, id)"""
_LATER = "strftime('%Y-%m-%dT%H:%M:%fZ', {}, :days || ' days')"
_IN_A_REPEAT = {
    "at": _LATER.format("at"),
    "taken_at": _LATER.format("taken_at"),
    "run_s": "run_s + :days * 86400",
    "id": "lower(hex(randomblob(18)))",
    "leaf_id": "leaf_id || '-' || :days",
    "series_id": "series_id || '-' || :days",
}
_STOMATA = f"""
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {STOMATA})
INSERT INTO stoma (reading_seq, number, x1, y1, x2, y2, score, state, openness, track)
SELECT seq, i, 40.1 * i, 0.1, 40.1 * i + 40, 30.1, 0.9, 'mopen', 0.2, i
FROM reading CROSS JOIN n WHERE seq > :thinned OR run_s % 3600 = 0"""


def fill_years(path: Path, years: int) -> None:
    days = 365 * years
    with closing(History(path, Clock())) as history:
        fill_season(history, datetime.now(timezone.utc) - timedelta(days - BLOCK_DAYS), BLOCK_DAYS, CAMERAS)
        thinned = (days - DETAILED_DAYS) * _A_DAY
        for what in ("pictures", "stomata"):
            history.saved(f"thinned/{what}", Thinned).save(Thinned(thinned))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
        connection.execute(_FLESH)
        for table in ("reading", "advice", "event"):
            names = [column[1] for column in connection.execute(f"PRAGMA table_info({table})")][1:]
            [block] = connection.execute(f"SELECT max(seq) FROM {table}").fetchone()
            values = ", ".join(_IN_A_REPEAT.get(name, name) for name in names)
            connection.executemany(
                f"INSERT INTO {table} SELECT NULL, {values} FROM {table} WHERE seq <= {block}",
                [{"days": later} for later in range(BLOCK_DAYS, days, BLOCK_DAYS)],
            )
        connection.execute(_STOMATA, {"thinned": thinned})
