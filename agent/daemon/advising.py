"""Feeds the advisor, and stores and publishes what it decides."""

import logging
from collections import deque
from datetime import datetime, timezone
from math import inf
from typing import Any

from agent.advice.advisor import Advisor
from agent.advice.alerts import Kind
from agent.advice.bounds import SLACK
from agent.advice.memory import Memory
from agent.advice.message import REPEAT_S, Advice, advice_message
from agent.advice.reasons import Reason
from agent.advice.steering import Decision
from agent.advice.values import HOUR, Moment, Sample
from agent.config import Config
from agent.core.analysis import Status
from agent.core.clock import Clock, timestamp
from agent.core.command import MODES, Command
from agent.core.part import Part
from agent.core.reading import Reading
from agent.daemon.alerts import Alerts
from agent.daemon.clock_trust import is_trusted
from agent.daemon.scheduler import Scheduler
from agent.daemon.timetable import gaps_s
from agent.mqtt.link import Link
from agent.mqtt.sensors import ClimateSensors
from agent.storage.advice import add_advice
from agent.storage.database import HistoryError
from agent.storage.store import History

log = logging.getLogger(__name__)

SAVE_WHILE_NEUTRAL_S = HOUR / 2  # spares the card; a crash loses only that much evidence
RETRY_S = 10.0


class Advising(Part):
    """No offset is sent unless it has been stored, together with the state that bounds the next one."""

    def __init__(
        self,
        config: Config,
        clock: Clock,
        history: History,
        link: Link,
        sensors: ClimateSensors,
        scheduler: Scheduler,
        alerts: Alerts,
    ) -> None:
        self._config, self._clock, self._history, self._link = config, clock, history, link
        self._sensors, self._scheduler, self._alerts = sensors, scheduler, alerts
        self._saved = history.saved("advisor", Memory)
        shortest, longest = gaps_s(config.schedule, config.zone, clock)
        kinds = {kind.value: kind for kind in Kind}
        standing = [(kinds[alert["code"]], alert["camera"]) for alert in alerts.standing if alert["code"] in kinds]
        cameras = {camera.id: str(camera.source) for camera in config.cameras}
        self._advisor = Advisor(config.growing, cameras, shortest, config.zone, self._saved.load(), longest, standing)
        self.current: Advice | None = None  # as last published, or as it would have been without a broker
        self._logged: Decision | None = None
        self._unstored: deque[dict[str, Any]] = deque(maxlen=100)
        self._sent: Decision | None = None
        self._readings: dict[str, str] = {}
        self._leaves: dict[str, str] = {}
        self._save_at = self._repeat_at = -inf

    def check_labels(self, camera: str, model_hash: str, passed: bool) -> None:
        """Grants trust for 30 days, or ends it: `model_hash` was checked against the grower's labels."""
        if camera not in self._advisor.memory.cameras:
            return
        self._advisor.check_labels(camera, model_hash, passed, self._now)
        self._history.add_event("label_check", "passed" if passed else "failed", camera)
        self._save_at = -inf

    def heard_duplicate(self) -> None:
        self._advisor.heard_duplicate(self._now)

    def on_reading(self, reading: Reading) -> None:
        self._readings[reading.camera] = reading.id
        if self._leaves.get(reading.camera, reading.leaf_id) != reading.leaf_id:  # it may have slipped
            self._advisor.forget_leaf(reading.camera)
        self._leaves[reading.camera] = reading.leaf_id
        self._advisor.observe(_sample(reading), self._sensors.climate, self._now)

    def on_command(self, command: Command) -> None:
        if command.action == "leaf_changed":
            for camera in filter(command.concerns, self._advisor.memory.cameras):
                self._advisor.forget_leaf(camera)
        elif command.action == "test_advice":
            self._advisor.ask_for_test(self._now)
        elif command.action in MODES and command.action != self._advisor.memory.modes.mode:
            self._advisor.set_mode(command.action, self._now)
            self._save_at = -inf
            self._history.add_event("mode_changed", command.action)

    def on_connect(self) -> None:
        self._repeat_at = -inf

    def tick(self) -> None:
        self._advisor.paused = self._scheduler.paused
        decision, alerts = self._advisor.decide(self._sensors.climate, self._now)
        self._issue(decision, save=bool(alerts))
        for alert in alerts:
            problem = alert.message if alert.raised else None
            self._alerts.set(alert.kind.value, problem, alert.severity, alert.camera, alert.evidence or None)

    def health(self) -> dict[str, Any]:
        modes, trust = self._advisor.memory.modes, self._advisor.standing()
        ready = any(camera["trusted"] for camera in trust.values())
        return {"mode": modes.mode, "ready": ready, "trust": trust, "trial": modes.trial and modes.trial.report()}

    def stop(self) -> None:
        self._issue(self._advisor.withdraw(Reason.SHUTDOWN, self._now), save=True)

    @property
    def _now(self) -> Moment:
        now, believed = self._clock.now(), self._advisor.memory.wall
        dated = is_trusted(now, None if believed is None else datetime.fromtimestamp(believed, timezone.utc))
        return Moment(now.timestamp(), self._clock.monotonic(), dated)

    def _issue(self, decision: Decision, save: bool) -> None:
        now = self._now
        if save or decision != self._logged or now.steady >= self._save_at:
            stored = self._store(decision)
            if not stored and decision.offsets:
                decision = self._advisor.withdraw(Reason.STORAGE_FAULT, now)
            if not stored and decision != self._logged:  # or the history would show a withdrawn offset as standing
                self._unstored.append(self._row(decision))
            self._logged = decision
            wait = SLACK if decision.offsets else SAVE_WHILE_NEUTRAL_S
            self._save_at = now.steady + (wait if stored else RETRY_S)
        if decision != self._sent or now.steady >= self._repeat_at:
            self._sent, self._repeat_at = decision, now.steady + REPEAT_S
            self.current = advice_message(decision, self._advisor.settings, self._config.device_id, now.wall)
            self._link.publish(self._link.topic("advice"), self.current.model_dump_json(by_alias=True))

    def _store(self, decision: Decision) -> bool:
        changed = decision != self._logged
        try:
            with self._history.transaction() as connection:
                self._saved.save(self._advisor.memory)
                for row in [*self._unstored, *([self._row(decision)] if changed else [])]:
                    add_advice(connection, row)
        except HistoryError:
            return False
        self._unstored.clear()
        if changed:
            log.info("Advice: %s. %s", decision.offsets, decision.text)
        return True

    def _row(self, decision: Decision) -> dict[str, Any]:
        return {
            "at": timestamp(self._clock.now()),
            "cause": decision.reason.value,
            "reason_code": decision.reason.code,
            "reason": decision.text,
            "light_offset_pct": decision.offsets.light_pct,
            "temperature_offset_c": decision.offsets.temperature_c,
            "humidity_offset_pct": decision.offsets.humidity_pct,
            "observed_only": int(decision.withheld is not None),
            "evidence": decision.evidence
            | {
                "vpd_limit_kpa": decision.limit_kpa,
                "climate": self._sensors.climate.summary(),
                "readings": self._readings,
                "trust": self._advisor.standing(),
            },
        }


def _sample(reading: Reading) -> Sample:
    return Sample(
        camera=reading.camera,
        open=reading.open,
        closed=reading.closed,
        unreadable=reading.unreadable,
        ok=reading.status is Status.OK,
        brightness=reading.brightness,
        sharpness=reading.sharpness,
        series_id=reading.series_id,
        model=reading.model_hash,
        width_px=reading.mean_pore_width_px,
        relative_opening=reading.relative_opening,
    )
