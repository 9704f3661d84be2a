"""How dry the air may get before this crop closes. It belongs to the crop, so it outlives a change of leaf."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, log
from statistics import fmean

from agent.advice.values import HOUR, MINUTE

AT_THE_LIMIT = 0.66  # the opening there, as a share of normal
NARROWING = 0.85
SLOPE = 0.62  # the share that is lost as the VPD grows by a factor of e
TELLING = 0.72  # of the limit: in wetter air an open leaf says nothing about it
ENOUGH, MEMORY, RECENT = 30 * MINUTE, 10 * HOUR, 1 * HOUR  # of telling readings
AGEING_PER_DAY = 0.015


def implied_limit(share: float, vpd_kpa: float) -> float:
    """The VPD at which a leaf that is this open in this air would be just at its limit."""
    return vpd_kpa * exp((min(share, 1.1) - AT_THE_LIMIT) / SLOPE)


@dataclass
class VpdLimit:
    """Running means of the logarithm of the limit that each reading implies."""

    learnt: float = 0.0
    watched: float = 0.0  # the seconds behind it
    narrowed: float = 0.0  # those in which dry air had begun to close the leaf
    recent: float = 0.0  # how far the last hour has fallen short of `usual`
    usual: float | None = None  # what the crop could stand when it was well

    @property
    def kpa(self) -> float | None:
        return exp(self.learnt) if self.watched >= ENOUGH else None

    @property
    def lately(self) -> float:
        """The last hour's limit, as a share of the usual one."""
        return exp(self.recent)

    @property
    def left(self) -> float:
        """The limit, as a share of the usual one."""
        return 1.0 if self.usual is None else exp(self.learnt - self.usual)

    def add(self, share: float, vpd_kpa: float, seconds: float, guess_kpa: float, sure: bool) -> None:
        """Unless it is `sure`, the reading may raise an alarm, but teaches nothing."""
        implied = log(implied_limit(share, vpd_kpa))
        telling = vpd_kpa > TELLING * (self.kpa or guess_kpa)
        if self.usual is not None:
            shortfall = implied - self.usual if telling or share < AT_THE_LIMIT else 0.0
            self.recent = shortfall + (self.recent - shortfall) * exp(-seconds / RECENT)
        if telling and sure:
            self.watched = min(MEMORY, self.watched + seconds)
            self.narrowed += seconds if share < NARROWING else 0
            self.learnt += (implied - self.learnt) * seconds / self.watched

    def end_day(self) -> None:
        """The usual limit may fall as a crop ages, but too slowly to follow a drought."""
        self.recent = 0.0
        if self.watched < MEMORY / 3:
            return
        if self.usual is None or self.watched < MEMORY:
            self.usual = self.learnt
        else:
            self.usual += max(-AGEING_PER_DAY, (self.learnt - self.usual) / 3)


def crop_limit(cameras: Iterable[VpdLimit]) -> float | None:
    """In kPa. It is unknown until some leaf has narrowed, since one that stays wide open may stand any air."""
    known = [limit for limit in cameras if limit.watched >= ENOUGH]
    return exp(fmean(limit.learnt for limit in known)) if any(limit.narrowed >= ENOUGH for limit in known) else None
