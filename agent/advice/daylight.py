"""Day and night: from measured light if there is any, else from the lamps' state, their hours and the sun."""

from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from functools import lru_cache
from math import exp, radians, sin

from astral import Observer
from astral.sun import elevation

from agent.advice.values import DAY, HOUR, MINUTE, Climate
from agent.config.growing import House, hours_of

DAY_ABOVE_UMOL, NIGHT_BELOW_UMOL = 20, 8
SUN_UMOL, LAMP_UMOL = 1000, 200  # guesses, for a house with no light sensor
HALF_OPEN_UMOL = 150
STOMATAL_LAG = 15 * MINUTE
CLOCK_IS_SET_AFTER = 1_400_000_000  # a board without a battery wakes in 1970 or 2000


@lru_cache(maxsize=512)
def _sun_height(latitude: float, longitude: float, minute: int) -> float:
    when = datetime.fromtimestamp(minute * 60, timezone.utc)
    return sin(radians(elevation(Observer(latitude, longitude), when, with_refraction=False)))


def sun_height(latitude: float, longitude: float, wall: float) -> float:
    """The sine of the sun's elevation; negative at night."""
    return _sun_height(latitude, longitude, int(wall // 60))


@dataclass(frozen=True)
class Almanac:
    """The light that the configuration leads us to expect."""

    house: House
    zone: tzinfo

    def lamp_hours(self, wall: float) -> bool | None:
        if self.house.photoperiod is None or wall < CLOCK_IS_SET_AFTER:
            return None
        start, end = hours_of(self.house.photoperiod)
        now = datetime.fromtimestamp(wall, self.zone).time()
        return start <= now < end if start < end else not end <= now < start

    def sunlight(self, wall: float) -> float | None:
        house = self.house
        if house.lighting == "lamps":
            return 0.0
        if house.latitude is None or house.longitude is None or wall < CLOCK_IS_SET_AFTER:
            return None
        return SUN_UMOL * max(0.0, sun_height(house.latitude, house.longitude, wall))

    def light(self, wall: float, lamps_on: bool | None = None) -> float | None:
        if self.house.lighting == "sun":
            lamps_on = False
        elif lamps_on is None:
            lamps_on = self.lamp_hours(wall)
        sun = self.sunlight(wall)
        if lamps_on:
            return LAMP_UMOL + (sun or 0)
        return None if sun is None or (lamps_on is None and not sun) else sun


@dataclass
class Daylight:
    """Follows the light from moment to moment. Times are on the advisor's own clock."""

    light_umol: float | None = None  # measured or guessed; None when day cannot be told from night
    is_day: bool = False
    since: float = 0.0
    saw_it_begin: bool = False
    last_dusk: float | None = None
    lagged_drive: float = 0.0
    updated: float = 0.0

    @property
    def known(self) -> bool:
        return self.light_umol is not None

    @property
    def drive(self) -> float:
        """How far this light would open stomata at once, 0 to 1."""
        return (self.light_umol or 0) / ((self.light_umol or 0) + HALF_OPEN_UMOL)

    @property
    def felt_umol(self) -> float:
        """The light that stomata have had time to open to."""
        return min(self.light_umol or 0, HALF_OPEN_UMOL * self.lagged_drive / (1 - self.lagged_drive))

    def update(self, almanac: Almanac, climate: Climate, wall: float, now: float) -> None:
        before = self.drive
        self.light_umol = almanac.light(wall, climate.lamps_on) if climate.light_umol is None else climate.light_umol
        if self.light_umol is None:
            return
        target = (before + self.drive) / 2
        self.lagged_drive = target + (self.lagged_drive - target) * exp((self.updated - now) / STOMATAL_LAG)
        unseen, self.updated = now - self.updated > 3 * HOUR, now  # dawn or dusk may have passed meanwhile
        is_day = self.light_umol > (NIGHT_BELOW_UMOL if self.is_day else DAY_ABOVE_UMOL)
        if is_day != self.is_day or unseen:
            self.is_day, self.since = is_day, now
            self.saw_it_begin = not unseen
        if not is_day and self.saw_it_begin and now - self.since >= 2 * HOUR:  # a storm is no dusk
            self.last_dusk = self.since

    def lasted(self, now: float) -> float:
        return now - self.since

    def dusk_within(self, margin: float, almanac: Almanac, wall: float, now: float) -> bool:
        """True as well when nothing says when dusk comes."""
        ahead = [almanac.light(wall + margin * share) for share in (0.5, 1)]
        if ahead[-1] is not None:
            return any((light or 0) <= DAY_ABOVE_UMOL for light in ahead)
        return self.last_dusk is None or now + margin >= self.last_dusk + DAY
