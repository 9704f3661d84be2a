"""Alerts. Each is raised by one condition and cleared by a stricter one, so none can flap."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

Severity = Literal["info", "warning", "critical"]


class Kind(str, Enum):
    NO_READING = "no_reading"
    TRUST_LOST = "trust_lost"
    CANNOT_EARN_TRUST = "cannot_earn_trust"
    LEAF_UNRESPONSIVE = "leaf_unresponsive"
    DECLINE = "decline"
    DUPLICATE_DEVICE = "duplicate_device"
    CHECK_IRRIGATION = "check_irrigation"
    DAYTIME_CLOSURE = "daytime_closure"
    NO_CLIMATE = "no_climate"
    READY_TO_ADVISE = "ready_to_advise"


_ABOUT: dict[Kind, tuple[Severity, str]] = {
    Kind.NO_READING: ("warning", "No usable reading for hours of daylight. Check focus, leaf and camera."),
    Kind.TRUST_LOST: ("warning", "This camera's readings are no longer trusted for advice."),
    Kind.CANNOT_EARN_TRUST: ("warning", "This set-up cannot earn trust, so advice stays neutral."),
    Kind.LEAF_UNRESPONSIVE: ("warning", "The leaf has not responded to light for two days. Check its water and mount."),
    Kind.DECLINE: ("warning", "For days, stomata have opened less than they used to. Check water and roots."),
    Kind.DUPLICATE_DEVICE: ("critical", "Another device uses this device_id. Give each its own."),
    Kind.CHECK_IRRIGATION: (
        "critical",
        "Check irrigation: stomata are closed, and the air does not explain it.",
    ),
    Kind.DAYTIME_CLOSURE: ("warning", "Stomata have been closed for an hour of daylight. Check air and water."),
    Kind.NO_CLIMATE: ("warning", "A sensor that advice needs has given no usable value for an hour."),
    Kind.READY_TO_ADVISE: ("info", "A camera has earned trust. To let it steer, switch the mode to trial or advise."),
}


@dataclass(frozen=True)
class Alert:
    kind: Kind
    camera: str | None
    raised: bool
    at: float  # wall clock
    detail: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)

    @property
    def severity(self) -> Severity:
        return _ABOUT[self.kind][0]

    @property
    def message(self) -> str:
        return f"{_ABOUT[self.kind][1]} {self.detail}".strip()


@dataclass
class AlertLatches:
    """Turns conditions into changes. It saves nothing: the daemon's alert store says what stood before a restart."""

    standing: set[tuple[Kind, str | None]] = field(default_factory=set)  # each with its camera
    news: list[Alert] = field(default_factory=list)

    def update(
        self, kind: Kind, camera: str | None, wall: float, rise: bool, clear: bool, detail: str = "", **evidence: Any
    ) -> None:
        stands = (kind, camera) in self.standing
        if (rise and not stands) or (stands and clear and not rise):
            self.standing ^= {(kind, camera)}
            self.news.append(Alert(kind, camera, not stands, wall, detail, evidence))

    def collect(self) -> list[Alert]:
        news, self.news = self.news, []
        return news
