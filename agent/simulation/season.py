"""Runs a plant through a season in the house, on fixed setpoints, on the real advisor or on a plain VPD rule."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timezone
from itertools import accumulate, islice, pairwise
from random import Random
from typing import Literal

from agent.advice.advisor import Advisor
from agent.advice.alerts import Alert
from agent.advice.bounds import Governor
from agent.advice.daylight import Almanac, Daylight
from agent.advice.values import DAY, HOUR, MINUTE, NEUTRAL, Climate, Moment, Offsets
from agent.config.growing import Crop, Growing, House, Hygrometer, LightMeter, Limits, Sensors, Thermometer
from agent.simulation.cameras import Microscope
from agent.simulation.controller import Controller
from agent.simulation.greenhouse import Greenhouse, Setpoints
from agent.simulation.plant import Air, LeafModel, Plant
from agent.simulation.weather import LATITUDE, LONGITUDE, START, weather

STEP_S, INTERVAL_S = 5 * MINUTE, 10 * MINUTE
FAULT_DAY = 6
Control = Literal["fixed", "advice", "vpd"]
CONTROLS: dict[Control, str] = {"fixed": "fixed setpoints", "advice": "advice", "vpd": "plain VPD rule"}
Fitted = Literal["all", "air", "none"]  # temperature, humidity and light; the first two; no sensors

# The soil's water and the leaf's vigour, by days since the fault began.
FAULTS: dict[str, Callable[[float], tuple[float, float]]] = {
    "none": lambda days: (1, 1),
    "dripper": lambda days: (max(0.15, 1 - days / 1.5), 1),
    "drying": lambda days: (max(0.25, 1 - 0.75 * days / 14), 1),
    "dying": lambda days: (1, max(0.02, 1 - days / 3)),
    "ageing": lambda days: (1, 0.99**days),
}


def settings_for(fitted: Fitted) -> Growing:
    air = Sensors(temperature=Thermometer(topic="house/temperature"), humidity=Hygrometer(topic="house/humidity"))
    everything = air.model_copy(update={"light": LightMeter(topic="house/light", unit="umol")})
    sensors = {"all": everything, "air": air, "none": Sensors()}[fitted]
    return Growing(house=House(latitude=LATITUDE, longitude=LONGITUDE), climate=sensors, advice=Limits(mode="advise"))


def measure(air: Air, fitted: Fitted, random: Random) -> Climate:
    if fitted == "none":
        return Climate()
    humidity = min(100.0, air.humidity_pct + random.gauss(0, 1))
    light = air.light_umol * random.gauss(1, 0.02) if fitted == "all" else None
    return Climate(air.temperature_c + random.gauss(0, 0.1), humidity, light)


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    days: int = 14
    leaf_model: LeafModel = "medlyn"
    control: Control = "advice"
    reader: str = "working"
    fitted: Fitted = "all"
    fault: str = "none"
    crop: Crop = field(default_factory=Crop)
    limits: Limits = field(default_factory=lambda: Limits(mode="advise"))


@dataclass(frozen=True)
class Step:
    day: float
    air: Air
    open_fraction: float
    open_in_comfort: float  # the same plant, soil and unshaded light, at 24 °C and 0.8 kPa
    uptake_umol: float
    offsets: Offsets

    @property
    def stressed(self) -> bool:
        """Daytime closure that is the air's doing: not the dark's, and not the soil's."""
        return self.air.light_umol > 50 and self.open_fraction < 0.75 * self.open_in_comfort


@dataclass
class Season:
    steps: list[Step] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    trusted_on_day: float | None = None
    fog_litres: float = 0.0

    def stress_hours_so_far(self) -> list[float]:
        return list(accumulate(step.stressed * STEP_S / HOUR for step in self.steps))

    def figures(self) -> dict[str, float]:
        """Over the whole season, the days before trust included."""
        hours, steps = STEP_S / HOUR, self.steps
        return {
            "stress_hours": self.stress_hours_so_far()[-1],
            "carbon_mol_m2": STEP_S * sum(step.uptake_umol for step in steps) / 1e6,
            "humid_hours": hours * sum(step.air.vpd_kpa < 0.4 for step in steps),
            "offset_hours": hours * sum(bool(step.offsets) for step in steps),
            "fog_litres_m2": self.fog_litres,
            "changes_per_day": sum(a.offsets != b.offsets for a, b in pairwise(steps)) / (len(steps) * STEP_S / DAY),
        }


class VpdRule:
    """Relieves dry air whatever the leaf does, with the same levers and inside the same bounds as the advisor."""

    def __init__(self, settings: Growing) -> None:
        self._settings, self._almanac = settings, Almanac(settings.house, timezone.utc)
        self._governor, self._daylight = Governor(), Daylight()

    def decide(self, climate: Climate, wall: float) -> Offsets:
        settings, governor, limits = self._settings, self._governor, self._settings.advice
        dry = (climate.vpd_kpa or 0) > settings.crop.dry_vpd_kpa - (0.35 if governor.offsets else 0)
        if governor.capped(settings, wall):
            governor.withdraw(wall)
        elif dry or governor.offsets:
            dusk = self._daylight.dusk_within(limits.dry_before_dusk.total_seconds(), self._almanac, wall, wall)
            target = Offsets(0, -limits.max_cooling_c, limits.max_humidity_pct) if dry else NEUTRAL
            governor.steer(target, climate, dusk, settings, wall)
        return governor.offsets


def run_season(scenario: Scenario) -> Season:
    settings = settings_for(scenario.fitted).model_copy(update={"crop": scenario.crop, "advice": scenario.limits})
    seed = scenario.seed
    plant, twin = Plant(seed, scenario.leaf_model), Plant(seed, scenario.leaf_model)
    house, controller, microscope = Greenhouse(), Controller(Setpoints()), Microscope(seed, scenario.reader)
    advisor, rule = Advisor(settings, ["leaf-1"], INTERVAL_S, timezone.utc), VpdRule(settings)
    random, season, offsets = Random(f"sensors {seed}"), Season(), NEUTRAL

    for outdoors in islice(weather(seed, STEP_S), round(scenario.days * DAY / STEP_S)):
        wall, day = outdoors.wall, (outdoors.wall - START) / DAY
        plant.water, plant.vigour = twin.water, twin.vigour = FAULTS[scenario.fault](max(0.0, day - FAULT_DAY))
        setpoints = controller.setpoints(house.air, wall)
        air = house.step(outdoors, setpoints, plant.conductance, STEP_S)
        plant.step(air, STEP_S)
        unshaded = air.light_umol / (1 - setpoints.shade_pct / 100)
        twin.step(replace(air, temperature_c=24, humidity_pct=73.2, light_umol=unshaded), STEP_S)

        climate, at = measure(air, scenario.fitted, random), Moment(wall, wall)
        if scenario.control == "vpd":
            offsets = rule.decide(climate, wall)
        elif scenario.control == "advice":
            if (wall - START) % INTERVAL_S == 0:
                advisor.observe(microscope.sample(plant.open_fraction, air, INTERVAL_S), climate, at)
            decision, alerts = advisor.decide(climate, at)
            offsets = decision.offsets
            season.alerts += alerts
            if season.trusted_on_day is None and advisor.memory.cameras["leaf-1"].trust.ever:
                season.trusted_on_day = day
        controller.receive(offsets, settings.crop.min_vpd_kpa, 1.5 * STEP_S, wall)
        season.steps.append(Step(day, air, plant.open_fraction, twin.open_fraction, plant.uptake_umol(air), offsets))
    season.fog_litres = house.fog_litres
    return season
