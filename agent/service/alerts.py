"""Raises and clears alerts. Each change is announced once, and those that stand survive a restart."""

import logging
from collections import deque
from contextlib import suppress
from typing import Any
from uuid import uuid4

from agent.advice.alerts import Severity
from agent.clock import Clock, timestamp
from agent.history.database import HistoryError
from agent.history.store import History
from agent.mqtt.link import Link
from agent.service.loop import Part

log = logging.getLogger(__name__)

_SEVERITY_CODES = {"info": 0, "warning": 1, "critical": 2}


class Alerts(Part):
    def __init__(self, device_id: str, history: History, link: Link, clock: Clock) -> None:
        self._device_id, self._history, self._link, self._clock = device_id, history, link, clock
        self._standing: dict[tuple[str, str | None], dict[str, Any]] = {
            (alert["code"], alert["camera"]): alert for alert in history.recall("alerts", [])
        }
        self._unstored: deque[tuple[dict[str, Any], Any]] = deque(maxlen=100)

    @property
    def standing(self) -> list[dict[str, Any]]:
        return list(self._standing.values())

    def set(
        self,
        code: str,
        problem: str | None,
        severity: Severity = "warning",
        camera: str | None = None,
        evidence: Any = None,
    ) -> None:
        """Raises the alert while there is a problem, and clears it when there is none. Repeating it is free."""
        key = code, camera
        if problem and key not in self._standing:
            log.warning("%s%s: %s", code, f" ({camera})" if camera else "", problem)
            alert = {"code": code, "camera": camera, "message": problem, "severity": severity}
            self._standing[key] = self._stamped(alert | {"severity_code": _SEVERITY_CODES[severity]}, raised=True)
            self._announce(self._standing[key], evidence)
        elif not problem and key in self._standing:
            log.info("%s%s has cleared", code, f" ({camera})" if camera else "")
            self._announce(self._stamped(self._standing.pop(key), raised=False), evidence)

    def tick(self) -> None:
        with suppress(HistoryError):
            self._store()

    def on_connect(self) -> None:
        for alert, _ in self._unstored:
            self._link.publish(self._link.topic("alert"), alert)

    def health(self) -> dict[str, Any]:
        faults = [
            {key: alert[key] for key in ("code", "camera", "severity", "message", "at")} for alert in self.standing
        ]
        return {"fault_count": len(faults), "faults": faults}

    def _stamped(self, alert: dict[str, Any], raised: bool) -> dict[str, Any]:
        return alert | {
            "schema": 1,
            "id": str(uuid4()),
            "at": timestamp(self._clock.now()),
            "device": self._device_id,
            "state": "raised" if raised else "cleared",
            "state_code": int(raised),
        }

    def _announce(self, alert: dict[str, Any], evidence: Any) -> None:
        self._unstored.append((alert, evidence))
        try:
            self._store()
        except HistoryError:  # news of a full disk cannot wait for room in the outbox
            self._link.publish(self._link.topic("alert"), alert)

    def _store(self) -> None:
        if not self._unstored:
            return
        with self._history.transaction():
            self._history.remember("alerts", self.standing)
            for alert, evidence in self._unstored:
                self._history.add_event(
                    f"alert_{alert['state']}", f"{alert['code']}: {alert['message']}", alert["camera"], evidence
                )
                self._history.outbox.add("alert", alert)
        self._unstored.clear()
        self._link.flush()
