"""The only place where the parts are wired together."""

from contextlib import ExitStack, suppress
from operator import methodcaller
from uuid import uuid4

from agent.camera.cameras import Cameras
from agent.camera.preview import Preview
from agent.camera.scales import Scales
from agent.config import Config
from agent.core.clock import Clock
from agent.daemon.advising import Advising
from agent.daemon.alerts import Alerts
from agent.daemon.control_socket import ControlSocket
from agent.daemon.faults import Faults
from agent.daemon.health import Health
from agent.daemon.leaves import Leaves
from agent.daemon.loop import Loop
from agent.daemon.notifying import Notifying
from agent.daemon.pipeline import Pipeline
from agent.daemon.recorder import Recorder
from agent.daemon.reporting import Reporting
from agent.daemon.scheduler import Scheduler
from agent.daemon.timetable import gaps_s, timetable_for
from agent.daemon.watchdog import Watchdog
from agent.mqtt.commands import Commands
from agent.mqtt.duplicates import DuplicateDetector
from agent.mqtt.home_assistant import HomeAssistant
from agent.mqtt.link import Link
from agent.mqtt.sensors import ClimateSensors
from agent.mqtt.survey import Survey
from agent.notify.post import Post
from agent.settings.editor import Editor
from agent.settings.file import ConfigFile
from agent.storage.data_dir import sole_use_of
from agent.storage.pictures import Pictures
from agent.storage.readonly import HistoryError
from agent.storage.retention import Retention
from agent.storage.store import History
from agent.teaching.jobs import TeachingJobs
from agent.teaching.lessons import Lessons
from agent.teaching.teacher import Teacher
from agent.web.backend import Backend
from agent.web.password import page_password
from agent.web.server import Page
from agent.worker.client import Worker
from agent.worker.process import WorkerProcess


class Daemon:
    def __init__(
        self,
        config: Config,
        clock: Clock | None = None,
        process: WorkerProcess | None = None,
        file: ConfigFile | None = None,
    ) -> None:
        clock = clock or Clock()
        self.restarting = False
        names = [camera.id for camera in config.cameras]
        password = page_password(config.web)
        with ExitStack() as resources:
            resources.enter_context(sole_use_of(config.data_dir))
            self.pictures = pictures = Pictures(config.data_dir, config.storage)  # first, as it frees a full disk
            self.history = history = History(config.database, clock)
            resources.callback(history.close)

            self.loop = loop = Loop(clock)
            self.link = link = Link(config.mqtt, config.device_id, _installation_id(history), history.outbox)
            link.on_connect = lambda: loop.broadcast(methodcaller("on_connect"))
            self.commands = Commands(loop, link, names)
            self.sensors = sensors = ClimateSensors(config.climate, loop, clock, link)
            self.alerts = alerts = Alerts(config.device_id, history, link, clock)
            post = Post(config.device_id, config.notify.urls_file, history, clock, alerts.set)

            lesson = Lessons(history, config.data_dir).in_force
            worker = Worker(process or WorkerProcess(), config.model, config.data_dir / "engines", lesson)
            self.cameras = cameras = Cameras(config, worker, clock)
            timetable, scales = timetable_for(config.schedule, config.zone, clock), Scales(history, config.cameras)
            leaves = Leaves(names, clock, history, alerts)
            self.recorder = recorder = Recorder(config, loop, clock, timetable, history, pictures, link)
            faults = Faults(names, loop, clock, alerts, history, pictures, recorder, worker)
            pipeline = Pipeline(worker, leaves, scales, recorder, faults, link)
            self.scheduler = Scheduler(config, loop, timetable, history, worker, cameras, sensors, pipeline, alerts)
            self.advising = advising = Advising(config, clock, history, link, sensors, self.scheduler, alerts)

            teacher = Teacher(config, clock, history, worker)
            teaching = TeachingJobs(teacher, loop, history, cameras.between_captures, advising.check_labels)
            preview = Preview(clock, history, cameras)
            self.health = Health(config.device_id, loop, clock, link, history.outbox, pictures)
            resources.callback((survey := Survey(config.mqtt)).stop)
            backend = Backend(
                config,
                clock,
                loop,
                history,
                preview,
                scales,
                teaching,
                post,
                survey,
                editor=Editor(file, cameras, self._apply_settings) if file else None,
                connected=lambda: link.connected,
                climate=lambda: sensors.climate,
                obey=self.commands.obey,
                leaf=leaves.current,
                interval_s=lambda: timetable.interval_s,
                health=self.health.report,
                advice=lambda: advising.current,
                stalled=lambda: self.scheduler.stalled,
            )
            self.page = Page(backend, password, alerts.set)

            # Parts start and tick in this order, and stop in reverse. It matters only between these groups.
            # What stores comes first, so that it is still there when the last capture ends.
            loop.parts += [alerts, leaves, recorder, faults, Retention(config.storage, history, pictures)]
            loop.parts += [sensors, self.scheduler, advising, DuplicateDetector(loop, link, advising.heard_duplicate)]
            # What users reach stops before the measuring thread that it gives work to.
            loop.parts += [preview, teaching, ControlSocket(config.data_dir, teaching), self.page]
            if config.mqtt.home_assistant:
                longest_gap_s = gaps_s(config.schedule, config.zone, clock)[1]
                loop.parts.append(HomeAssistant(config, loop, clock, history, link, longest_gap_s))
            # What reports on the others comes last.
            reporting = Reporting(config, clock, history, link, post, lambda: timetable.interval_s)
            loop.parts += [reporting, Notifying(config, clock, history, alerts, post), post]
            loop.parts += [self.health, Watchdog(lambda: self.scheduler.overdue, lambda: self.restarting)]
            self._resources = resources.pop_all()

    def run(self) -> None:
        """Until `stop`. The link outlives the parts, so that their last messages go out."""
        with self._resources:
            self.link.start()
            self._resources.callback(self.link.stop)
            self.loop.run()

    def stop(self) -> None:
        self.loop.stop()

    def _apply_settings(self, keys: list[str]) -> None:
        with suppress(HistoryError):
            self.history.add_event("settings_saved", ", ".join(keys))
        self.restarting = True
        self.stop()


def _installation_id(history: History) -> str:
    saved = history.saved("installation", str)
    saved.save(known := saved.load() or uuid4().hex[:8])
    return known
