"""Day and night: from measured light if there is any, else from the lamps' state, their hours and the sun."""

from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from functools import lru_cache
from math import exp, radians, sin

from astral import Observer
from astral.sun import elevation

from agent.advice.values import DAY, HOUR, MINUTE, Climate, Moment
from agent.config.growing import House, hours_of

DAY_ABOVE_UMOL, NIGHT_BELOW_UMOL = 20, 8
SUN_UMOL, LAMP_UMOL = 1000, 200  # guesses, for a house with no light sensor
HALF_OPEN_UMOL = 150
STOMATAL_LAG = 15 * MINUTE
TWILIGHT = sin(radians(-4))  # a lower sun gives no light that a crop could use


@lru_cache(maxsize=800)  # a simulated month; by the hour, since an entry for each height would hold megabytes
def _sun_heights(latitude: float, longitude: float, hour: int) -> tuple[float, ...]:
    times = (datetime.fromtimestamp(hour * HOUR + 5 * step * MINUTE, timezone.utc) for step in range(12))
    return tuple(sin(radians(elevation(Observer(latitude, longitude), when, with_refraction=False))) for when in times)


def sun_height(latitude: float, longitude: float, wall: float) -> float:
    """The sine of the sun's elevation, to the nearest five minutes; negative at night."""
    hour, step = divmod(round(wall / (5 * MINUTE)), 12)
    return _sun_heights(latitude, longitude, hour)[step]


@dataclass(frozen=True)
class Almanac:
    """The light that the configuration leads us to expect. It knows nothing while the date cannot be believed."""

    house: House
    zone: tzinfo
    lamps_report: bool = False

    def lamp_hours(self, at: Moment) -> bool | None:
        if self.house.lighting == "sun":
            return False
        if self.house.photoperiod is None or not at.dated:
            return None
        start, end = hours_of(self.house.photoperiod)
        now = datetime.fromtimestamp(at.wall, self.zone).time()
        return start <= now < end if start < end else not end <= now < start

    def lamps(self, at: Moment, reported: bool | None) -> bool | None:
        """Lamps that should report their state, and do not, are never taken to be on."""
        if self.house.lighting == "sun":
            return False
        return reported if self.lamps_report or reported is not None else self.lamp_hours(at)

    def sun(self, at: Moment) -> float | None:
        house = self.house
        if house.lighting == "lamps":
            return -1.0
        if house.latitude is None or house.longitude is None or not at.dated:
            return None
        return sun_height(house.latitude, house.longitude, at.wall)

    def light(self, at: Moment, lamps_on: bool | None) -> float | None:
        sun = None if (height := self.sun(at)) is None else SUN_UMOL * max(0.0, height)
        if lamps_on:
            return LAMP_UMOL + (sun or 0)
        return None if sun is None or (lamps_on is None and not sun) else sun

    def contradicts(self, climate: Climate, at: Moment) -> bool:
        """Whether the light sensor reads day when it must be dark, as a frozen one does."""
        if (climate.light_umol or 0) <= NIGHT_BELOW_UMOL or (sun := self.sun(at)) is None or sun > TWILIGHT:
            return False
        lamps_on = self.lamps(at, climate.lamps_on)
        return not climate.lamps_on and (lamps_on is False or (lamps_on is None and self.lamps_report))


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

    def update(self, almanac: Almanac, climate: Climate, at: Moment, now: float) -> None:
        before, self.light_umol = self.drive, climate.light_umol
        if self.light_umol is None:
            self.light_umol = almanac.light(at, almanac.lamps(at, climate.lamps_on))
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

    def dusk_within(self, margin: float, almanac: Almanac, at: Moment, now: float) -> bool:
        """True as well when nothing says when dusk comes."""
        moments = [at._replace(wall=at.wall + margin * share) for share in (0.5, 1)]
        ahead = [almanac.light(later, almanac.lamp_hours(later)) for later in moments]
        if ahead[-1] is not None:
            return any((light or 0) <= DAY_ABOVE_UMOL for light in ahead)
        return self.last_dusk is None or now + margin >= self.last_dusk + DAY
