"""What the parts of the advisor pass between them."""

from dataclasses import dataclass
from math import exp
from typing import Any, NamedTuple

MINUTE, HOUR, DAY = 60.0, 3600.0, 86_400.0
ENOUGH = 4  # readings for a mean


class Moment(NamedTuple):
    wall: float  # seconds since 1970; may step
    steady: float  # seconds from any origin; never steps while the process lives
    dated: bool = True  # whether `wall` can be believed


def saturation_kpa(temperature_c: float) -> float:
    return 0.61121 * exp(17.502 * temperature_c / (240.97 + temperature_c))


def grams_per_m3(vpd_kpa: float, temperature_c: float) -> float:
    """The same dryness as a humidity deficit."""
    return 2166.8 * vpd_kpa / (273.15 + temperature_c)


@dataclass
class Mean:
    total: float = 0.0
    count: float = 0

    def add(self, value: float, weight: float = 1) -> None:
        self.total += value * weight
        self.count += weight

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count >= ENOUGH else None


@dataclass(frozen=True)
class Offsets:
    """Relative to the grower's own setpoints, never to earlier advice."""

    light_pct: float = 0.0
    temperature_c: float = 0.0
    humidity_pct: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.light_pct or self.temperature_c or self.humidity_pct)

    def __str__(self) -> str:
        levers = [
            ("light", self.light_pct, "%"),
            ("temperature", self.temperature_c, " °C"),
            ("humidity", self.humidity_pct, " points"),
        ]
        return ", ".join(f"{name} {value:+g}{unit}" for name, value, unit in levers if value) or "no change"


NEUTRAL = Offsets()


@dataclass(frozen=True)
class Climate:
    """Fresh measurements. None is missing."""

    temperature_c: float | None = None
    humidity_pct: float | None = None
    light_umol: float | None = None
    co2_ppm: float | None = None
    leaf_temperature_c: float | None = None
    lamps_on: bool | None = None

    def _deficit(self, surface_c: float | None) -> float | None:
        if surface_c is None or self.temperature_c is None or self.humidity_pct is None:
            return None
        return saturation_kpa(surface_c) - saturation_kpa(self.temperature_c) * self.humidity_pct / 100

    @property
    def vpd_kpa(self) -> float | None:
        """Of the air."""
        return self._deficit(self.temperature_c)

    @property
    def felt_c(self) -> float | None:
        return self.temperature_c if self.leaf_temperature_c is None else self.leaf_temperature_c

    @property
    def felt_vpd_kpa(self) -> float | None:
        """Of the leaf if its temperature is known, else of the air."""
        return self._deficit(self.felt_c)

    def summary(self) -> dict[str, Any]:
        """Under the names that a reading uses."""
        values = vars(self) | {"vpd_kpa": self.vpd_kpa}
        values["grow_lamps_on"] = values.pop("lamps_on")
        return {name: None if value is None else round(value, 2) for name, value in values.items()}

    def vpd_after(self, offsets: Offsets) -> float | None:
        """The worst case, for air or leaf: cooling keeps all the vapour, and the humidity comes on top."""
        if self.temperature_c is None or self.humidity_pct is None or self.felt_c is None:
            return None
        vapour = saturation_kpa(self.temperature_c) * self.humidity_pct / 100
        vapour += saturation_kpa(self.temperature_c + offsets.temperature_c) * offsets.humidity_pct / 100
        return saturation_kpa(min(self.temperature_c, self.felt_c) + offsets.temperature_c) - vapour


@dataclass(frozen=True)
class Sample:
    """What advice needs of a reading."""

    camera: str
    open: int = 0
    closed: int = 0
    unreadable: int = 0
    ok: bool = True
    brightness: float | None = None
    sharpness: float | None = None
    series_id: str = ""  # a new one rebuilds the baseline
    model: str | None = None  # a new one must earn trust again
    width_px: float | None = None  # None from a model that measures no pores
    relative_opening: float | None = None

    @property
    def readable(self) -> int:
        return self.open + self.closed

    @property
    def ratio(self) -> float | None:
        """None when the frame leaves doubt: closed stomata are the likeliest to be unreadable."""
        read = self.readable
        return self.open / read if self.ok and read >= 5 and self.unreadable <= 0.4 * (read + self.unreadable) else None
