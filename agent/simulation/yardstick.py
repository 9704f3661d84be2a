"""The best that a house with no camera can do on the same water."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from agent.simulation.cameras import Installation
from agent.simulation.season import Control, Figures, Scenario, mean_of, run_season

# From the least water to the most.
SWEEPS: dict[Control, Sequence[float]] = {
    "fixed_rh": range(30, 93),
    "fixed_vpd": [round(2.46 - 0.03 * step, 2) for step in range(63)],
}


class Yardstick(NamedTuple):
    control: Control
    setpoint: float
    figures: Figures

    def __str__(self) -> str:
        return f"{self.setpoint:.1f}% RH" if self.control == "fixed_rh" else f"{self.setpoint:.2f} kPa"


@lru_cache(maxsize=4096)
def _figures(scenario: Scenario) -> Figures:
    return run_season(scenario).figures()


def at_water(plants: list[Scenario], control: Control, litres: float) -> Yardstick:
    """One setpoint for all the plants, as a grower without a camera cannot tell them apart.

    The figures are interpolated between the two setpoints whose mean use of water lies on either side of `litres`.
    """

    def mean_at(setpoint: float) -> Figures:
        runs = (replace(plant, control=control, setpoint=setpoint, camera=Installation()) for plant in plants)
        return mean_of([_figures(run) for run in runs])

    sweep = SWEEPS[control]
    above = bisect_left(sweep, litres, 1, len(sweep) - 1, key=lambda setpoint: mean_at(setpoint)["fog_litres_m2"])
    less, more = mean_at(sweep[above - 1]), mean_at(sweep[above])
    gap = more["fog_litres_m2"] - less["fog_litres_m2"]
    share = min(1.0, max(0.0, (litres - less["fog_litres_m2"]) / gap)) if gap > 0 else 0.0
    setpoint = sweep[above - 1] + share * (sweep[above] - sweep[above - 1])
    return Yardstick(control, setpoint, {key: less[key] + share * (more[key] - less[key]) for key in less})


def same_water(plants: list[Scenario], litres: float) -> Yardstick:
    """The better of a fixed humidity and a fixed VPD."""
    both = at_water(plants, "fixed_rh", litres), at_water(plants, "fixed_vpd", litres)
    return min(both, key=lambda found: found.figures["stress_hours"])
