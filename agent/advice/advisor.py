"""Joins trust, the crop's limit, the policy, steering and alerts around one state that can be saved."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timezone, tzinfo
from typing import Any

from agent.advice import baseline, policy
from agent.advice.alerts import Alert, AlertLatches, Kind
from agent.advice.camera import AGREEING, CameraRecord, Opening, Setting, pool
from agent.advice.daylight import Almanac
from agent.advice.limit import AT_THE_LIMIT, crop_limit
from agent.advice.memory import Memory
from agent.advice.reasons import Reason
from agent.advice.setup import setup_problems
from agent.advice.steering import Decision, Steering
from agent.advice.values import DAY, HOUR, MINUTE, Climate, Moment, Sample, grams_per_m3
from agent.advice.watch import blind_after, firm, watch_camera
from agent.config.growing import Growing
from agent.core.clock import timestamp
from agent.core.command import Mode

_SENSORS = {
    "temperature": "temperature_c",
    "humidity": "humidity_pct",
    "light": "light_umol",
    "co2": "co2_ppm",
    "leaf_temperature": "leaf_temperature_c",
}


class Advisor:
    """Call `observe` with each reading, and `decide` after each round of them and at least every five minutes."""

    def __init__(
        self,
        settings: Growing,
        cameras: Mapping[str, str],
        interval_s: float,
        zone: tzinfo,
        saved: Memory | None = None,
        longest_gap_s: float = 0,
        standing: Iterable[tuple[Kind, str | None]] = (),
    ) -> None:
        """`cameras` gives each one's source. `standing` names the alerts that an earlier run left raised."""
        self._alerts = AlertLatches(set(standing))
        self.settings, self._interval = settings, interval_s
        self._almanac = Almanac(settings.house, zone, lamps_report=settings.climate.lamps is not None)
        self._problems = " ".join(setup_problems(settings, max(interval_s, longest_gap_s)))
        self._sensors = {name: key for name, key in _SENSORS.items() if name in settings.climate.inputs}
        # A reading older than this no longer shows the present.
        self._patience = min(max(2.5 * interval_s, 45 * MINUTE), 75 * MINUTE)
        self.paused: set[str] = set()  # cameras
        self._steady: float | None = None
        self._lacking = ""  # which sensors cannot be used now

        self.memory = memory = saved or Memory()
        same = {name: old for name, old in memory.cameras.items() if old.source in (None, cameras.get(name))}
        memory.cameras = {name: replace(same.get(name, CameraRecord()), source=cameras[name]) for name in cameras}
        memory.wake()
        self._steering, self._decided = Steering(settings, memory, self._almanac), memory.run

    def standing(self) -> dict[str, Any]:
        """Each camera's trust and baseline, for people."""
        memory, found = self.memory, {}
        for name, camera in memory.cameras.items():
            trust, likely_at = camera.trust, None
            progress, wait = trust.outlook(memory.age)
            if wait is not None and memory.wall is not None and not (self._problems or memory.undated_for):
                likely_at = timestamp(datetime.fromtimestamp(HOUR * round((memory.wall + wait) / HOUR), timezone.utc))
            found[name] = {
                "trusted": trust.holds(memory.age),
                "by": trust.proofs(memory.age),
                "lacks": None if trust.holds(memory.age) else trust.lacks,
                "progress": round(progress, 2),
                "likely_at": likely_at,
                "baseline": round(max(camera.baseline.known.values(), default=0), 2) or None,
            }
        return found

    def check_labels(self, camera: str, model: str | None, passed: bool, at: Moment) -> None:
        """The second way to trust: `model` was checked against the grower's open and closed labels for `camera`."""
        self._tick(at)
        record = self.memory.cameras[camera]
        record.use_model(model)
        record.trust.check_labels(passed, self.memory.age)

    def set_mode(self, mode: Mode, at: Moment) -> None:
        self._tick(at)
        self._switch(mode, at)

    def ask_for_test(self, at: Moment) -> None:
        self._tick(at)
        self._steering.ask_for_test()

    def forget_leaf(self, camera: str) -> None:
        """What it read of the old leaf says nothing of the new one."""
        self.memory.cameras[camera].recent = []

    def heard_duplicate(self, at: Moment) -> None:
        """Another device is publishing under our id."""
        self._tick(at)
        self.memory.duplicate_heard = self.memory.age

    def observe(self, sample: Sample, climate: Climate, at: Moment) -> None:
        climate = self._follow_climate(climate, at)
        memory, camera, crop = self.memory, self.memory.cameras[sample.camera], self.settings.crop
        if memory.age - camera.last_usable > self._patience + self._interval:
            camera.recent = []
        setting = None
        if memory.daylight.known and not ("light" in self._sensors and climate.light_umol is None):
            setting = Setting(
                memory.daylight,
                baseline.conditions(memory.daylight.felt_umol, climate, crop),
                self._calm(climate),
                None if self._lacking or climate.felt_vpd_kpa is None else memory.air.vpd.slow,
                memory.air.vpd.steady,
                self._full_light(climate, at),
                crop.dry_vpd_kpa,
            )
        camera.add(sample, setting, memory.age)

    def decide(self, climate: Climate, at: Moment) -> tuple[Decision, list[Alert]]:
        """The advice for now, and the alerts raised or cleared since the last call."""
        climate, memory = self._follow_climate(climate, at), self.memory
        elapsed, self._decided = memory.run - self._decided, memory.run
        self._watch(elapsed, at.wall)
        trusted = [c for name, c in memory.cameras.items() if name not in self.paused and c.trust.holds(memory.age)]
        opening, limit = self._opening(trusted), crop_limit(camera.limit for camera in trusted)
        memory.opened_today |= memory.daylight.is_day and opening is not None and opening.mean > 0.5
        self._record_trial(opening, climate, elapsed)

        if (decision := self._steering.test(climate, self._forbidden(), at)) is None:
            if decision := self._doubt(trusted, learning=opening is None and limit is None, at=at):
                memory.withdraw()
            else:
                decision = self._advise(trusted, opening, limit, climate, elapsed, at)
            if withheld := memory.modes.withheld:
                decision = replace(decision, withheld=withheld)
        if limit is not None:
            deficit = grams_per_m3(limit, memory.air.temperature.slow)
            decision = replace(decision, limit_kpa=round(limit, 2), limit_g_m3=round(deficit, 1))
        return decision, self._alerts.collect()

    def withdraw(self, reason: Reason, at: Moment) -> Decision:
        self._tick(at)
        self.memory.withdraw()
        return Decision(reason)

    def _tick(self, at: Moment) -> None:
        self.memory.advance(0.0 if self._steady is None else at.steady - self._steady, at)
        self._steady = at.steady
        if self.memory.modes.configured != self.settings.advice.mode:
            self.memory.modes.configured = self.settings.advice.mode
            self._switch(self.settings.advice.mode, at)

    def _switch(self, mode: Mode, at: Moment) -> None:
        modes, withheld = self.memory.modes, self.memory.modes.withheld
        modes.switch(mode, int(at.wall + at.steady), self.memory.age)
        if withheld != modes.withheld:
            self.memory.withdraw()

    def _follow_climate(self, climate: Climate, at: Moment) -> Climate:
        """Returns the part of it that can be believed."""
        self._tick(at)
        memory, daylight = self.memory, self.memory.daylight
        missing = [name for name, key in self._sensors.items() if getattr(climate, key) is None]
        self._lacking = f"There is no value for {', '.join(missing)}." if missing else ""
        if self._almanac.contradicts(climate, at):
            self._lacking = "The light sensor reads day while the sun is down and no lamps are known to be on."
            climate = replace(climate, light_umol=None)
        daylight.update(self._almanac, climate, at, memory.age)
        if not self._lacking:
            memory.follow_air(climate)
        if (daylight.last_dusk or 0) > memory.day_ended or memory.age - memory.day_ended > 1.5 * DAY:
            self._end_day()
        return climate

    def _end_day(self) -> None:
        memory = self.memory
        memory.day_ended, memory.opened_today = memory.age, False
        memory.closure.end_day()
        for camera in memory.cameras.values():
            camera.end_day(memory.age)
        if trial := memory.modes.running_trial:
            trial.end_day()
            memory.withdraw()

    def _calm(self, climate: Climate) -> bool:
        """Nothing that we know of, or are doing, moves the stomata."""
        memory, crop = self.memory, self.settings.crop
        hours_of_light = memory.daylight.lasted(memory.age) / HOUR if memory.daylight.is_day else 0
        if hours_of_light < 1 or memory.daylight.felt_umol < crop.dim_umol:
            return False
        if memory.governor.offsets or self._lacking or (climate.felt_c or 0) > crop.hot_c - 2:
            return False
        if (vpd := climate.felt_vpd_kpa) is None:
            return hours_of_light < 4.5  # mornings are the best guess
        return max(vpd, memory.air.vpd.slow) < crop.calm_vpd_kpa

    def _lamps_on(self, climate: Climate, at: Moment) -> bool:
        return bool(self._almanac.lamps(at, climate.lamps_on))

    def _full_light(self, climate: Climate, at: Moment) -> bool:
        """There is so much light that a lack of it cannot explain closure."""
        crop, vpd, light = self.settings.crop, climate.felt_vpd_kpa, self.memory.daylight.felt_umol
        if light < crop.dim_umol or self.memory.daylight.lasted(self.memory.age) < HOUR:
            return False
        if self._lamps_on(climate, at):
            return True
        if climate.light_umol is None and vpd is not None:
            # Under a high sun, air that is damp or is becoming so tells of clouds.
            return light > policy.HIGH_SUN_UMOL and vpd > max(crop.calm_vpd_kpa, 0.9 * self.memory.air.vpd.slow)
        return light >= crop.dim_umol * baseline.LIGHT_CLASSES[-1]

    @property
    def _duplicate_is_near(self) -> bool:
        return self.memory.age - self.memory.duplicate_heard < 15 * MINUTE

    def _watch(self, elapsed: float, wall: float) -> None:
        memory, alerts, cam = self.memory, self._alerts, self.settings.crop.cam
        light_is_measured = "light" in self._sensors
        guessed = not light_is_measured and self.settings.house.lighting != "lamps"
        for name, camera in memory.cameras.items():
            if name not in self.paused:
                camera.watched += elapsed
                camera.blind_daytime += elapsed if memory.daylight.is_day or not memory.daylight.known else 0
            camera.trust.review(memory.age, camera.scale, cam=cam, light_is_guessed=guessed)
            watch_camera(alerts, name, camera, self._interval, light_is_measured, wall, memory.age)
        for kind, gone in [alert for alert in alerts.standing if alert[1] and alert[1] not in memory.cameras]:
            alerts.update(kind, gone, wall, rise=False, clear=True)
        trusted = any(camera.trust.holds(memory.age) for camera in memory.cameras.values())
        hopeless = bool(self._problems) and not cam and not (trusted and memory.daylight.known)
        alerts.update(Kind.CANNOT_EARN_TRUST, None, wall, hopeless, trusted or not self._problems, self._problems)
        alerts.update(Kind.DUPLICATE_DEVICE, None, wall, self._duplicate_is_near, True)

        memory.ready_for = memory.ready_for + elapsed if trusted and not cam else 0.0
        ready = trusted and not cam and memory.modes.mode == "observe" and memory.ready_for < DAY
        alerts.update(Kind.READY_TO_ADVISE, None, wall, ready, True)

        if self._lacking:
            memory.climate_missing_for, memory.climate_present_for = memory.climate_missing_for + elapsed, 0.0
        else:
            memory.climate_missing_for, memory.climate_present_for = 0.0, memory.climate_present_for + elapsed
        missing, present = memory.climate_missing_for >= HOUR, memory.climate_present_for >= HOUR
        alerts.update(Kind.NO_CLIMATE, None, wall, missing, present, self._lacking)

    def _opening(self, trusted: list[CameraRecord]) -> Opening | None:
        """What the cameras agree on now."""
        ready = [c for c in trusted if len(c.recent) == AGREEING and self.memory.age - c.last_usable <= self._patience]
        return pool([camera for camera in ready if not camera.unresponsive] or ready) if ready else None

    def _record_trial(self, opening: Opening | None, climate: Climate, elapsed: float) -> None:
        daylight = self.memory.daylight
        if not (trial := self.memory.modes.running_trial):
            return
        if trial.today is None and not daylight.is_day:
            trial.end_day()
        if trial.today and daylight.felt_umol >= self.settings.crop.dim_umol:
            share = opening.mean if opening else None
            trial.today.add(share, share is not None and share < AT_THE_LIMIT, climate, elapsed)

    def _forbidden(self) -> Reason | None:
        """What rules out every offset, even that of a test."""
        if self._duplicate_is_near:
            return Reason.DUPLICATE_DEVICE
        return Reason.PAUSED if self.paused.issuperset(self.memory.cameras) else None

    def _doubt(self, trusted: list[CameraRecord], learning: bool, at: Moment) -> Decision | None:
        """The first reason why advice must be neutral. Losing a sensor or the date only ever leads here."""
        memory, daylight = self.memory, self.memory.daylight
        if reason := self._forbidden() or (Reason.CAM_CROP if self.settings.crop.cam else None):
            return Decision(reason)
        if memory.waits_for_date or not (at.dated or daylight.known):
            return Decision(Reason.CLOCK_UNTRUSTED)
        if not daylight.known:
            return Decision(Reason.NO_DAYLIGHT)
        if not trusted:
            lacks = (f"{name}: {camera.trust.lacks}." for name, camera in memory.cameras.items())
            return Decision(Reason.UNTRUSTED, detail=self._problems or " ".join(lacks))
        if not daylight.is_day:
            return Decision(Reason.NIGHT)
        # What was learnt carries advice over refused frames. Without it, only a fresh reading will do.
        wait = self._patience if learning else blind_after(self._interval)
        if 2 * sum(memory.age - camera.last_usable <= wait for camera in trusted) < len(trusted):
            return Decision(Reason.NO_READING)
        if self._lacking:
            return Decision(Reason.NO_CLIMATE, detail=self._lacking)
        if daylight.lasted(memory.age) < HOUR:
            return Decision(Reason.DAWN)
        return Decision(Reason.LEARNING) if learning else None

    def _advise(
        self,
        trusted: list[CameraRecord],
        opening: Opening | None,
        limit: float | None,
        climate: Climate,
        elapsed: float,
        at: Moment,
    ) -> Decision:
        memory, steering = self.memory, self._steering
        responsive = not all(camera.unresponsive for camera in memory.cameras.values())
        light, lamps_on = memory.daylight.light_umol or 0, self._lamps_on(climate, at)
        situation = policy.Situation(opening, limit, climate, memory.air, light, lamps_on, responsive)
        proposal = policy.propose(situation, steering.held, self.settings)
        if opening:
            failure = steering.judge_spell(opening, climate)
            memory.closure.update(
                self._alerts,
                opening,
                climate,
                proposal.reason,
                tolerance=max(firm(c.limit.lately, c, "light" in self._sensors) for c in trusted),
                aided=bool(memory.governor.offsets),
                outlasted=failure is Reason.DID_NOT_HELP and memory.cause is not Reason.DIM,
                full_light=self._full_light(climate, at),
                dry_vpd_kpa=self.settings.crop.dry_vpd_kpa,
                elapsed=elapsed,
                wall=at.wall,
            )
        reason = steering.steer(proposal, opening, climate, at)
        rounds = [round(share, 2) for share in opening.rounds] if opening else []
        return Decision(reason, steering.governor.offsets, evidence={"opening": rounds, "wish": proposal.reason.value})
