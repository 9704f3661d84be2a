"""The size of each pore, a reading's means of it, and the leaf's map."""

import json

from alembic import op
from sqlalchemy import Column, Float

revision = "0002"
down_revision = "0001"

_OF_A_READING = (
    *("mean_openness_error", "mean_pore_width_px", "mean_pore_width_um"),
    *("relative_opening", "relative_opening_error", "um_per_px"),
)
_OF_A_PORE = "pore_x", "pore_y", "pore_angle_deg", "pore_length_px", "pore_width_px", "pore_area_px2"


def upgrade() -> None:
    shown = [column[1] for column in op.get_bind().exec_driver_sql("PRAGMA table_info(readings)")]
    op.execute("DROP VIEW readings")
    op.execute("DROP VIEW stomata")
    for table, names in ("reading", _OF_A_READING), ("stoma", _OF_A_PORE):
        for name in names:
            op.add_column(table, Column(name, Float))
    op.execute(f"CREATE VIEW readings AS SELECT {', '.join([*shown, *_OF_A_READING])} FROM reading")
    op.execute(
        "CREATE VIEW stomata AS SELECT id AS reading_id, taken_at, camera, leaf_id, series_id, status,"
        f" number, track, x1, y1, x2, y2, score, state, openness, {', '.join(_OF_A_PORE)},"
        " round(pore_length_px * um_per_px, 3) AS pore_length_um, round(pore_width_px * um_per_px, 3) AS pore_width_um,"
        " round(pore_area_px2 * um_per_px * um_per_px, 3) AS pore_area_um2 FROM reading JOIN stoma ON reading_seq = seq"
    )
    _trackers_to_maps()


def _trackers_to_maps() -> None:
    """Each followed stoma keeps its place and its track."""
    connection = op.get_bind()
    for key, value in connection.exec_driver_sql("SELECT * FROM state WHERE key GLOB 'following/*'").fetchall():
        if tracker := (old := json.loads(value)).get("tracker"):
            sites = [{"track": track, "x": x, "y": y} for track, _, x, y in tracker["known"]]
            new = {"leaf": old["leaf"], "next_track": tracker["next_id"], "sites": sites}
            connection.exec_driver_sql("UPDATE state SET value = ? WHERE key = ?", (json.dumps(new), key))
