"""Keeps each notice until each channel has taken it, and sends from a thread, so that nothing waits for the network."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import get_args

from agent.advice.alerts import Severity
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.part import Part
from agent.notify.channels import Channel, read_channels
from agent.notify.sending import send
from agent.storage.readonly import HistoryError, Record
from agent.storage.store import History

log = logging.getLogger(__name__)

APART_S = 300.0  # between a channel's messages; notices that come meanwhile go out together
FIRST_RETRY_S, LAST_RETRY_S = 30.0, 1800.0
FAILURES_TO_ALERT = 5
MOST_WAITING = 50
MOST_CHARACTERS = 3000  # in one message; Telegram and ntfy take about 4,000
REREAD_S = 60.0
GOODBYE_S = 3.0


@dataclass(frozen=True)
class Notice:
    title: str
    text: str
    severity: Severity = "info"


@dataclass
class _Attempts:
    not_before: float = -inf
    failures: int = 0
    problem: str | None = None


class Post(Part):
    def __init__(
        self,
        device_id: str,
        urls_file: Path | None,
        history: History,
        clock: Clock,
        set_alert: Callable[[str, str | None], None],
    ) -> None:
        self._device_id, self._urls_file, self._clock, self._set_alert = device_id, urls_file, clock, set_alert
        self._saved_waiting = history.saved("notices", dict[str, list[Notice]])
        self._saved_proven = history.saved("proven_channels", list[str])
        self._waiting = self._saved_waiting.load() or {}  # by channel
        self._proven = set(self._saved_proven.load() or [])  # the channels whose last message was delivered
        self._attempts = defaultdict[str, _Attempts](_Attempts)
        self._sending: tuple[Channel, list[Notice], Future[str | None]] | None = None
        self._unreadable: str | None = None
        self.channels: list[Channel] = []
        self.reread()

    def reread(self) -> None:
        self._reread_at = self._clock.monotonic() + REREAD_S
        try:
            self.channels, self._unreadable = read_channels(self._urls_file), None
        except StomataError as error:
            self._unreadable = str(error)

    def add(self, notice: Notice, at_once: bool = False) -> None:
        for channel in self.channels:
            self._waiting[channel.id] = [*self._waiting.get(channel.id, []), notice][-MOST_WAITING:]
            if at_once:
                self._attempts[channel.id] = _Attempts()
        self._save()

    def welcome(self, url: str) -> None:
        """A message has just reached this new address."""
        self.reread()
        self._proven.add(Channel(0, url).id)
        with suppress(HistoryError):
            self._saved_proven.save(sorted(self._proven))

    def report(self) -> list[Record]:
        return [
            {
                "id": channel.id,
                "name": channel.name,
                "waiting": len(self._waiting.get(channel.id, [])),
                "delivered": channel.id in self._proven,
                "problem": self._attempts[channel.id].problem,
            }
            for channel in self.channels
        ]

    def tick(self) -> None:
        now = self._clock.monotonic()
        if now >= self._reread_at:
            self.reread()
        self._collect()
        due = [
            each for each in self.channels if self._waiting.get(each.id) and self._attempts[each.id].not_before <= now
        ]
        if due and not self._sending:
            self._send(due[0])
        self._set_alert("notify_fault", self._problem())

    def stop(self) -> None:
        if self._sending:
            wait([self._sending[2]], GOODBYE_S)
            self._collect()

    def _problem(self) -> str | None:
        failing = [
            f"{channel.name} {attempts.problem}"
            for channel in self.channels
            if (attempts := self._attempts[channel.id]).failures >= FAILURES_TO_ALERT
        ]
        return self._unreadable or "; ".join(failing) or None

    def _send(self, channel: Channel) -> None:
        notices = _as_many_as_fit(self._waiting[channel.id])
        message, outcome = _joined(notices), Future[str | None]()
        title = f"{self._device_id}: {message.title}"
        self._sending = channel, notices, outcome
        self._attempts[channel.id].not_before = inf
        threading.Thread(
            target=lambda: outcome.set_result(send(channel.url, title, message.text, message.severity)),
            name="notify",
            daemon=True,
        ).start()

    def _collect(self) -> None:
        if not self._sending or not self._sending[2].done():
            return
        (channel, notices, outcome), self._sending = self._sending, None
        attempts, now = self._attempts[channel.id], self._clock.monotonic()
        if problem := outcome.result():
            if problem != attempts.problem:
                log.warning("A notification is not delivered yet: %s %s", channel.name, problem)
            pause = min(FIRST_RETRY_S * 2 ** min(attempts.failures, 10), LAST_RETRY_S)
            self._attempts[channel.id] = _Attempts(now + pause, attempts.failures + 1, problem)
            self._proven.discard(channel.id)
        else:
            sent = set(map(id, notices))
            self._waiting[channel.id] = [
                notice for notice in self._waiting.get(channel.id, []) if id(notice) not in sent
            ]
            test_waits = attempts.not_before < inf
            self._attempts[channel.id] = _Attempts(now if test_waits else now + APART_S)
            self._proven.add(channel.id)
        self._save()

    def _save(self) -> None:
        if not self._unreadable:
            present = {channel.id for channel in self.channels}
            self._waiting = {key: notices for key, notices in self._waiting.items() if notices and key in present}
            self._proven &= present
        with suppress(HistoryError):  # news of a full disk must still go out
            self._saved_waiting.save(self._waiting)
            self._saved_proven.save(sorted(self._proven))


def _as_many_as_fit(notices: list[Notice]) -> list[Notice]:
    count = len(notices)
    while count > 1 and len(_joined(notices[:count]).text) > MOST_CHARACTERS:
        count -= 1
    return notices[:count]


def _joined(notices: list[Notice]) -> Notice:
    if len(notices) == 1:
        return notices[0]
    gravest = max(notices, key=lambda notice: get_args(Severity).index(notice.severity))
    text = "\n\n".join(f"{notice.title}\n{notice.text}" for notice in notices)
    return Notice(f"{gravest.title}, and {len(notices) - 1} more", text, gravest.severity)
