"""Runs a plant through a season in the house, under one control."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from statistics import fmean
from typing import Literal, NamedTuple

from agent.advice.alerts import Alert
from agent.advice.daylight import LAMP_UMOL, Almanac
from agent.advice.trial import Trial
from agent.advice.values import DAY, HOUR, MINUTE, NEUTRAL, Moment, Offsets, saturation_kpa
from agent.config import Config
from agent.config.growing import Crop, Growing, House, Hygrometer, LightMeter, Limits, Sensors, Thermometer
from agent.core.errors import StomataError
from agent.simulation.cameras import Installation, Microscope
from agent.simulation.controller import Controller
from agent.simulation.controls import INTERVAL_S, Advice, Fitted, Instruments, VpdRule
from agent.simulation.greenhouse import GLASS, Greenhouse, Setpoints
from agent.simulation.plant import Air, LeafModel, Plant
from agent.simulation.weather import LATITUDE, LONGITUDE, START, Outdoors, weather

STEP_S = 5 * MINUTE
FAULT_DAY = 6
HOUSE = House(latitude=LATITUDE, longitude=LONGITUDE)
Figures = dict[str, float]

# `ignored` is advice that the controller does not follow. The last three have no camera, and take a setpoint.
Control = Literal["advice", "ignored", "fixed_rh", "fixed_vpd", "vpd_rule"]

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
    return Growing(house=HOUSE, climate=sensors, advice=Limits(mode="advise"))


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    days: int = 14
    leaf_model: LeafModel = "medlyn"
    control: Control = "advice"
    setpoint: float = Setpoints.fog_below_pct  # in % or kPa
    camera: Installation = field(default_factory=Installation)
    fitted: Fitted = "all"
    fault: str = "none"
    crop: Crop = field(default_factory=Crop)
    limits: Limits = field(default_factory=lambda: Limits(mode="advise"))
    house: House = HOUSE
    zone: tzinfo = timezone.utc

    def configured(self, config: Config) -> "Scenario":
        """In the grower's house. It advises whatever the mode, and stands at 41° N if the house has no place."""
        house = config.house
        if house.latitude is None:
            offset = config.zone.utcoffset(datetime.fromtimestamp(START, config.zone)) or timedelta()
            longitude = (360 * offset.total_seconds() / DAY + 180) % 360 - 180  # where its clocks are right
            house = house.model_copy(update={"latitude": LATITUDE, "longitude": longitude})
        if house.lighting != "sun" and house.photoperiod is None:
            raise StomataError("To simulate lamps, give their hours as photoperiod in [house]")
        limits = config.advice.model_copy(update={"mode": "advise"})
        return replace(self, crop=config.crop, limits=limits, house=house, zone=config.zone)

    @property
    def settings(self) -> Growing:
        tables = {"crop": self.crop, "advice": self.limits, "house": self.house}
        return settings_for(self.fitted).model_copy(update=tables)


class Step(NamedTuple):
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
    start: float  # the wall clock at its first midnight
    steps: list[Step] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    trusted_on_day: float | None = None
    limit_kpa: float | None = None  # as last published
    trial: Trial | None = None
    fog_litres: float = 0.0

    def day_of(self, wall: float) -> float:
        return (wall - self.start) / DAY

    @property
    def warnings(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.raised and alert.severity != "info"]

    def stress_hours_so_far(self) -> list[float]:
        return list(accumulate(step.stressed * STEP_S / HOUR for step in self.steps))

    def figures(self) -> Figures:
        """Over the whole season, the days before trust included."""
        hours, steps = STEP_S / HOUR, self.steps
        offsets = [step.offsets for step in steps]
        return {
            "stress_hours": self.stress_hours_so_far()[-1],
            "carbon_mol_m2": STEP_S * sum(step.uptake_umol for step in steps) / 1e6,
            "humid_hours": hours * sum(step.air.vpd_kpa < 0.4 for step in steps),
            "offset_hours": hours * sum(each is not NEUTRAL and bool(each) for each in offsets),
            "fog_litres_m2": self.fog_litres,
            "changes_per_day": sum(a is not b and a != b for a, b in pairwise(offsets)) / (len(steps) * STEP_S / DAY),
        }


def mean_of(runs: list[Figures]) -> Figures:
    return {key: fmean(run[key] for run in runs) for key in runs[0]}


class Given(NamedTuple):
    """What no control can change."""

    outdoors: Outdoors
    lamps_umol: float
    water: float
    vigour: float
    open_in_comfort: float


@lru_cache(maxsize=20)  # each control runs on the same plants
def _given(seed: int, days: int, model: LeafModel, fault: str, house: House, zone: tzinfo) -> list[Given]:
    place = house.latitude or 0.0, house.longitude or 0.0
    twin, almanac, found = Plant(seed, model), Almanac(house, zone), []
    for index, outdoors in enumerate(islice(weather(seed, STEP_S, *place), round(days * DAY / STEP_S))):
        outdoors = replace(outdoors, light_umol=0.0) if house.lighting == "lamps" else outdoors
        lamps = LAMP_UMOL if almanac.lamp_hours(Moment(outdoors.wall, 0)) else 0
        twin.water, twin.vigour = FAULTS[fault](max(0.0, index * STEP_S / DAY - FAULT_DAY))
        twin.step(Air(24, 73.2, GLASS * outdoors.light_umol + lamps), STEP_S)
        found.append(Given(outdoors, lamps, twin.water, twin.vigour, twin.open_fraction))
    return found


def run_season(scenario: Scenario, microscope: Microscope | None = None) -> Season:
    seed, settings, control = scenario.seed, scenario.settings, scenario.control
    given = _given(seed, scenario.days, scenario.leaf_model, scenario.fault, scenario.house, scenario.zone)
    plant, house, season = Plant(seed, scenario.leaf_model), Greenhouse(), Season(given[0].outdoors.wall)
    controller = Controller(Setpoints(fog_below_pct=scenario.setpoint) if control == "fixed_rh" else Setpoints())
    camera, instruments = microscope or Microscope(seed, scenario.camera), Instruments(seed, scenario.fitted)
    source: Advice | VpdRule | None = None
    if control in ("advice", "ignored"):
        source = Advice(settings, scenario.zone, lambda: camera.sample(plant.open_fraction, house.air, INTERVAL_S))
    elif control == "vpd_rule":
        source = VpdRule(settings, scenario.zone, scenario.setpoint)
    offsets = NEUTRAL

    for index, (outdoors, lamps, water, vigour, open_in_comfort) in enumerate(given):
        plant.water, plant.vigour = water, vigour
        setpoints = controller.setpoints(house.air, outdoors.wall)
        if control == "fixed_vpd":
            setpoints = Setpoints(fog_below_pct=100 * (1 - scenario.setpoint / saturation_kpa(house.air.temperature_c)))
        if lamps:  # a screen shades only the sun, and where there is none the lamps are dimmed
            dimmed = offsets.light_pct > 0 or scenario.house.lighting == "lamps"
            lamps *= 1 + (offsets.light_pct / 100 if dimmed and control != "ignored" else 0)
        air = house.step(outdoors, setpoints, plant.conductance, STEP_S, lamps)
        plant.step(air, STEP_S)
        if source:  # each plant's device was started at another time, which gives each trial its own days
            offsets = source.decide(instruments.measure(air), Moment(outdoors.wall, DAY + seed + index * STEP_S))
            if control != "ignored":
                controller.receive(offsets, settings.crop.min_vpd_kpa, 1.5 * STEP_S, outdoors.wall)
        day = index * STEP_S / DAY
        season.steps.append(Step(day, air, plant.open_fraction, open_in_comfort, plant.uptake_umol(air), offsets))

    season.fog_litres = house.fog_litres
    if isinstance(source, Advice):
        season.alerts, season.trial = source.alerts, source.advisor.memory.modes.trial
        season.limit_kpa = source.limit_kpa
        season.trusted_on_day = source.trusted_at and season.day_of(source.trusted_at)
    return season
