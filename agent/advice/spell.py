"""Judges relief by what followed it."""

from dataclasses import dataclass

from agent.advice.camera import Opening
from agent.advice.reasons import Reason
from agent.advice.values import HOUR, Climate, Offsets

TIME_TO_ACT = 1.25 * HOUR
PATIENCE = 2.5 * HOUR
REST = {Reason.DID_NOT_HELP: 2 * HOUR, Reason.NOT_APPLIED: 1 * HOUR}


@dataclass
class Spell:
    """One spell of advice, from its first offset until neutral."""

    before: Climate
    opening_before: float
    began: float
    last_good: float
    applied: bool = False

    def judge(self, opening: Opening, climate: Climate, offsets: Offsets, now: float) -> Reason | None:
        """A reason to give up, if there is one."""
        if now - self.began < TIME_TO_ACT:  # later, the weather alone would have moved it
            self.applied = self.applied or _moved(self.before, climate, offsets)
        if opening.mean >= 0.58 or opening.mean > self.opening_before + 0.15:
            self.last_good = now
        if now - self.last_good < PATIENCE:
            return None
        return Reason.DID_NOT_HELP if self.applied else Reason.NOT_APPLIED


def _moved(before: Climate, after: Climate, offsets: Offsets) -> bool:
    """Some lever went a third of the way. With no sensor to say otherwise, it is taken to have."""
    light = None if after.light_umol is None else 100 * after.light_umol / max(before.light_umol or 0, 1)
    levers = [
        (before.humidity_pct, after.humidity_pct, offsets.humidity_pct),
        (before.temperature_c, after.temperature_c, offsets.temperature_c),
    ]
    if not (offsets.humidity_pct or offsets.temperature_c):  # any cloud moves the light, so it speaks only when alone
        levers = [(100.0, light, offsets.light_pct)]
    shares = [(new - old) / asked for old, new, asked in levers if asked and old is not None and new is not None]
    return not shares or max(shares) > 1 / 3
