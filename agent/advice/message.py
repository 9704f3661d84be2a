"""Advice as subscribers get it. The model is also its published JSON Schema."""

from datetime import datetime, timezone
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from agent.advice.reasons import EXPLANATIONS, Reason
from agent.advice.steering import Decision
from agent.advice.values import NEUTRAL, Offsets
from agent.config.growing import Growing

REPEAT_S = 60
VALID_FOR_S = 180  # two lost messages are forgiven


class Advice(BaseModel):
    """Offsets to the grower's own setpoints. Each message replaces the last; none adds to another."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    version: Literal[1] = Field(alias="schema")
    """Changes only if a field changes its meaning."""
    device: str
    """The sender's device_id."""
    light_offset_pct: float = Field(ge=-30, le=20)
    """Percent of the light at the crop; negative is less. Equals lamp_offset_pct minus shade_pct."""
    lamp_offset_pct: float = Field(ge=-30, le=20)
    """Percent of the grow lamps' own setting; positive is brighter. Never switches on a lamp that is off."""
    shade_pct: float = Field(ge=0, le=30)
    """Percent of the sunlight to screen off, on top of the grower's own screening."""
    temperature_offset_c: float = Field(ge=-3, le=0)
    """Degrees Celsius of difference, added to the cooling or venting setpoint; negative is cooler."""
    humidity_offset_pct: float = Field(ge=0, le=20)
    """Points of relative humidity, added to the humidifying setpoint: 60 with an offset of 8 is 68."""
    min_vpd_kpa: float = Field(ge=0.2, le=2)
    """The controller must drop all offsets while its own sensor shows a lower VPD, in kPa."""
    vpd_limit_kpa: float | None = Field(default=None, gt=0)
    """The driest air in which this crop stays open, by the agent's own sensors. Null until it has been learnt."""
    humidity_deficit_limit_g_m3: float | None = Field(default=None, ge=0)
    """The same limit as a humidity deficit, at the present temperature."""
    cause: Reason
    """The reason, as one word."""
    reason_code: int = Field(ge=0)
    """The position of cause in its list, from 0. The list only grows."""
    reason: str
    """The reason, for people."""
    expires_at: AwareDatetime
    """After this, all offsets are zero."""
    valid_for_s: int = Field(gt=0, le=600)
    """The same limit in seconds from receipt, for controllers that cannot trust the sender's clock."""

    @property
    def offsets(self) -> Offsets:
        return Offsets(self.light_offset_pct, self.temperature_offset_c, self.humidity_offset_pct)


def advice_message(decision: Decision, settings: Growing, device: str, wall: float) -> Advice:
    offsets, reason, text = decision.offsets, decision.reason, decision.text
    if offsets and decision.withheld:
        text = f"{EXPLANATIONS[decision.withheld]} It would advise {offsets}. {text}"
        offsets, reason = NEUTRAL, decision.withheld
    by_lamps = offsets.light_pct >= 0 or settings.house.lighting == "lamps"
    return Advice(
        schema=1,
        device=device,
        light_offset_pct=offsets.light_pct,
        lamp_offset_pct=offsets.light_pct if by_lamps else 0,
        shade_pct=0 if by_lamps else -offsets.light_pct,
        temperature_offset_c=offsets.temperature_c,
        humidity_offset_pct=offsets.humidity_pct,
        min_vpd_kpa=settings.crop.min_vpd_kpa,
        vpd_limit_kpa=decision.limit_kpa,
        humidity_deficit_limit_g_m3=decision.limit_g_m3,
        cause=reason,
        reason_code=reason.code,
        reason=text,
        expires_at=datetime.fromtimestamp(int(wall) + VALID_FOR_S, timezone.utc),
        valid_for_s=VALID_FOR_S,
    )
