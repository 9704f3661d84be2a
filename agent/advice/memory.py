"""All that the advisor keeps over a restart, and its two clocks."""

from dataclasses import dataclass, field

from agent.advice.air import Air
from agent.advice.bounds import SLACK, Governor
from agent.advice.camera import CameraRecord
from agent.advice.daylight import Daylight
from agent.advice.modes import Modes
from agent.advice.reasons import Reason
from agent.advice.spell import Spell
from agent.advice.trust import LABEL_EVIDENCE_LASTS
from agent.advice.values import DAY, HOUR, MINUTE, Climate, Moment
from agent.advice.watch import ClosureWatch

WAIT_FOR_THE_DATE = HOUR
HOUSE_ANSWERS_IN = 15 * MINUTE


@dataclass
class Memory:
    run: float = 0.0  # seconds spent running; the bounds count these, so no clock can shorten them
    age: float = DAY  # the same plus time switched off; evidence ages by these
    wall: float | None = None  # the last date that could be believed
    undated_for: float = 0.0  # the time run since then
    waits_for_date: bool = False  # after a start, until the date tells how long the device was off
    cameras: dict[str, CameraRecord] = field(default_factory=dict)
    daylight: Daylight = field(default_factory=Daylight)
    day_ended: float = DAY
    opened_today: bool = False
    air: Air = field(default_factory=Air)
    modes: Modes = field(default_factory=Modes)
    governor: Governor = field(default_factory=Governor)
    rehearsal: Governor = field(default_factory=Governor)  # bounds the advice that is only shown
    cause: Reason = Reason.COMFORTABLE
    spell: Spell | None = None
    resting: tuple[Reason, float] = (Reason.NOT_APPLIED, 0.0)  # why, and until when
    closure: ClosureWatch = field(default_factory=ClosureWatch)
    ready_for: float = 0.0  # since a camera has been trusted
    duplicate_heard: float = 0.0
    climate_missing_for: float = 0.0
    climate_present_for: float = 0.0

    def wake(self) -> None:
        """Drops what was true only of the moment at which it was saved."""
        self.waits_for_date, self.opened_today = self.run > 0, False
        for camera in self.cameras.values():
            camera.recent, camera.last_usable = [], 0.0
        if self.governor.offsets:
            self.run += 2 * SLACK  # a crash: the offsets ran on past the last save, and then until they expired
        self.withdraw()

    def withdraw(self) -> None:
        self.governor.withdraw(self.run)
        self.rehearsal.withdraw(self.run)

    def follow_air(self, climate: Climate) -> None:
        settled = self.run - self.governor.changed >= HOUSE_ANSWERS_IN
        self.air.update(climate, self.governor.offsets.humidity_pct if settled else None, self.age)

    def advance(self, elapsed: float, at: Moment) -> None:
        """A date that jumps ahead, at a start or when a time server answers, shows time spent switched off."""
        self.run += elapsed
        self.age += elapsed
        self.undated_for += elapsed
        if at.dated:
            if self.wall is not None and (off := at.wall - self.wall - self.undated_for) > MINUTE:
                self.age += off
            self.wall, self.undated_for, self.waits_for_date = at.wall, 0.0, False
        elif self.waits_for_date and self.undated_for > WAIT_FOR_THE_DATE:
            # It may have been off for months, so all its evidence expires.
            self.age += LABEL_EVIDENCE_LASTS
            self.undated_for += LABEL_EVIDENCE_LASTS
            self.waits_for_date = False
