"""What a phone hears of the alerts. A fault that comes and goes is one message, and one more when it is over."""

from contextlib import suppress
from math import inf

from agent.config import Config
from agent.core.clock import Clock, parse_timestamp
from agent.core.command import Command
from agent.core.part import Part
from agent.daemon.alerts import AlertMessage, Alerts
from agent.notify.post import Notice, Post
from agent.notify.words import ABOUT
from agent.storage.readonly import HistoryError
from agent.storage.store import History

OVER_AFTER_S = 3600.0  # without the alert
TEST_STANDS_S = 60.0
TEST = "This is a test of the alerts."


class Notifying(Part):
    def __init__(self, config: Config, clock: Clock, history: History, alerts: Alerts, post: Post) -> None:
        self._zone, self._clock, self._alerts, self._post = config.zone, clock, alerts, post
        self._saved = history.saved("notified", dict[str, AlertMessage])
        self._told = self._saved.load() or {}
        self._last_stood = dict.fromkeys(self._told, clock.monotonic())
        self._test_ends = -inf

    def on_command(self, command: Command) -> None:
        if command.action == "test_alert":
            self._alerts.set("test_alert", None)
            self._alerts.set("test_alert", TEST, "info")
            self._test_ends = self._clock.monotonic() + TEST_STANDS_S
            self._post.reread()
            self._post.add(self._raised(self._standing()["test_alert/"]), at_once=True)

    def tick(self) -> None:
        now = self._clock.monotonic()
        if now >= self._test_ends:
            self._alerts.set("test_alert", None)
        if not self._post.channels:
            return
        standing, before = self._standing(), set(self._told)
        standing.pop("test_alert/", None)
        for key, alert in standing.items():
            self._last_stood[key] = now
            if key not in self._told:
                self._told[key] = alert
                self._post.add(self._raised(alert))
        for key in [key for key in self._told if now - self._last_stood[key] >= OVER_AFTER_S]:
            if (alert := self._told.pop(key))["severity"] != "info":
                self._post.add(Notice(f"Over: {_headline(alert)}", "It has not come back for an hour."))
        if before != set(self._told):
            with suppress(HistoryError):
                self._saved.save(self._told)

    def _standing(self) -> dict[str, AlertMessage]:
        return {f"{alert['code']}/{alert['camera'] or ''}": alert for alert in self._alerts.standing}

    def _raised(self, alert: AlertMessage) -> Notice:
        """It is dated, since it may be delivered long after."""
        since, remedy = parse_timestamp(alert["at"]).astimezone(self._zone), ABOUT.get(alert["code"], ("", ""))[1]
        text = f"{alert['message'][:500].rstrip('.')}. {remedy}".strip()
        return Notice(_headline(alert), f"{text}\nSince {since:%H:%M} on {since.day} {since:%B}.", alert["severity"])


def _headline(alert: AlertMessage) -> str:
    headline, _ = ABOUT.get(alert["code"], (alert["code"], ""))
    return f"{headline} ({alert['camera']})" if alert["camera"] else headline
