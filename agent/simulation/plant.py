"""A plant whose stomata answer light, dry air, CO2 and soil water, with lag.

The two leaf models are Medlyn's and GreenLight's Jarvis-type tomato. The supply limit and the step from conductance
to the fraction open are our own assumptions: no calibration of either is known.
"""

from math import exp, sqrt
from random import Random
from typing import Literal, NamedTuple

from agent.advice.values import MINUTE, saturation_kpa

LeafModel = Literal["medlyn", "jarvis"]
LEAF_MODELS: tuple[LeafModel, ...] = ("medlyn", "jarvis")
_GAMMA, _RESPIRATION = 42.75, 0.92


class Air(NamedTuple):
    temperature_c: float
    humidity_pct: float
    light_umol: float
    co2_ppm: float = 420.0

    @property
    def vpd_kpa(self) -> float:
        return saturation_kpa(self.temperature_c) * (1 - self.humidity_pct / 100)


def _electrons(light: float) -> float:
    b = 0.24 * light + 100
    return (b - sqrt(b * b - 3.4 * 24 * light)) / 1.7


def _medlyn(light: float, vpd: float, co2: float) -> float:
    inside = 0.7 * co2
    uptake = max(0.0, _electrons(light) / 4 * (inside - _GAMMA) / (inside + 2 * _GAMMA) - _RESPIRATION)
    return 0.01 + 1.6 * (1 + 5.79 / sqrt(max(vpd, 0.5))) * uptake / co2


def _jarvis(light: float, vpd: float, co2: float) -> float:
    radiation = light / 60  # per leaf, not per canopy, so that opening takes the dawn and not its first minute
    resistance = 82 * (radiation + 4.3) / (radiation + 0.54) * min(1.5, 1 + 6.1e-7 * (co2 - 200) ** 2)
    return 41 / (resistance * min(5.8, 1 + 4.3 * (vpd / 3) ** 2))


class Plant:
    def __init__(self, seed: int, model: LeafModel = "medlyn") -> None:
        random = Random(f"plant {seed}")
        self._steady = _medlyn if model == "medlyn" else _jarvis
        self._widest = self._steady(1200, 0.8, 420)
        self._opening_s = random.uniform(5, 30) * MINUTE
        self._closing_s = self._opening_s * random.uniform(0.5, 1)
        self._supply = self._widest * random.uniform(0.8, 1.2)  # the most conductance × VPD that the roots can feed
        self._half_open = self._widest * random.uniform(0.35, 0.5)
        self._never_shut = random.uniform(0.02, 0.15)
        self.water = 1.0  # what the soil can give, 0 to 1
        self.vigour = 1.0  # falls with age, and to 0 at death
        self.conductance = self._target(Air(18, 85, 0))
        self._accustomed_vpd = 0.3
        self._wrong_way = 0.0

    def _target(self, air: Air) -> float:
        vpd = air.vpd_kpa
        wanted = self._steady(air.light_umol, vpd, air.co2_ppm) * self.vigour * min(1.0, 0.3 + self.water)
        load = wanted * vpd / (self._supply * max(self.water, 0.02))
        return wanted / (1 + load**4) ** 0.25

    def step(self, air: Air, seconds: float) -> None:
        target, vpd = self._target(air), air.vpd_kpa
        lag = self._opening_s if target > self.conductance else self._closing_s
        self.conductance = target + (self.conductance - target) * exp(-seconds / lag)
        # Drier air first drains the cells around a stoma, which pulls it open.
        self._accustomed_vpd = vpd + (self._accustomed_vpd - vpd) * exp(-seconds / (8 * MINUTE))
        self._wrong_way = max(-0.3, min(0.3, 0.5 * (vpd - self._accustomed_vpd)))

    @property
    def open_fraction(self) -> float:
        pull = (self.conductance * (1 + self._wrong_way) / self._half_open) ** 3
        return self._never_shut + (0.97 - self._never_shut) * pull / (1 + pull)

    def uptake_umol(self, air: Air) -> float:
        """Net photosynthesis per m² and second, where supply through the stomata meets demand."""
        most, passage = _electrons(air.light_umol) / 4, max(self.conductance, 1e-4) / 1.6
        b = most + passage * (air.co2_ppm + 2 * _GAMMA)
        return (b - sqrt(b * b - 4 * most * passage * (air.co2_ppm - _GAMMA))) / 2 - _RESPIRATION
