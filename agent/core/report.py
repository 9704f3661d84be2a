"""One camera's local day. The topic `summary`, the view `reports` and `stomata history --report` use these names."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Report:
    day: str
    camera: str
    device: str
    schema: int = 1
    enough_data: int = 0
    readings: int
    usable_share: float | None = None
    series_id: str | None = None
    measure: str | None = None
    opened_at: str | None = None
    closed_at: str | None = None
    daylight_h: float | None = None
    closed_in_daylight_h: float | None = None
    daylight_opening: float | None = None
    midday_closure: float | None = None
    closure_began_at: str | None = None
    closure_vpd_kpa: float | None = None
    light_sum_mol: float | None = None
    advice_h: float = 0.0
    week_usable_share: float | None = None
    week_closed_in_daylight_h: float | None = None
    week_daylight_opening: float | None = None
    week_midday_closure: float | None = None
    week_light_sum_mol: float | None = None
    week_advice_h: float | None = None
    text: str = ""
