"""From what the leaf would like to what may be sent: the mode, the stops and the bounds."""

from dataclasses import dataclass, field
from typing import Any

from agent.advice.bounds import Governor
from agent.advice.camera import Opening
from agent.advice.daylight import Almanac
from agent.advice.memory import Memory
from agent.advice.policy import Proposal
from agent.advice.reasons import EXPLANATIONS, Reason
from agent.advice.spell import REST, Spell
from agent.advice.values import MINUTE, NEUTRAL, Climate, Moment, Offsets
from agent.config.growing import Growing

TEST_LASTS = 5 * MINUTE
TEST_SHARE = 0.25  # of each lever's limit


@dataclass(frozen=True)
class Decision:
    reason: Reason
    offsets: Offsets = NEUTRAL
    detail: str = ""
    withheld: Reason | None = None  # why its offsets are only shown
    limit_kpa: float | None = field(default=None, compare=False)
    limit_g_m3: float | None = field(default=None, compare=False)
    evidence: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def text(self) -> str:
        return f"{EXPLANATIONS[self.reason]} {self.detail}".strip()

    @property
    def sent(self) -> Offsets:
        return NEUTRAL if self.withheld else self.offsets


class Steering:
    def __init__(self, settings: Growing, memory: Memory, almanac: Almanac) -> None:
        self._settings, self._memory, self._almanac = settings, memory, almanac
        self._test_ends: float | None = None
        self._test: Decision | None = None

    @property
    def governor(self) -> Governor:
        """Advice that is only shown has one of its own, so that it spends none of the real allowance."""
        return self._memory.rehearsal if self._memory.modes.withheld else self._memory.governor

    @property
    def held(self) -> Proposal:
        offsets = self.governor.offsets
        return Proposal(self._memory.cause if offsets else Reason.COMFORTABLE, offsets)

    def judge_spell(self, opening: Opening, climate: Climate) -> Reason | None:
        """Why the present spell of advice is given up, if it is."""
        memory = self._memory
        if not memory.governor.offsets or not memory.spell:
            return None
        if failure := memory.spell.judge(opening, climate, memory.governor.offsets, memory.run):
            memory.resting = (failure, memory.run + REST[failure])
        return failure

    def steer(self, proposal: Proposal, opening: Opening | None, climate: Climate, at: Moment) -> Reason:
        memory, governor, settings = self._memory, self.governor, self._settings
        if not governor.offsets:
            memory.spell = None
        if memory.run < memory.resting[1]:
            stop = memory.resting[0]
        elif not (proposal.offsets or governor.offsets):
            return proposal.reason
        elif climate.light_umol is None and not memory.opened_today:  # only the clock says that it is day
            stop = Reason.UNOPENED
        elif governor.capped(settings, memory.run):
            stop = Reason.DAILY_CAP
        else:
            governor.steer(proposal.offsets, climate, self._near_dusk(at), settings, memory.run)
            if not governor.offsets:
                return Reason.HELD_BACK if proposal.offsets else proposal.reason
            memory.spell = memory.spell or Spell(climate, opening.mean if opening else 1.0, memory.run, memory.run)
            if not proposal.offsets:
                return Reason.EASING
            memory.cause = proposal.reason
            return proposal.reason
        governor.withdraw(memory.run)
        return stop

    def ask_for_test(self) -> None:
        """Advice that is being sent already tests the wiring, and is not disturbed."""
        if not self._memory.governor.offsets:
            self._test_ends, self._test = self._memory.run + TEST_LASTS, None

    def test(self, climate: Climate, forbidden: Reason | None, at: Moment) -> Decision | None:
        """The decision while a test of the wiring lasts. Its offsets are chosen once, and may then only shrink."""
        memory, governor, settings, limits = self._memory, self._memory.governor, self._settings, self._settings.advice
        if self._test_ends is None:
            return None
        if memory.run >= self._test_ends or forbidden:
            governor.withdraw(memory.run)
            self._test_ends = None
            return None
        most = -limits.max_shade_pct, -limits.max_cooling_c, limits.max_humidity_pct
        small = Offsets(*(TEST_SHARE * limit for limit in most))
        if self._test is None and governor.capped(settings, memory.run):
            why = "The day's allowance of advice is spent."
        elif self._test is None and memory.run - governor.changed < limits.dwell.total_seconds():
            why = "The wait between changes is not over, so try again later."
        else:
            dark = not memory.daylight.is_day or self._near_dusk(at)
            governor.steer(self._test.offsets if self._test else small, climate, dark, settings, memory.run)
            why = self._test.detail if self._test else ""
            if not why and governor.offsets != small:
                why = "The VPD floor, the dark or a missing sensor holds back some of the offsets."
        self._test = Decision(Reason.TEST, governor.offsets, why)
        return self._test

    def _near_dusk(self, at: Moment) -> bool:
        margin = self._settings.advice.dry_before_dusk.total_seconds()
        return self._memory.daylight.dusk_within(margin, self._almanac, at, self._memory.age)
