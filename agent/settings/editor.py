"""A change is checked, really tried where it can be, saved, and then applied by starting the daemon afresh."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints

from agent.camera import devices
from agent.camera.cameras import Cameras
from agent.config import Config, Mqtt
from agent.config.load import parse_config
from agent.config.values import Id
from agent.core.errors import StomataError
from agent.mqtt.credentials import Credentials
from agent.mqtt.survey import try_broker
from agent.notify.sending import send
from agent.settings import addresses
from agent.settings.file import ConfigFile, Edits
from agent.settings.keys import KEYS, QUICKEST, SENSORS, SLOWEST
from agent.storage.files import write_whole

# Secrets go beside the config, under these names.
PASSWORD_FILE, URLS_FILE = "mqtt-password", "notify-urls"
TRIED = "Notifications work", "This device will send its alerts here."

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500, pattern=r"^[^\x00-\x1f\x7f]*$")]


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    values: dict[str, bool | int | float | _Text | None] = {}  # None: back to the default
    cameras: dict[Id, str | None] = Field(default={}, max_length=4)  # a port of `plugged_in`; None removes the camera
    broker_password: SecretStr | None = Field(default=None, max_length=500)


def plugged_in() -> dict[str, Path]:
    """By the name of the port."""
    return {camera.stable_path.name: camera.stable_path for camera in devices.usb_cameras() if camera.stable_path}


class Editor:
    """For the page's threads. `apply` is given the keys that were changed."""

    def __init__(self, file: ConfigFile, cameras: Cameras, apply: Callable[[list[str]], None]) -> None:
        self.file, self._cameras, self._apply = file, cameras, apply
        self._lock = threading.Lock()
        self.applying = False

    def change(self, change: Change) -> None:
        with self._alone():
            edits = _edits_of(change)
            if password := change.broker_password and change.broker_password.get_secret_value():
                edits["mqtt.password_file"] = PASSWORD_FILE
            text, config = self._checked(edits)
            if "schedule.every" in edits and not QUICKEST <= config.schedule.every <= SLOWEST:
                raise StomataError("On the page, pictures can be from one minute to one hour apart")
            self._try_cameras(config)
            if any(key.startswith("mqtt.") for key in edits):
                self._try_broker(config.mqtt, password or None)
            if password:
                write_whole(self.file.path.with_name(PASSWORD_FILE), f"{password}\n".encode(), 0o600)
            if password or text != self.file.text:
                self._save(text, edits)

    def add_address(self, url: str, added: Callable[[], None]) -> None:
        """Only once a message has reached it."""
        addresses.check_address(url)
        with self._alone():
            edits = {} if self.file.config.notify.urls_file else {"notify.urls_file": URLS_FILE}
            text, config = self._checked(edits)
            if problem := send(url, f"{config.device_id}: {TRIED[0]}", TRIED[1], "info"):
                raise StomataError(f"Nothing was saved: this one {problem}")
            addresses.add_address(config.notify.urls_file or self.file.path.with_name(URLS_FILE), url)
            added()
            if edits:
                self._save(text, edits)

    def remove_address(self, channel_id: str) -> None:
        with self._alone():
            if path := self.file.config.notify.urls_file:
                addresses.remove_address(path, channel_id)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if self.applying or not self._lock.acquire(blocking=False):
            raise StomataError("Another change is being made. Try again in a moment")
        try:
            yield
        finally:
            self._lock.release()

    def _checked(self, edits: Edits) -> tuple[str, Config]:
        text = self.file.edited(edits)
        return text, parse_config(text, self.file.path, "This")

    def _save(self, text: str, edits: Edits) -> None:
        self.file.save(text)
        self.applying = True
        self._apply(list(edits))

    def _try_cameras(self, config: Config) -> None:
        running = {camera.id: camera.source for camera in self.file.config.cameras}
        for camera in config.cameras:
            if camera.source != running.get(camera.id):
                node = Path(camera.source).resolve()  # one microscope has several names under /dev
                for other in config.cameras:
                    if other is not camera and Path(other.source).resolve() == node:
                        raise StomataError(f"That microscope is already {other.id}")
                self._cameras.try_out(camera)

    def _try_broker(self, mqtt: Mqtt, typed: str | None) -> None:
        """A stored password goes to no other broker than the one that it was given for, nor less safely."""
        stored = Credentials.load(mqtt.model_copy(update={"password_file": None}) if typed else mqtt)
        was = self.file.config.mqtt
        same = (mqtt.address, mqtt.username, mqtt.tls) == (was.address, was.username, was.tls)
        if mqtt.username and stored.password and not typed and not same:
            raise StomataError("For another broker, account or encryption, type the broker's password again")
        try_broker(mqtt, Credentials(mqtt.username, typed or stored.password, stored.tls))


def _edits_of(change: Change) -> dict[str, Any]:
    edits = {key: None if value == "" else value for key, value in change.values.items()}
    for key, value in edits.items():
        if key not in KEYS and not (key in SENSORS and value is None):
            raise StomataError(f"The page cannot set {key!r:.60}")
    if edits.get("schedule.every"):
        edits["schedule.cron"] = None
    if edits.get("mqtt.username", "") is None:
        edits["mqtt.password_file"] = None
    ports = plugged_in() if change.cameras else {}
    for camera, port in change.cameras.items():
        if port is not None and port not in ports:
            raise StomataError("That microscope is not plugged in")
        edits[f"cameras.{camera}"] = port and str(ports[port])
    return edits
