"""The last word on every offset. Whatever the policy proposes, these limits hold.

Times are seconds that the agent has run, so no clock step or restart can shorten a wait.
"""

from dataclasses import dataclass, field, replace

from agent.advice.values import DAY, MINUTE, NEUTRAL, Climate, Offsets
from agent.config.growing import Growing

STEPS = 2  # changes from neutral to a lever's limit
HEADROOM_KPA = 0.05  # above the floor, for an offset to grow
SLACK = 5 * MINUTE  # the longest that an offset can outlive the decision or the saved state behind it


@dataclass
class Governor:
    offsets: Offsets = NEUTRAL
    changed: float = -DAY
    spans: list[tuple[float, float]] = field(default_factory=list)  # with any offset

    def spent(self, now: float) -> float:
        return sum(end - max(start, now - DAY) for start, end in self.spans if end > now - DAY)

    def capped(self, settings: Growing, now: float) -> bool:
        """Whether an offset could not run for its shortest time. Meanwhile, yesterday's use leaves the window."""
        needed = SLACK + (0 if self.offsets else settings.advice.dwell.total_seconds())
        ongoing = now - self.spans[-1][1] if self.offsets else 0
        return self.spent(now + needed) + ongoing + needed > settings.advice.max_per_day.total_seconds()

    def withdraw(self, now: float) -> None:
        self._set(NEUTRAL, now)

    def steer(self, target: Offsets, climate: Climate, near_dusk: bool, settings: Growing, now: float) -> None:
        """One step towards `target` once the dwell is over. What has become unsafe goes at once."""
        floor, limits = settings.crop.min_vpd_kpa, settings.advice
        steps = Offsets(
            (limits.max_lamp_pct if max(self.offsets.light_pct, target.light_pct) > 0 else limits.max_shade_pct)
            / STEPS,
            limits.max_cooling_c / STEPS,
            limits.max_humidity_pct / STEPS,
        )
        offsets = self.offsets
        if near_dusk:
            offsets, target = replace(offsets, humidity_pct=0.0), replace(target, humidity_pct=0.0)
        if target.light_pct <= 0 < offsets.light_pct:
            offsets = replace(offsets, light_pct=0.0)
        offsets = _above_floor(offsets, steps, climate, floor)
        if offsets == self.offsets and now - self.changed >= limits.dwell.total_seconds():
            for lever in ("humidity_pct", "temperature_c", "light_pct"):
                value, step = getattr(offsets, lever), getattr(steps, lever)
                if lever == "light_pct" and value < 0:
                    step, target = limits.max_shade_pct / STEPS, replace(target, light_pct=min(0.0, target.light_pct))
                moved = replace(offsets, **{lever: _towards(value, getattr(target, lever), step)})
                if abs(getattr(moved, lever)) <= abs(value) or self._room_for(moved, climate, floor):
                    offsets = moved
        self._set(offsets, now)

    def _room_for(self, offsets: Offsets, climate: Climate, floor: float) -> bool:
        """The new part counts twice: once it is in the measured air, the floor must still hold with all on top."""
        twice = Offsets(
            offsets.light_pct,
            2 * offsets.temperature_c - min(0.0, max(offsets.temperature_c, self.offsets.temperature_c)),
            2 * offsets.humidity_pct - min(offsets.humidity_pct, self.offsets.humidity_pct),
        )
        return _safe(twice, climate, floor + HEADROOM_KPA)

    def _set(self, offsets: Offsets, now: float) -> None:
        if self.offsets:
            self.spans[-1] = (self.spans[-1][0], now)
        elif offsets:
            self.spans = [*(span for span in self.spans if span[1] > now - DAY), (now, now)]
        if offsets != self.offsets:
            self.offsets, self.changed = offsets, now


def _towards(value: float, target: float, step: float) -> float:
    return round(min(max(target, value - step), value + step), 6) + 0.0


def _safe(offsets: Offsets, climate: Climate, floor: float) -> bool:
    if (vpd := climate.vpd_after(offsets)) is None:
        return not (offsets.temperature_c or offsets.humidity_pct or offsets.light_pct > 0)
    return vpd >= floor


def _above_floor(offsets: Offsets, steps: Offsets, climate: Climate, floor: float) -> Offsets:
    while offsets and not _safe(offsets, climate, floor):
        if offsets.temperature_c:
            offsets = replace(offsets, temperature_c=_towards(offsets.temperature_c, 0, steps.temperature_c))
        elif offsets.humidity_pct:
            offsets = replace(offsets, humidity_pct=_towards(offsets.humidity_pct, 0, steps.humidity_pct))
        else:
            offsets = NEUTRAL
    return offsets
