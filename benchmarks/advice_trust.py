"""How often a fooled reader earns trust in 30 simulated days, and how soon a working one does."""

from datetime import timezone
from random import Random

import typer

from agent.advice.advisor import Advisor
from agent.advice.values import DAY, Moment
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.readers import READERS, Microscope
from agent.simulation.season import INTERVAL_S, Fitted, Scenario, Step, measure, run_season, settings_for
from agent.simulation.weather import START


def day_of_trust(steps: list[Step], seed: int, reader: str, fitted: Fitted) -> float | None:
    """Until trust there are no offsets, so one season on fixed setpoints serves every reader."""
    advisor = Advisor(settings_for(fitted), ["leaf-1"], INTERVAL_S, timezone.utc)
    microscope, random = Microscope(seed, reader), Random(seed)
    for step in steps:
        wall = START + round(step.day * DAY)
        climate, at = measure(step.air, fitted, random), Moment(wall, wall)
        advisor.observe(microscope.sample(step.open_fraction, step.air, INTERVAL_S), climate, at)
        trust = advisor.memory.cameras["leaf-1"].trust
        trust.review(advisor.memory.age, cam=False, light_is_guessed=fitted != "all")
        if trust.ever:
            return step.day
    return None


def main(first_seed: int = 2000, runs: int = 150) -> None:
    days: dict[tuple[str, str], list[float]] = {}
    for seed in range(first_seed, first_seed + runs):
        steps = run_season(Scenario(seed, 30, LEAF_MODELS[seed % 2], "fixed")).steps[::2]
        for fitted in ("all", "none"):  # trust does not read temperature or humidity
            for reader in READERS:
                day = day_of_trust(steps, seed, reader, fitted)
                days.setdefault((reader, fitted), []).extend([] if day is None else [day])
    print(f"Simulation: {runs} runs of 30 days each.\n")
    print("| Reader | Light | Trusted in 3 days | In 7 | In 30 |\n|---|---|---|---|---|")
    for (reader, fitted), found in days.items():
        counts = " | ".join(str(sum(day <= limit for day in found)) for limit in (3, 7, 30))
        print(f"| {reader} | {'measured' if fitted == 'all' else 'from location'} | {counts} |")


if __name__ == "__main__":
    typer.run(main)
