"""Every key of the configuration file."""

from datetime import tzinfo
from ipaddress import ip_address
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from agent.config.cron import cron_trigger
from agent.config.growing import Crop, Growing, House, Limits, Sensors, Topic
from agent.config.values import (
    SIMULATED,
    Argv,
    Duration,
    FilePath,
    Host,
    Id,
    Port,
    Section,
    Source,
    TimeOfDay,
    ZoneName,
    default,
    local_zone,
)

_LAMP_KEYS = {"gpio": {"chip", "line"}, "usb": {"hub", "port"}, "command": {"on", "off"}}


class Lamp(Section):
    """A light that is on only while a picture is taken. Leave it out if the microscope's light cannot be switched."""

    type: Literal["gpio", "usb", "command"]
    """`gpio` (a line), `usb` (a port's power, through `uhubctl`) or `command`."""
    chip: FilePath | None = None
    """For `gpio`: the chip, such as `/dev/gpiochip0`."""
    line: int | None = Field(default=None, ge=0)
    """For `gpio`: the line's offset on the chip."""
    active_low: bool = False
    """For `gpio`: the lamp lights when the line is low."""
    hub: str | Argv | None = None
    """For `usb`: the hub's location as `uhubctl` lists it, or several to be switched together. The microscope itself
    may be on the switched port."""
    port: int | None = Field(default=None, ge=1)
    """For `usb`: the port on that hub. With a list of hubs, leave it out to switch all their ports."""
    on: Argv | None = None
    """For `command`: a program and its arguments, run with no shell while the camera streams. `{device}` stands for
    the camera's node."""
    off: Argv | None = None
    """For `command`: the same, to switch off."""

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> "Lamp":
        given = {key for keys in _LAMP_KEYS.values() for key in keys if getattr(self, key) is not None}
        if isinstance(self.hub, list):
            given.add("port")
        if given != _LAMP_KEYS[self.type]:
            raise ValueError(f"a {self.type} lamp takes {' and '.join(sorted(_LAMP_KEYS[self.type]))}, and only those")
        return self


class Camera(Section):
    """One table for each microscope. They take their pictures in turn."""

    id: Id
    """Names the camera in topics and in the history."""
    source: Source
    """A path under `/dev/v4l/by-path/`, a folder of images or a video (both replayed in a loop), or `"simulated"`."""
    width: int | None = Field(default=None, ge=64, le=10_000)
    """Frame width in pixels. A camera that delivers another size is a fault. Left out, the largest size is used."""
    height: int | None = Field(default=None, ge=64, le=10_000)
    """Frame height in pixels."""
    pixel_format: Literal["MJPG", "YUYV"] = "MJPG"
    """The format asked of the camera."""
    burst: int = Field(default=3, ge=1, le=30)
    """Frames taken once the exposure has settled, and more until two agree. The sharpest that agrees is kept."""
    settle_timeout: Duration = default("5s")
    """How long the exposure may take to settle. This bounds the time that the lamp is on."""
    timeout: Duration = default("30s")
    """A capture that takes longer is ended and stored as `camera_fault`."""
    focus: int | None = None
    """Locks the focus, in the camera's own units. `stomata doctor` gives their range."""
    focus_sweep: list[int] | None = Field(default=None, min_length=2, max_length=12)
    """Takes a frame at each of these 2 to 12 focus positions, and [merges them](hardware.md#depth-synthesis). Between
    captures the lens rests at `focus`, or else at the middle one."""
    exposure: int | None = Field(default=None, ge=1)
    """Locks the exposure, in units of 100 µs."""
    white_balance_k: int | None = Field(default=None, ge=1000, le=20_000)
    """Locks the white balance, in kelvin."""
    um_per_px: float | None = Field(default=None, ge=0.001, le=1000)
    """Micrometres per pixel. With it, readings give stomata per mm²."""
    reset_command: Argv | None = None
    """Run after three failed captures in a row, at most every 15 minutes, to power-cycle the camera."""
    lamp: Lamp | None = None

    @model_validator(mode="after")
    def _size_is_a_pair(self) -> "Camera":
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self

    @field_validator("focus_sweep")
    @classmethod
    def _positions_differ(cls, positions: list[int] | None) -> list[int] | None:
        if positions and len(set(positions)) < len(positions):
            raise ValueError("names a position twice")
        return positions and sorted(positions)

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "Camera":
        if self.focus_sweep and not self.live:
            raise ValueError("focus_sweep needs a real camera; for folders of planes, use `stomata analyze --stack`")
        if self.focus_sweep and "burst" in self.model_fields_set:
            raise ValueError("give burst or focus_sweep, not both")
        return self

    @property
    def resting_focus(self) -> int | None:
        if self.focus is None and self.focus_sweep:
            return self.focus_sweep[len(self.focus_sweep) // 2]
        return self.focus

    @property
    def simulated(self) -> bool:
        return self.source == SIMULATED

    @property
    def live(self) -> bool:
        """A real device, not a replay or a simulation."""
        return self.source.startswith(("/dev/v4l/", "/dev/video")) or Path(self.source).parent == Path("/dev")


class Schedule(Section):
    """When pictures are taken. Give `every` or `cron`."""

    every: Duration = default("10m")
    """The interval. The first picture is taken at start."""
    cron: str | None = None
    """A cron line in `timezone`, such as `"*/10 5-21 * * *"`. Write weekdays as names."""

    @field_validator("cron")
    @classmethod
    def _cron_is_sound(cls, line: str | None) -> str | None:
        if line is not None:
            cron_trigger(line)
        return line

    @model_validator(mode="after")
    def _one_rule(self) -> "Schedule":
        if self.cron is not None and "every" in self.model_fields_set:
            raise ValueError("give every or cron, not both")
        return self


class Model(Section):
    """What finds and grades the stomata."""

    path: FilePath | None = None
    """A model of your own, in place of the shipped one: what `stomata train` wrote, or a YOLO export."""
    classes: list[str] | None = Field(default=None, min_length=1)
    """What each class of a YOLO export is, in order, where its own names do not say: `["closed", "open", "ignore"]`."""
    provider: Literal["auto", "tensorrt", "cuda", "cpu"] = "auto"
    """`auto` tries `tensorrt`, `cuda` and `cpu` in that order. A named one that cannot be used is a `model_fault`."""
    min_score: float | None = Field(default=None, gt=0, lt=1)
    """Finds that score lower are dropped. Left out, the model's own threshold is used."""
    min_readable: int = Field(default=8, ge=1)
    """A frame with fewer readable stomata is `too_few`."""
    load_timeout: Duration = default("30m")
    """How long loading may take. TensorRT's first build takes minutes."""
    timeout: Duration = default("60s")
    """An analysis that takes longer is ended and stored as `model_fault`."""

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "Model":
        if self.classes and not self.path:
            raise ValueError("classes are for a model of your own; give its path")
        return self


class Storage(Section):
    """What is kept. Readings are kept for good; pictures and the rows for each stoma give way, oldest first."""

    thin_pictures_after: Duration = default("7d")
    """Older pictures are thinned to one an hour. Age counts only the time that the daemon has run."""
    max_pictures_mb: int = Field(default=2000, ge=0)
    """The most that pictures may take up. 0 stores none."""
    thin_stomata_after: Duration = default("90d")
    """Older rows in the view `stomata` are thinned to one frame an hour."""
    max_database_mb: int = Field(default=2000, ge=1)
    """Rows in `stomata` give way to keep the database under this size."""
    min_free_mb: int = Field(default=500, ge=0)
    """Both give way so that this much of the disk stays free."""
    keep_everything: bool = False
    """Nothing is thinned or deleted. At `min_free_mb`, new pictures are not stored and an alert is raised."""

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "Storage":
        if self.keep_everything and (limits := self.model_fields_set - {"keep_everything", "min_free_mb"}):
            raise ValueError(f"keep_everything cannot go with {' or '.join(sorted(limits))}")
        return self


class Mqtt(Section):
    """The broker. Measuring goes on without it, and readings are delivered when it returns."""

    host: Host = "localhost"
    """The broker's name or address."""
    port: Port | None = None
    """Left out, 1883, or 8883 with `tls`."""
    protocol: Literal["5", "3.1.1"] = "5"
    """Only version 5 tells the agent when the broker's access rules refuse a message."""
    username: str | None = None
    """The account at the broker."""
    password_file: FilePath | None = None
    """A file that holds the password. Left out, the systemd credential `mqtt-password` is used if there is one."""
    tls: bool = False
    """Encrypt, and verify the broker's certificate and name."""
    ca_file: FilePath | None = None
    """The authority that signed the broker's certificate. Left out, the system's authorities are trusted."""
    cert_file: FilePath | None = None
    """A client certificate."""
    key_file: FilePath | None = None
    """Its private key, without a passphrase, unless `cert_file` holds it too."""
    home_assistant: bool = True
    """Announce the device to Home Assistant, and send it readings and pictures."""
    discovery_prefix: Topic = "homeassistant"
    """As set in Home Assistant's MQTT integration."""

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "Mqtt":
        for key, needs in [("ca_file", "tls"), ("cert_file", "tls"), ("key_file", "cert_file")]:
            if getattr(self, key) and not getattr(self, needs):
                raise ValueError(f"{key} needs {needs} to be set")
        if self.password_file and not self.username:
            raise ValueError("password_file needs username to be set")
        return self

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)


class Web(Section):
    """Where the grower's page is served."""

    host: Host = "127.0.0.1"
    """The address to listen on; `"0.0.0.0"` is all of them. Any but loopback needs a password."""
    port: int = Field(default=8080, ge=0, le=65535)
    """The port to listen on. 0 takes a free one, which the log names."""
    password_file: FilePath | None = None
    """A file that holds the password. Left out, the systemd credential `web-password` is used if there is one."""
    names: list[Host] = Field(default=[])
    """Names that the page is reached by, besides addresses and the machine's own name. They need a password."""

    @property
    def private(self) -> bool:
        """Only this machine can reach the page."""
        try:
            return ip_address(self.host).is_loopback and not self.names
        except ValueError:
            return self.host == "localhost" and not self.names


class Notify(Section):
    """[Messages to a phone](notifications.md). They are off until `urls_file` is set."""

    urls_file: FilePath | None = None
    """A file of Apprise URLs, one on each line."""
    daily_report: TimeOfDay | None = None
    """When to send [yesterday's report](report.md), in `timezone`, such as `"07:00"`. Left out, it is not sent."""

    @model_validator(mode="after")
    def _nothing_is_silently_unused(self) -> "Notify":
        if self.daily_report and not self.urls_file:
            raise ValueError("daily_report needs urls_file to be set")
        return self


class Config(Section):
    """Keys that come before the first table."""

    device_id: Id
    """Names this device in topics. Each device on a broker needs its own."""
    data_dir: FilePath = default("/var/lib/stomata")
    """Holds `history.db`, the pictures and the engine cache."""
    timezone: ZoneName | None = None
    """For `cron` and for days in `stomata history`, such as `"Europe/Amsterdam"`. Left out, the system's."""
    cameras: list[Camera] = Field(min_length=1)
    schedule: Schedule = Schedule()
    model: Model = Model()
    storage: Storage = Storage()
    mqtt: Mqtt = Mqtt()
    web: Web = Web()
    notify: Notify = Notify()
    crop: Crop = Crop()
    house: House = House()
    climate: Sensors = Sensors()
    advice: Limits = Limits()

    @field_validator("cameras")
    @classmethod
    def _ids_differ(cls, cameras: list[Camera]) -> list[Camera]:
        ids = [camera.id for camera in cameras]
        if repeated := sorted({name for name in ids if ids.count(name) > 1}):
            raise ValueError(f"more than one camera has the id {', '.join(repeated)}")
        return cameras

    @property
    def growing(self) -> Growing:
        return Growing(crop=self.crop, house=self.house, climate=self.climate, advice=self.advice)

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timezone) if self.timezone else local_zone()

    @property
    def database(self) -> Path:
        return self.data_dir / "history.db"
