"""A randomised trial of advice in the grower's own house.

Days come in pairs, and chance decides which day of each pair is advised. Neighbouring days have much the same weather,
so the differences within pairs show the effect soonest.
"""

from dataclasses import dataclass, field
from math import sqrt
from random import Random
from statistics import NormalDist, fmean, stdev
from typing import Any, Literal

from agent.advice.values import HOUR, Climate, Mean

PAIRS_FOR_AN_INTERVAL, PAIRS_FOR_A_VERDICT, PAIRS_TO_FIND_NOTHING = 4, 5, 14
VERDICT_CONFIDENCE = 0.995  # the grower looks every day, and at 95% one of those looks would too often mislead

Verdict = Literal["too_early", "helps", "harms", "no_clear_effect"]
Measures = dict[str, float]


@dataclass
class TrialDay:
    """The daylight of one day. Its means are weighted by time."""

    lit_s: float = 0.0
    means: dict[str, Mean] = field(default_factory=dict)

    def add(self, opening: float | None, closed: bool, climate: Climate, elapsed: float) -> None:
        self.lit_s += elapsed
        values = {
            "closed": None if opening is None else float(closed),
            "opening": opening,
            "vpd_kpa": climate.vpd_kpa,
            "humidity_pct": climate.humidity_pct,
            "temperature_c": climate.temperature_c,
        }
        for name, value in values.items():
            if value is not None and elapsed:
                self.means.setdefault(name, Mean()).add(value, elapsed)

    def measures(self) -> Measures | None:
        """None if the leaf was seen for less than half of the light, or for less than three hours."""
        if self.means.get("closed", Mean()).count < max(3 * HOUR, self.lit_s / 2):
            return None
        found = {name: mean.total / mean.count for name, mean in self.means.items()}
        return {"closure_hours": found.pop("closed") * self.lit_s / HOUR} | found


@dataclass(frozen=True)
class Effect:
    """One measure, on advised days and on control days."""

    advised: float
    control: float
    error: float | None  # the standard error of their difference
    pairs: int

    @classmethod
    def of(cls, advised: list[float], control: list[float]) -> "Effect":
        differences = [one - other for one, other in zip(advised, control, strict=True)]
        enough = len(differences) >= PAIRS_FOR_AN_INTERVAL
        error = stdev(differences) / sqrt(len(differences)) if enough else None
        return cls(fmean(advised), fmean(control), error, len(differences))

    @property
    def difference(self) -> float:
        return self.advised - self.control

    def interval(self, confidence: float = 0.95) -> tuple[float, float] | None:
        if self.error is None:
            return None
        half = self.error * _student_t((1 + confidence) / 2, self.pairs - 1)
        return self.difference - half, self.difference + half

    def is_clear(self, confidence: float = 0.95) -> bool:
        low, high = self.interval(confidence) or (0, 0)
        return low > 0 or high < 0

    def summary(self) -> dict[str, float | None]:
        low, high = self.interval() or (None, None)
        values: dict[str, float | None] = {
            "advised": self.advised,
            "control": self.control,
            "difference": self.difference,
        }
        values |= {"low": low, "high": high}
        return {name: None if value is None else round(value, 2) for name, value in values.items()}


def _student_t(probability: float, freedom: int) -> float:
    """The quantile, by the Cornish-Fisher series. From three degrees of freedom, it is within 1% at 0.975."""
    z = NormalDist().inv_cdf(probability)
    terms = z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return sum(term / freedom**power for power, term in enumerate(terms))


@dataclass
class Trial:
    seed: int
    days: list[Measures] = field(default_factory=list)
    today: TrialDay | None = None  # None until a whole day can begin
    effects: dict[str, Effect] = field(default_factory=dict)

    def is_advised(self, day: int) -> bool:
        pair, second = divmod(day, 2)
        return Random(f"{self.seed} {pair}").getrandbits(1) == second

    @property
    def advises_today(self) -> bool:
        return self.today is not None and self.is_advised(len(self.days))

    def end_day(self) -> None:
        """A day that was too little seen is run again as the same kind, which keeps the pairs whole."""
        if self.today and (measures := self.today.measures()):
            self.days.append(measures)
            self.effects = self.compare()
        self.today = TrialDay()

    def compare(self) -> dict[str, Effect]:
        columns: dict[str, tuple[list[float], list[float]]] = {}
        for first in range(0, len(self.days) - 1, 2):
            advised, control = self.days[first : first + 2][:: 1 if self.is_advised(first) else -1]
            for name in (name for name in advised if name in control):
                with_advice, without = columns.setdefault(name, ([], []))
                with_advice.append(advised[name])
                without.append(control[name])
        return {name: Effect.of(*both) for name, both in columns.items()}

    def verdict(self) -> tuple[Verdict, str]:
        closure, pairs = self.effects.get("closure_hours"), len(self.days) // 2
        if closure and pairs >= PAIRS_FOR_A_VERDICT and closure.is_clear(VERDICT_CONFIDENCE):
            verdict: Verdict = "helps" if closure.difference < 0 else "harms"
            hours = f"{closure.advised:.1f} hours a day with it, and {closure.control:.1f} without"
            return verdict, f"Advice {verdict}. Stomata were closed for {hours}."
        if pairs < PAIRS_TO_FIND_NOTHING:
            return "too_early", f"It is too early to say. Pairs of days compared so far: {pairs}."
        text = f"After {pairs} pairs of days, advice has made no clear difference to closure."
        if (air := self.effects.get("vpd_kpa")) and not air.is_clear():
            text += " The air was no different either: no help was needed, or the controller does not follow advice."
        return "no_clear_effect", text

    def report(self) -> dict[str, Any]:
        verdict, text = self.verdict()
        return {
            "verdict": verdict,
            "text": text,
            "pairs": len(self.days) // 2,
            "today": None if self.today is None else "advised" if self.advises_today else "control",
            "measures": {name: effect.summary() for name, effect in self.effects.items()},
        }
