"""Makes each day's report once that day is over, and hands yesterday's to the broker and the phone."""

from collections import deque
from collections.abc import Callable
from datetime import date, timedelta
from math import inf
from time import monotonic

from agent.config import Config
from agent.core.clock import Clock
from agent.core.part import Part
from agent.daemon.clock_trust import EARLIEST
from agent.mqtt.link import Link
from agent.notify.post import Notice, Post
from agent.storage import reports
from agent.storage.readonly import HistoryError, open_read_only
from agent.storage.store import History

LAST_CAPTURE_ENDS = timedelta(minutes=5)  # after midnight
# Every request of the page brings a tick. Without the rest, each would wait for work on years of older days.
WORK_S, REST_S = 0.05, 0.9
RETRY_S = 60.0


class Reporting(Part):
    def __init__(
        self, config: Config, clock: Clock, history: History, link: Link, post: Post, interval_s: Callable[[], float]
    ) -> None:
        self._config, self._clock, self._history, self._link = config, clock, history, link
        self._zone, self._post, self._interval_s = config.zone, post, interval_s
        self._saved = history.saved("report_notified", date)
        self._notified = self._saved.load()
        self._today: date | None = None
        self._due: deque[tuple[date, str]] = deque()
        self._resume_at = -inf

    def tick(self) -> None:
        now = self._clock.now()
        if now < EARLIEST or self._clock.monotonic() < self._resume_at:
            return
        today, local = (now - LAST_CAPTURE_ENDS).astimezone(self._zone).date(), now.astimezone(self._zone)
        yesterday, hour = today - timedelta(days=1), self._config.notify.daily_report
        try:
            if today != self._today:
                self._plan(today)
            if self._due:
                self._make_some(yesterday)
            if self._due and self._due[0][0] == yesterday:
                return
            if hour and local.date() == today and f"{local:%H:%M}" >= hour and self._notified != yesterday:
                self._notify(yesterday)
            if self._due:
                self._resume_at = self._clock.monotonic() + REST_S
        except HistoryError:  # `storage_fault` reports the cause
            self._resume_at = self._clock.monotonic() + RETRY_S

    def _plan(self, today: date) -> None:
        reports.drop_premature(self._history, today)
        with open_read_only(self._config.database) as connection:
            self._due, self._today = deque(reports.unreported(connection, self._config, today)), today

    def _make_some(self, yesterday: date) -> None:
        deadline = monotonic() + WORK_S
        with open_read_only(self._config.database) as connection:
            while self._due:
                day, camera = self._due[0]
                report = reports.make_report(connection, self._config, camera, day, self._interval_s())
                if report.readings or day == yesterday:
                    reports.add_report(self._history, report, announce=day == yesterday)
                self._due.popleft()
                if monotonic() >= deadline:
                    break
        self._link.flush()

    def _notify(self, day: date) -> None:
        with open_read_only(self._config.database) as connection:
            made = [each for camera in self._config.cameras for each in reports.stored(connection, camera.id, day, day)]
        for report in made:
            self._post.add(Notice(f"{day:%A} {day.day} {day:%B} ({report.camera})", report.text))
        self._notified = day
        self._saved.save(day)
