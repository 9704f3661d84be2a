"""Where the air is heading, and the humidity that the house keeps without advice."""

from dataclasses import dataclass, field
from math import exp

from agent.advice.values import HOUR, MINUTE, Climate, saturation_kpa

QUICK, SLOW, RISE = 8 * MINUTE, 25 * MINUTE, 3 * HOUR
LEAD = 2.0  # times the gap between the two means, which looks about half an hour ahead


@dataclass
class Trend:
    quick: float = 0.0  # without the sensor's noise
    slow: float = 0.0  # what stomata have had time to answer

    def add(self, value: float, elapsed: float) -> None:
        self.quick = value + (self.quick - value) * exp(-elapsed / QUICK)
        self.slow = value + (self.slow - value) * exp(-elapsed / SLOW)

    @property
    def steady(self) -> bool:
        return abs(self.quick - self.slow) < 0.15 * self.slow

    @property
    def ahead(self) -> float:
        """A rise is expected to go on. A fall is not, since it is often only a cloud."""
        return self.quick + LEAD * max(0.0, self.quick - self.slow)


@dataclass
class Air:
    """An offset adds to a setpoint that the agent is never told. The lowest humidity, less the offset, reveals it."""

    vpd: Trend = field(default_factory=Trend)
    temperature: Trend = field(default_factory=Trend)
    unaided: Trend = field(default_factory=Trend)  # the humidity, less the offset that was sent
    setpoint_pct: float = 100.0
    updated: float = -HOUR

    def update(self, climate: Climate, offset_pct: float | None, now: float) -> None:
        """`offset_pct` is None while the house is still answering a change of it."""
        if (vpd := climate.felt_vpd_kpa) is None or climate.temperature_c is None or climate.humidity_pct is None:
            return
        elapsed, self.updated = now - self.updated, now
        self.vpd.add(vpd, elapsed)
        self.temperature.add(climate.temperature_c, elapsed)
        if offset_pct is not None:
            self.unaided.add(climate.humidity_pct - offset_pct, elapsed)
            # Air that is humid by itself says nothing of the setpoint, so the estimate rises only under an offset.
            gap = self.setpoint_pct - self.unaided.slow
            self.setpoint_pct = self.unaided.slow + min(0.0, gap) * (exp(-elapsed / RISE) if offset_pct else 1)

    def offset_for(self, vpd_kpa: float, climate: Climate) -> float:
        """The points of humidity that will hold the coming air at this VPD."""
        temperature = self.temperature.ahead
        leaf = temperature + (climate.felt_c or 0) - (climate.temperature_c or 0)
        needed = 100 * (saturation_kpa(leaf) - vpd_kpa) / saturation_kpa(temperature)
        return needed - min(self.setpoint_pct, self.unaided.quick)
