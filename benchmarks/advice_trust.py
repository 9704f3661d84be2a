"""How often a fooled reader earns trust in 30 simulated days, and how soon a working one does."""

from contextlib import suppress
from datetime import timezone
from random import Random

import typer

from agent.advice.advisor import Advisor
from agent.advice.values import DAY, Moment
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.readers import Microscope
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


def main(
    first_seed: int = 2000, runs: int = 104, days: int = 30, readers: str = "noise,constant,brightness,fog"
) -> None:
    """Half the runs measure the light, and half guess it from the location. Ctrl-C prints those that are complete."""
    done: list[dict[str, float | None]] = []
    with suppress(KeyboardInterrupt):
        for seed in range(first_seed, first_seed + runs):
            steps = run_season(Scenario(seed, days, LEAF_MODELS[seed % 2], "fixed")).steps[::2]
            fitted: Fitted = "all" if seed % 4 < 2 else "none"  # trust does not read temperature or humidity
            done.append({reader: day_of_trust(steps, seed, reader, fitted) for reader in readers.split(",")})
    print(f"Simulation: {len(done)} runs of {days} days each.\n")
    print(f"| Reader | Trusted in 3 days | In {days} |\n|---|---|---|")
    for reader in readers.split(","):
        found = [day for run in done if (day := run[reader]) is not None]
        print(f"| {reader} | {sum(day <= 3 for day in found)} | {len(found)} |")


if __name__ == "__main__":
    typer.run(main)
