"""What can steer the simulated house: the real advisor, or its rules with a fixed limit and no camera."""

from collections.abc import Callable
from datetime import tzinfo
from random import Random
from typing import Literal

from agent.advice import policy
from agent.advice.advisor import Advisor
from agent.advice.alerts import Alert
from agent.advice.daylight import Almanac
from agent.advice.memory import Memory
from agent.advice.steering import Steering
from agent.advice.values import MINUTE, Climate, Moment, Offsets, Sample
from agent.config.growing import Growing
from agent.simulation.plant import Air

INTERVAL_S = 10 * MINUTE
HYGROMETER_ERROR = 5  # points, at most
Fitted = Literal["all", "air", "none"]  # temperature, humidity and light; the first two; no sensors


class Instruments:
    """The agent's own sensors. The house keeps its setpoints by perfect ones."""

    def __init__(self, seed: int, fitted: Fitted) -> None:
        self._random, self._fitted = Random(f"sensors {seed}"), fitted
        self._bias = self._random.uniform(-HYGROMETER_ERROR, HYGROMETER_ERROR)

    def measure(self, air: Air) -> Climate:
        if self._fitted == "none":
            return Climate()
        gauss = self._random.gauss
        light = air.light_umol * gauss(1, 0.02) if self._fitted == "all" else None
        return Climate(gauss(air.temperature_c, 0.1), min(100.0, gauss(air.humidity_pct + self._bias, 1)), light)


class Advice:
    def __init__(self, settings: Growing, zone: tzinfo, photograph: Callable[[], Sample]) -> None:
        self.advisor, self._photograph = Advisor(settings, {"leaf-1": "simulated"}, INTERVAL_S, zone), photograph
        self.alerts: list[Alert] = []
        self.trusted_at: float | None = None
        self.limit_kpa: float | None = None

    def decide(self, climate: Climate, at: Moment) -> Offsets:
        if at.wall % INTERVAL_S == 0:
            self.advisor.observe(self._photograph(), climate, at)
        decision, alerts = self.advisor.decide(climate, at)
        self.alerts += alerts
        self.limit_kpa = decision.limit_kpa
        if self.trusted_at is None and self.advisor.memory.cameras["leaf-1"].trust.ever:
            self.trusted_at = at.wall
        return decision.sent


class VpdRule:
    """The advisor's policy, levers and bounds, with a limit that the grower has picked. It needs no trust."""

    def __init__(self, settings: Growing, zone: tzinfo, limit_kpa: float) -> None:
        self._settings, self._limit, self._almanac = settings, limit_kpa, Almanac(settings.house, zone)
        self._memory = Memory(opened_today=True)
        self._memory.modes.mode = "advise"
        self._steering = Steering(settings, self._memory, self._almanac)

    def decide(self, climate: Climate, at: Moment) -> Offsets:
        memory = self._memory
        memory.run = memory.age = at.steady
        memory.daylight.update(self._almanac, climate, at, memory.age)
        memory.follow_air(climate)
        situation = policy.Situation(
            None, self._limit, climate, memory.air, memory.daylight.light_umol or 0, False, True
        )
        self._steering.steer(policy.propose(situation, self._steering.held, self._settings), None, climate, at)
        return memory.governor.offsets
