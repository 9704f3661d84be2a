"""The tables that advice depends on: the crop, the house, its sensors and the bounds."""

import re
from datetime import time, timedelta
from typing import Annotated, ClassVar, Literal

import jmespath
from pydantic import AfterValidator, Field, model_validator

from agent.config.values import Duration, Section, default
from agent.core.command import Mode


def _topic(text: str) -> str:
    if not re.fullmatch(r"[^+#\x00-\x1f\x7f-\x9f]{1,500}", text):
        raise ValueError(f"{text!r:.60} must be one topic, with no + or #")
    return text


def _jmespath(text: str) -> str:
    try:
        jmespath.compile(text)
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"{text!r:.60} is not JMESPath; a key with a dash or space needs double quotes") from None
    return text


def hours_of(span: str) -> tuple[time, time]:
    try:
        start, end = (time.fromisoformat(end.strip().zfill(5)) for end in re.split("[-–]", span))
    except ValueError:
        raise ValueError(f'{span!r:.60} is not a span of hours; write one like "06:00-22:00"') from None
    if start == end:
        raise ValueError("must begin and end at different times")
    return start, end


def _hours(span: str) -> str:
    hours_of(span)
    return span


Topic = Annotated[str, AfterValidator(_topic)]


class Crop(Section):
    """What this crop finds comfortable. The defaults suit a mature C3 crop."""

    name: str = "generic"
    """For your own records."""
    cam: bool = False
    """The crop opens its stomata at night. It is measured, but gets no advice."""
    min_vpd_kpa: float = Field(default=0.4, ge=0.2, le=2)
    """The floor: no advice may make the air wetter than this."""
    dry_vpd_kpa: float = Field(default=1.4, ge=0.6, le=5)
    """A first guess of the VPD that closes stomata. Advice then learns this crop's own limit."""
    hot_c: float = Field(default=32, ge=15, le=50)
    """Above this, cooling is advised whether stomata are open or closed."""
    dim_umol: float = Field(default=100, ge=20, le=500)
    """Light below this, in µmol/m²/s, explains closure."""
    bright_umol: float = Field(default=1000, ge=100, le=2500)
    """Above this, shade costs little photosynthesis."""
    high_co2_ppm: float = Field(default=800, ge=500, le=5000)
    """CO2 above this explains closure."""

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> "Crop":
        if self.dry_vpd_kpa < self.min_vpd_kpa + 0.399:
            raise ValueError("dry_vpd_kpa must be at least 0.4 above min_vpd_kpa")
        if self.bright_umol < 3 * self.dim_umol:
            raise ValueError("bright_umol must be at least three times dim_umol")
        return self

    @property
    def calm_vpd_kpa(self) -> float:
        """Wetter air closes no stomata, so advice never aims below it."""
        return self.dry_vpd_kpa - 0.3 * (self.dry_vpd_kpa - self.min_vpd_kpa)


class House(Section):
    """Where the crop grows. Advice needs day and night from here, or from `[climate.light]` or `[climate.lamps]`."""

    lighting: Literal["sun", "sun_and_lamps", "lamps"] = "sun"
    """More light is advised only where there are lamps, and shade only where there is sun."""
    co2_enriched: bool = False
    """CO2 is dosed, so closure in comfortable air need not be stress."""
    latitude: float | None = Field(default=None, ge=-90, le=90)
    """Degrees north."""
    longitude: float | None = Field(default=None, ge=-180, le=180)
    """Degrees east; negative in the Americas."""
    photoperiod: Annotated[str, AfterValidator(_hours)] | None = None
    """When the lamps are on, in `timezone`, such as `"06:00-22:00"`."""

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "House":
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        if self.photoperiod and self.lighting == "sun":
            raise ValueError('photoperiod needs lighting = "lamps" or "sun_and_lamps"; for sunlight give the location')
        return self


class Input(Section):
    plausible: ClassVar[tuple[float, float]]

    topic: Topic
    """Where the sensor publishes."""
    path: Annotated[str, AfterValidator(_jmespath)] | None = None
    """JMESPath to the value, such as `"AM2301.Temperature"`. Left out, a bare value or the usual key is read."""
    min: float | None = None
    """A lower value counts as missing. In °C, %, µmol/m²/s or ppm, whatever the sensor's unit."""
    max: float | None = None
    """A higher value counts as missing."""
    max_age: Duration = default("15m")
    """An older value counts as missing."""

    @property
    def range(self) -> tuple[float, float]:
        low, high = self.plausible
        return low if self.min is None else self.min, high if self.max is None else self.max

    def overshoot(self, value: float) -> float:
        """How far past its plausible range a sound sensor may read, on the side of `value`."""
        return 0

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> "Input":
        if self.range[0] >= self.range[1]:
            raise ValueError(f"no value lies between min ({self.range[0]:g}) and max ({self.range[1]:g})")
        return self


class Thermometer(Input):
    """A temperature. Plausible from 1 to 55 °C, since faulty sensors read 0."""

    plausible = (1, 55)
    unit: Literal["C", "F"] = "C"
    """Used unless the payload names its own unit, as Tasmota's does."""


class Hygrometer(Input):
    """Relative humidity. Plausible from 3 to 100%; up to 105 is read as 100."""

    plausible = (3, 100)
    unit: Literal["%", "fraction"] = "%"
    """Percent, or 0 to 1."""

    def overshoot(self, value: float) -> float:
        return 5 if value > 100 else 0


class LightMeter(Input):
    """Light at the crop, below any screen. Plausible from 0 to 3000 µmol/m²/s; down to −20 is read as 0."""

    plausible = (0, 3000)
    unit: Literal["umol", "lux", "W/m2"]
    """Lux and global radiation are converted as for sunlight."""
    transmission: float = Field(default=1, gt=0, le=1)
    """The share of the measured light that reaches the crop: about 0.7 for a sensor outside the glass."""

    def overshoot(self, value: float) -> float:
        return 20 if value < 0 else 0


class Co2Meter(Input):
    """CO2 in the air. Plausible from 150 to 10000 ppm."""

    plausible = (150, 10_000)
    unit: Literal["ppm"] = "ppm"
    """Parts per million."""


class LampState(Input):
    """Whether the grow lamps are on: `ON`, `off`, `true`, or a level where 0 is off. Have the switch retain it."""

    plausible = (0, 65_535)
    max_age: Duration = default("24h")
    """An older value counts as missing. Switches report only when they change."""


class Sensors(Section):
    """Climate values that arrive over MQTT. All are optional."""

    temperature: Thermometer | None = None
    humidity: Hygrometer | None = None
    light: LightMeter | None = None
    co2: Co2Meter | None = None
    leaf_temperature: Thermometer | None = None
    lamps: LampState | None = None

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: sensor for name, sensor in self if sensor}


class Limits(Section):
    """How far advice may go. A limit of 0 turns that lever off."""

    mode: Mode = "observe"
    """The [mode](advice.md#modes) to begin in. A command changes it for good, and so does an edit of this key."""
    max_humidity_pct: float = Field(default=16, ge=0, le=20)
    """Points of relative humidity."""
    max_cooling_c: float = Field(default=2, ge=0, le=3)
    """Degrees below the grower's setpoint. Heat is never advised."""
    max_shade_pct: float = Field(default=20, ge=0, le=30)
    """The most light taken away."""
    max_lamp_pct: float = Field(default=10, ge=0, le=20)
    """The most lamp light added."""
    dwell: Duration = default("30m")
    """The least time between changes. Only a withdrawal may come sooner."""
    max_per_day: Duration = default("8h")
    """The most time with any offset, in any 24 hours."""
    dry_before_dusk: Duration = default("2h")
    """Humidifying stops this long before dark, so that leaves meet the night dry."""

    @model_validator(mode="after")
    def _times_fit_in_a_day(self) -> "Limits":
        if not timedelta(minutes=10) <= self.dwell < self.max_per_day <= timedelta(hours=24):
            raise ValueError("dwell must be at least 10m and below max_per_day, which can be 24h at most")
        if not timedelta(hours=1) <= self.dry_before_dusk <= timedelta(hours=12):
            raise ValueError("dry_before_dusk must be between 1h and 12h")
        return self


class Growing(Section):
    """The part of the configuration that advice reads."""

    crop: Crop = Crop()
    house: House = House()
    climate: Sensors = Sensors()
    advice: Limits = Limits()
