"""The daily report."""

from alembic import op
from sqlalchemy import Column, Float, Integer, Text

revision = "0003"
down_revision = "0002"

_COMPARED = "usable_share", "closed_in_daylight_h", "daylight_opening", "midday_closure", "light_sum_mol", "advice_h"


def upgrade() -> None:
    op.create_table(
        "report",
        *(Column(name, Text, primary_key=True) for name in ("day", "camera")),
        Column("device", Text, nullable=False),
        *(Column(name, Integer, nullable=False) for name in ("schema", "enough_data", "readings")),
        Column("usable_share", Float),
        *(Column(name, Text) for name in ("series_id", "measure", "opened_at", "closed_at")),
        *(Column(name, Float) for name in ("daylight_h", "closed_in_daylight_h", "daylight_opening", "midday_closure")),
        Column("closure_began_at", Text),
        *(Column(name, Float) for name in ("closure_vpd_kpa", "light_sum_mol")),
        Column("advice_h", Float, nullable=False),
        *(Column(f"week_{name}", Float) for name in _COMPARED),
        Column("text", Text, nullable=False),
    )
    op.execute("CREATE VIEW reports AS SELECT * FROM report")
