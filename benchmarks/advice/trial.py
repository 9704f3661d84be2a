"""Whether the trial's interval holds the true effect, and what it finds where the controller ignores advice."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

import typer

from agent.advice.trial import Trial
from agent.config.growing import Limits
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import Scenario, run_season


def days_of(scenario: Scenario, advised: bool | None = None) -> Trial:
    """With `advised`, every day is made of that kind, which no real house can show beside the trial itself."""
    chance = Trial.is_advised
    if advised is not None:
        Trial.is_advised = lambda *_: advised
    try:
        return run_season(scenario).trial
    finally:
        Trial.is_advised = chance


def verdicts_on_the_way(trial: Trial) -> set[str]:
    shorter = (Trial(trial.seed, trial.days[:days]) for days in range(2, len(trial.days) + 1, 2))
    return {replace(each, effects=each.compare()).verdict()[0] for each in shorter}


def main(first_seed: int = 3000, trials: int = 20, days: int = 32) -> None:
    print(f"Simulation: {trials} trials of {days} days, half with each leaf model.\n")
    counts: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + trials):
        scenario = Scenario(seed, days, LEAF_MODELS[seed % 2], limits=Limits(mode="trial"))
        trial, ignored = days_of(scenario), days_of(replace(scenario, control="ignored"))
        # Where advice is ignored, every day is a control day.
        always, never = days_of(scenario, advised=True).days, ignored.days
        effect = fmean(day["closure_hours"] for day in always) - fmean(day["closure_hours"] for day in never)
        for name, found, truth in [("followed", trial, effect), ("ignored", ignored, 0)]:
            low, high = found.effects["closure_hours"].interval()
            counts[f"{name}: the 95% interval holds the true effect"] += low <= truth <= high
            counts[f"{name}: the last verdict is {found.verdict()[0]}"] += 1
            counts[f"{name}: helps or harms on any day"] += bool({"helps", "harms"} & verdicts_on_the_way(found))
    for what, count in sorted(counts.items()):
        print(f"{what}: {count}")


if __name__ == "__main__":
    typer.run(main)
