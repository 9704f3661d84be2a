"""The one store of alerts. Each change is announced once, and those that stand survive a restart."""

import logging
import threading
from collections import deque
from contextlib import suppress
from typing import Any, Literal, get_args
from uuid import uuid4

from typing_extensions import TypedDict

from agent.advice.alerts import Severity
from agent.core.clock import Clock, timestamp
from agent.core.part import Part
from agent.mqtt.link import Link
from agent.storage.readonly import HistoryError
from agent.storage.store import History

log = logging.getLogger(__name__)


class AlertMessage(TypedDict):
    code: str
    camera: str | None
    message: str
    severity: Severity
    severity_code: int
    schema: int
    id: str
    at: str
    device: str
    state: Literal["raised", "cleared"]
    state_code: int


class Alerts(Part):
    """Any thread may call it, but not from inside a transaction."""

    def __init__(self, device_id: str, history: History, link: Link, clock: Clock) -> None:
        self._device_id, self._history, self._link, self._clock = device_id, history, link, clock
        self._lock = threading.RLock()
        self._saved = history.saved("alerts", list[AlertMessage])
        self._standing = {(alert["code"], alert["camera"]): alert for alert in self._saved.load() or []}
        self._unstored: deque[tuple[AlertMessage, Any]] = deque(maxlen=100)

    @property
    def standing(self) -> list[AlertMessage]:
        with self._lock:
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
        key, where = (code, camera), f" ({camera})" if camera else ""
        with self._lock:
            if problem and key not in self._standing:
                log.warning("%s%s: %s", code, where, problem)
                self._standing[key] = self._message(code, camera, problem, severity, raised=True)
                self._announce(self._standing[key], evidence)
            elif not problem and (was := self._standing.pop(key, None)):
                log.info("%s%s has cleared", code, where)
                self._announce(self._message(code, camera, was["message"], was["severity"], raised=False), evidence)

    def tick(self) -> None:
        with self._lock, suppress(HistoryError):
            self._store()

    def on_connect(self) -> None:
        with self._lock:
            for alert, _ in self._unstored:
                self._link.publish(self._link.topic("alert"), alert)

    def health(self) -> dict[str, Any]:
        shown = "code", "camera", "severity", "message", "at"
        faults = [{key: value for key, value in alert.items() if key in shown} for alert in self.standing]
        return {"fault_count": sum(fault["severity"] != "info" for fault in faults), "faults": faults}

    def _message(self, code: str, camera: str | None, text: str, severity: Severity, raised: bool) -> AlertMessage:
        return {
            "code": code,
            "camera": camera,
            "message": text,
            "severity": severity,
            "severity_code": get_args(Severity).index(severity),
            "schema": 1,
            "id": str(uuid4()),
            "at": timestamp(self._clock.now()),
            "device": self._device_id,
            "state": "raised" if raised else "cleared",
            "state_code": int(raised),
        }

    def _announce(self, alert: AlertMessage, evidence: Any) -> None:
        self._unstored.append((alert, evidence))
        try:
            self._store()
        except HistoryError:  # news of a full disk cannot wait for room in the outbox
            self._link.publish(self._link.topic("alert"), alert)

    def _store(self) -> None:
        if not self._unstored:
            return
        with self._history.transaction():
            self._saved.save(self.standing)
            for alert, evidence in self._unstored:
                self._history.add_event(
                    f"alert_{alert['state']}", f"{alert['code']}: {alert['message']}", alert["camera"], evidence
                )
                self._history.outbox.add("alert", alert)
        self._unstored.clear()
        self._link.flush()
