"""Joins trust, baseline, policy, bounds and alerts around one state that can be saved."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

from pydantic import TypeAdapter

from agent.advice import baseline, policy
from agent.advice.alerts import Alert, AlertLatches, Kind
from agent.advice.bounds import SLACK, Governor
from agent.advice.camera import AGREEING, CameraRecord, Opening, pool
from agent.advice.daylight import Almanac, Daylight
from agent.advice.modes import Modes
from agent.advice.reasons import EXPLANATIONS, Reason
from agent.advice.setup import setup_problems
from agent.advice.spell import REST, Spell
from agent.advice.values import DAY, HOUR, MINUTE, NEUTRAL, Climate, Moment, Offsets, Sample
from agent.advice.watch import ClosureWatch, watch_camera
from agent.config.growing import Growing
from agent.core.command import Mode


@dataclass(frozen=True)
class Decision:
    reason: Reason
    offsets: Offsets = NEUTRAL
    detail: str = ""
    evidence: dict[str, Any] = field(default_factory=dict, compare=False)
    withheld: Reason | None = None  # why its offsets are only shown

    @property
    def text(self) -> str:
        return f"{EXPLANATIONS[self.reason]} {self.detail}".strip()


@dataclass
class Memory:
    """All that survives a restart. Neither of its clocks follows a step of the wall clock."""

    run: float = 0.0  # seconds spent running; bounds count these
    age: float = DAY  # the same plus time switched off; evidence ages by these
    wall: float | None = None
    cameras: dict[str, CameraRecord] = field(default_factory=dict)
    daylight: Daylight = field(default_factory=Daylight)
    day_ended: float = DAY
    governor: Governor = field(default_factory=Governor)
    cause: Reason = Reason.COMFORTABLE
    spell: Spell | None = None
    modes: Modes = field(default_factory=Modes)
    resting: tuple[Reason, float] = (Reason.NOT_APPLIED, 0.0)  # why, and until when
    closure: ClosureWatch = field(default_factory=ClosureWatch)
    duplicate_heard: float = 0.0
    climate_missing_for: float = 0.0
    climate_present_for: float = 0.0


_MEMORY = TypeAdapter(Memory)


class Advisor:
    """Call `observe` with each reading, and `decide` after each round of them and at least every five minutes."""

    def __init__(
        self,
        settings: Growing,
        cameras: list[str],
        interval_s: float,
        zone: tzinfo,
        saved: Any = None,
        longest_gap_s: float = 0,
        standing: Iterable[tuple[Kind, str | None]] = (),
    ) -> None:
        """`standing` names the alerts that an earlier run left raised, each with its camera."""
        self._alerts = AlertLatches(set(standing))
        self.settings, self._interval = settings, interval_s
        self._almanac = Almanac(settings.house, zone)
        self._problems = " ".join(setup_problems(settings, max(interval_s, longest_gap_s)))
        self.paused: set[str] = set()  # cameras
        self._steady: float | None = None
        self.memory = memory = _MEMORY.validate_python(saved) if saved else Memory()
        memory.cameras = {name: memory.cameras.get(name) or CameraRecord() for name in cameras}
        for camera in memory.cameras.values():
            camera.recent = []
        if memory.governor.offsets:
            memory.run += 2 * SLACK  # a crash: the offsets ran on past the last save, and then until they expired
            memory.governor.withdraw(memory.run)
        self._decided = memory.run

    def save(self) -> Any:
        """Plain JSON values."""
        return _MEMORY.dump_python(self.memory, mode="json")

    def standing(self) -> dict[str, Any]:
        """Each camera's trust and baseline, for people."""
        return {name: camera.standing(self.memory.age) for name, camera in self.memory.cameras.items()}

    def check_labels(self, camera: str, model: str | None, passed: bool, at: Moment) -> None:
        """The second way to trust: `model` was checked against the grower's open and closed labels for `camera`."""
        self._tick(at)
        record = self.memory.cameras[camera]
        record.use_model(model)
        record.trust.check_labels(passed, self.memory.age)

    def set_mode(self, mode: Mode, at: Moment) -> None:
        self._tick(at)
        self._switch(mode, at)

    def _switch(self, mode: Mode, at: Moment) -> None:
        withheld = self.memory.modes.withheld
        self.memory.modes.switch(mode, int(at.wall + at.steady), self.memory.age)
        if withheld != self.memory.modes.withheld:
            self.memory.governor.withdraw(self.memory.run)

    def forget_leaf(self, camera: str) -> None:
        """What it read of the old leaf says nothing of the new one."""
        self.memory.cameras[camera].recent = []

    def heard_duplicate(self, at: Moment) -> None:
        """Another device is publishing under our id."""
        self._tick(at)
        self.memory.duplicate_heard = self.memory.age

    def observe(self, sample: Sample, climate: Climate, at: Moment) -> None:
        self._follow_light(climate, at)
        memory, camera = self.memory, self.memory.cameras[sample.camera]
        if memory.age - camera.last_usable > self._patience + self._interval:
            camera.recent = []
        conditions = baseline.conditions(memory.daylight.felt_umol, climate, self.settings.crop)
        camera.add(sample, memory.daylight, conditions, self._calm(climate), memory.age)

    def decide(self, climate: Climate, at: Moment) -> tuple[Decision, list[Alert]]:
        """The advice for now, and the alerts raised or cleared since the last call."""
        self._follow_light(climate, at)
        memory = self.memory
        elapsed, self._decided = memory.run - self._decided, memory.run
        self._watch(climate, elapsed, at.wall)
        found = self._opening(climate)
        if isinstance(found, Opening):
            decision = self._advise(found, climate, elapsed, at.wall)
        else:
            decision = found
            memory.governor.withdraw(memory.run)
        if not memory.governor.offsets:
            memory.spell, memory.cause = None, Reason.COMFORTABLE
        if (trial := memory.modes.running_trial) and not (trial.today or memory.daylight.is_day):
            trial.end_day()
        if trial and trial.today and memory.daylight.felt_umol >= self.settings.crop.dim_umol:
            opening = found.mean if isinstance(found, Opening) else None
            trial.today.add(opening, opening is not None and opening < 0.8, climate, elapsed)
        return replace(decision, withheld=memory.modes.withheld), self._alerts.collect()

    def withdraw(self, reason: Reason, at: Moment) -> Decision:
        self._tick(at)
        self.memory.governor.withdraw(self.memory.run)
        return Decision(reason)

    @property
    def _patience(self) -> float:
        """A reading older than this no longer shows the present."""
        return min(max(2.5 * self._interval, 2 * MINUTE), 75 * MINUTE)

    @property
    def _duplicate_is_near(self) -> bool:
        return self.memory.age - self.memory.duplicate_heard < 15 * MINUTE

    def _tick(self, at: Moment) -> None:
        memory = self.memory
        if self._steady is not None:
            memory.run += at.steady - self._steady
            memory.age += at.steady - self._steady
        elif memory.wall is not None:
            memory.age += max(0.0, at.wall - memory.wall)
        self._steady, memory.wall = at.steady, at.wall
        if memory.modes.configured != self.settings.advice.mode:
            memory.modes.configured = self.settings.advice.mode
            self._switch(self.settings.advice.mode, at)

    def _follow_light(self, climate: Climate, at: Moment) -> None:
        self._tick(at)
        memory, daylight = self.memory, self.memory.daylight
        daylight.update(self._almanac, climate, at.wall, memory.age)
        if (daylight.last_dusk or 0) > memory.day_ended or memory.age - memory.day_ended > 1.5 * DAY:
            memory.day_ended = memory.age
            memory.closure.end_day()
            if trial := memory.modes.running_trial:
                trial.end_day()
            for camera in memory.cameras.values():
                camera.baseline.end_day(memory.age)

    def _climate_is_missing(self, climate: Climate) -> bool:
        sensors = self.settings.climate
        no_temperature = sensors.temperature is not None and climate.temperature_c is None
        return no_temperature or (sensors.humidity is not None and climate.humidity_pct is None)

    def _calm(self, climate: Climate) -> bool:
        """Nothing that we know of, or are doing, moves the stomata."""
        memory, crop = self.memory, self.settings.crop
        hours_of_light = memory.daylight.lasted(memory.age) / HOUR if memory.daylight.is_day else 0
        if hours_of_light < 1 or memory.daylight.felt_umol < crop.dim_umol:
            return False
        if memory.governor.offsets or self._climate_is_missing(climate) or (climate.felt_c or 0) > crop.hot_c - 2:
            return False
        if (vpd := climate.felt_vpd_kpa) is None:
            return hours_of_light < 4.5  # mornings are the best guess
        return vpd < crop.dry_vpd_kpa - 0.3 * (crop.dry_vpd_kpa - crop.min_vpd_kpa)

    def _watch(self, climate: Climate, elapsed: float, wall: float) -> None:
        memory, alerts, cam = self.memory, self._alerts, self.settings.crop.cam
        trusted = any(camera.trust.holds(memory.age) for camera in memory.cameras.values())
        hopeless = bool(self._problems) and not cam and not (trusted and memory.daylight.known)
        alerts.update(Kind.CANNOT_EARN_TRUST, None, wall, hopeless, trusted or not self._problems, self._problems)
        alerts.update(Kind.DUPLICATE_DEVICE, None, wall, self._duplicate_is_near, True)
        if self._climate_is_missing(climate) or (self.settings.climate.light and not memory.daylight.known):
            memory.climate_missing_for, memory.climate_present_for = memory.climate_missing_for + elapsed, 0.0
        else:
            memory.climate_missing_for, memory.climate_present_for = 0.0, memory.climate_present_for + elapsed
        alerts.update(
            Kind.NO_CLIMATE, None, wall, memory.climate_missing_for >= HOUR, memory.climate_present_for >= HOUR
        )
        for name, camera in memory.cameras.items():
            if name not in self.paused:
                camera.watched += elapsed
                camera.blind_daytime += elapsed if memory.daylight.is_day or not memory.daylight.known else 0
            camera.trust.review(memory.age, cam=cam, light_is_guessed=not self.settings.climate.light)
            watch_camera(alerts, name, camera, self._interval, bool(self.settings.climate.light), wall, memory.age)
        for kind, source in list(alerts.standing):
            alerts.update(kind, source, wall, rise=False, clear=source is not None and source not in memory.cameras)

    def _opening(self, climate: Climate) -> Opening | Decision:
        """What the cameras agree on, or the doubt that makes advice neutral."""
        memory, daylight = self.memory, self.memory.daylight
        if self._duplicate_is_near:
            return Decision(Reason.DUPLICATE_DEVICE)
        if self.settings.crop.cam:
            return Decision(Reason.CAM_CROP)
        if not (working := [camera for name, camera in memory.cameras.items() if name not in self.paused]):
            return Decision(Reason.PAUSED)
        trusted = [camera for camera in working if camera.trust.holds(memory.age)]
        fresh = [c for c in trusted if c.usable_in_a_row and memory.age - c.last_usable <= self._patience]
        ready = [camera for camera in fresh if len(camera.recent) == AGREEING]
        doubts = {
            Reason.NO_DAYLIGHT: not daylight.known,
            Reason.UNTRUSTED: not trusted,
            Reason.NIGHT: not daylight.is_day,
            Reason.NO_READING: 2 * len(fresh) < len(trusted),
            Reason.NO_CLIMATE: self._climate_is_missing(climate),
            Reason.DAWN: daylight.lasted(memory.age) < HOUR,
            Reason.LEARNING: not ready,
        }
        if (doubt := next((reason for reason, found in doubts.items() if found), None)) is None:
            return pool([camera for camera in ready if not camera.unresponsive] or ready)
        if doubt is Reason.UNTRUSTED:
            lacks = (f"{name}: {c.trust.lacks}." for name, c in memory.cameras.items())
            return Decision(doubt, detail=self._problems or " ".join(lacks))
        return Decision(doubt)

    def _advise(self, opening: Opening, climate: Climate, elapsed: float, wall: float) -> Decision:
        memory, governor, settings = self.memory, self.memory.governor, self.settings
        light = memory.daylight.light_umol or 0
        lamps_on = self._almanac.lamp_hours(wall) if climate.lamps_on is None else climate.lamps_on
        lamps_may_run = settings.house.lighting != "sun" and bool(lamps_on)
        responsive = not all(camera.unresponsive for camera in memory.cameras.values())
        situation = policy.Situation(opening, climate, light, lamps_may_run, responsive)
        proposal = policy.propose(situation, policy.Proposal(memory.cause, governor.offsets), settings)

        failure = memory.spell.judge(opening, climate, governor.offsets, memory.run) if memory.spell else None
        if failure and memory.modes.withheld:
            failure = Reason.NOT_APPLIED
        if failure:
            memory.resting = (failure, memory.run + REST[failure])
        memory.closure.update(
            self._alerts,
            opening,
            climate,
            proposal.reason,
            aided=bool(governor.offsets),
            outlasted=failure is Reason.DID_NOT_HELP and memory.cause is not Reason.DIM,
            full_light=self._full_light(climate, lamps_may_run),
            dry_vpd_kpa=settings.crop.dry_vpd_kpa,
            elapsed=elapsed,
            wall=wall,
        )
        reason = self._steer(proposal, opening, climate, wall)
        evidence = {"opening": [round(share, 2) for share in opening.rounds], "wish": proposal.reason.value}
        return Decision(reason, governor.offsets, evidence=evidence)

    def _full_light(self, climate: Climate, lamps_on: bool) -> bool:
        crop, vpd = self.settings.crop, climate.felt_vpd_kpa
        guessed = climate.light_umol is None and not lamps_on
        if guessed and vpd is not None and vpd < (crop.min_vpd_kpa + crop.dry_vpd_kpa) / 2:
            return False  # damp air under a high sun: probably overcast
        return self.memory.daylight.felt_umol >= crop.dim_umol * (1 if lamps_on else 4)

    def _steer(self, proposal: policy.Proposal, opening: Opening, climate: Climate, wall: float) -> Reason:
        memory, governor, settings = self.memory, self.memory.governor, self.settings
        stops = {
            memory.resting[0]: memory.run < memory.resting[1],
            Reason.DAILY_CAP: bool(proposal.offsets or governor.offsets) and governor.capped(settings, memory.run),
        }
        if stop := next((reason for reason, found in stops.items() if found), None):
            governor.withdraw(memory.run)
            return stop
        margin = settings.advice.dry_before_dusk.total_seconds()
        near_dusk = bool(proposal.offsets or governor.offsets) and memory.daylight.dusk_within(
            margin, self._almanac, wall, memory.age
        )
        governor.steer(proposal.offsets, climate, near_dusk, settings, memory.run)
        if not governor.offsets:
            return Reason.HELD_BACK if proposal.offsets else proposal.reason
        memory.spell = memory.spell or Spell(climate, opening.mean, memory.run, memory.run)
        if not proposal.offsets:
            return Reason.EASING
        memory.cause = proposal.reason
        return proposal.reason
