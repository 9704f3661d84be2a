"""One capture's result. MQTT messages, the SQL view `readings` and `stomata history` all use these names."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from agent.core.analysis import Analysis, State, Status, rounded
from agent.core.clock import parse_timestamp, timestamp


@dataclass(frozen=True, kw_only=True)
class Reading:
    schema: int = 1
    id: str
    taken_at: datetime
    device: str
    camera: str
    status: Status
    status_code: int
    total: int
    open: int
    closed: int
    unreadable: int
    sopen: int
    mopen: int
    lopen: int
    open_ratio: float | None
    open_ratio_low: float | None
    open_ratio_high: float | None
    mean_openness: float | None
    followed: int = 0
    open_ratio_change: float | None = None
    drift_px: float | None = None
    density_per_mm2: float | None = None
    brightness: float | None
    sharpness: float | None
    analysis_ms: float
    lamp_on_s: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    vpd_kpa: float | None = None
    light_umol: float | None = None
    co2_ppm: float | None = None
    leaf_temperature_c: float | None = None
    grow_lamps_on: int | None = None
    model_hash: str | None = None
    leaf_id: str
    series_id: str
    live: int = 1  # flags are numbers, which SQLite keeps as they are and Telegraf does not drop
    clock_trusted: int = 1
    fault: str | None = None
    picture: str | None = None
    mean_openness_error: float | None = None
    mean_pore_width_px: float | None = None
    mean_pore_width_um: float | None = None
    relative_opening: float | None = None
    relative_opening_error: float | None = None
    um_per_px: float | None = None

    @classmethod
    def of(cls, analysis: Analysis, um_per_px: float | None = None, **circumstances: Any) -> "Reading":
        low, high = analysis.ratio_interval or (None, None)
        measured: dict[str, Any] = {
            **analysis.summary(um_per_px),
            "um_per_px": um_per_px,
            **{grade.value: analysis.count(grade) for grade in (State.SOPEN, State.MOPEN, State.LOPEN)},
            "status": analysis.status,
            "status_code": analysis.status.code,
            "open_ratio_low": rounded(low),
            "open_ratio_high": rounded(high),
            "followed": analysis.following.pairs,
            "open_ratio_change": analysis.following.change,
            "drift_px": analysis.following.drift_px,
            "brightness": rounded(analysis.brightness),
            "sharpness": rounded(analysis.sharpness, 5),
        }
        return cls(**measured | circumstances)

    @classmethod
    def from_dict(cls, flat: Mapping[Any, Any]) -> "Reading":
        values = {name: flat[name] for name in FIELDS}
        values.update(taken_at=parse_timestamp(flat["taken_at"]), status=Status(flat["status"]))
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"taken_at": timestamp(self.taken_at), "status": self.status.value}


FIELDS = tuple(field.name for field in fields(Reading))
