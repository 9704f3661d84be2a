"""The only place where the parts are wired together."""

from contextlib import ExitStack
from uuid import uuid4

from agent.clock import Clock
from agent.config import Config
from agent.history.lessons import Lessons
from agent.history.pictures import Pictures
from agent.history.retention import Retention
from agent.history.store import History
from agent.host.instance import sole_use_of
from agent.mqtt.link import Link
from agent.service.advising import Advising
from agent.service.alerts import Alerts
from agent.service.controls import Controls
from agent.service.faults import Faults
from agent.service.following import Following
from agent.service.hatch import Hatch
from agent.service.health import Health
from agent.service.home_assistant import HomeAssistant
from agent.service.housekeeping import Housekeeping
from agent.service.loop import Loop
from agent.service.measuring import Measuring, OpenFraction
from agent.service.messaging import Messaging
from agent.service.milestones import Milestones
from agent.service.preview import Preview
from agent.service.recorder import Recorder
from agent.service.scales import Scales
from agent.service.sensing import Sensing
from agent.service.systemd import Watchdog
from agent.service.teacher import Teacher
from agent.service.teaching import Teaching
from agent.service.timetable import timetable_for
from agent.service.twins import Twins
from agent.simulation.day import open_fraction_at
from agent.web.backend import Backend
from agent.web.password import page_password
from agent.web.server import Page
from agent.worker.lab import Lab
from agent.worker.process import BENCH, Worker


class Daemon:
    """`clock`, `open_fraction` (of simulated leaves) and `bench` (the worker's class) are for demos and tests."""

    def __init__(
        self, config: Config, clock: Clock | None = None, open_fraction: OpenFraction | None = None, bench: str = BENCH
    ) -> None:
        clock = clock or Clock()
        zone, cameras = config.zone, [camera.id for camera in config.cameras]
        open_fraction = open_fraction or (lambda _, now: open_fraction_at(now.astimezone(zone)))
        password = page_password(config.web)
        with ExitStack() as resources:
            resources.enter_context(sole_use_of(config.data_dir))
            self.pictures = pictures = Pictures(config.data_dir, config.storage)  # first, as it frees a full disk
            self.history = history = History(config.database, clock)
            resources.callback(history.close)

            self.loop = loop = Loop(clock)
            self.link = link = Link(config.mqtt, config.device_id, _installation_id(history), history.outbox)
            lessons = Lessons(history, config.data_dir)
            self.lab = lab = Lab(Worker(bench), config.model, config.data_dir / "engines", lessons.in_force)
            timetable = timetable_for(config.schedule, zone, clock)

            self.messaging = Messaging(loop, link, cameras)
            self.alerts = Alerts(config.device_id, history, link, clock)
            self.controls = Controls(cameras, history)
            scales = Scales(history)
            following = Following(loop, clock, history, lab, self.controls, self.alerts)
            self.recorder = Recorder(config, loop, clock, timetable, history, pictures, scales)
            self.measuring = Measuring(
                config, loop, clock, lab, timetable, self.controls, following, self.recorder.record, open_fraction
            )
            self.health = Health(config.device_id, loop, clock, link, history.outbox, pictures)
            self.sensing = Sensing(config.climate, loop, clock, link)
            self.advising = Advising(config, clock, history, link, self.sensing, self.controls, self.alerts)
            teaching = Teaching(Teacher(config, clock, history, lab), loop, history, self.measuring, self.advising)
            preview = Preview(clock, history, self.measuring)
            backend = Backend(
                config,
                clock,
                loop,
                history,
                preview,
                scales,
                teaching,
                obey=self.messaging.obey,
                health=self.health.report,
                advice=lambda: self.advising.current,
                stalled=lambda: self.measuring.overdue,
            )
            self.page = Page(backend, password, self.alerts)
            loop.parts += [
                self.messaging,
                self.alerts,
                self.controls,
                self.recorder,
                self.measuring,
                Faults(self.alerts, history, pictures, self.recorder, self.measuring, lab),
                Housekeeping(Retention(config.storage, history, pictures)),
                self.sensing,
                self.advising,
                Twins(loop, link, self.advising.heard_twin),
                *([HomeAssistant(config, loop, clock, link)] if config.mqtt.home_assistant else []),
                following,
                Milestones(history),
                preview,
                teaching,
                Hatch(config.data_dir, {"adopt": teaching.adopt, "teach": teaching.teach, "undo": teaching.undo}),
                self.page,
                self.health,
                Watchdog(lambda: self.measuring.overdue),
            ]
            self._resources = resources.pop_all()

    def run(self) -> None:
        """Until `stop`."""
        with self._resources:
            self.loop.run()

    def stop(self) -> None:
        self.loop.stop()


def _installation_id(history: History) -> str:
    if (known := history.recall("installation")) is None:
        history.remember("installation", known := uuid4().hex[:8])
    return known
