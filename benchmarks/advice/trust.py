"""How often a fooled reader earns trust in 30 simulated days, and how soon a working one does."""

from datetime import timezone
from random import Random

import typer

from agent.advice.advisor import Advisor
from agent.advice.values import DAY, Moment
from agent.simulation.cameras import Microscope
from agent.simulation.plant import LEAF_MODELS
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


def table_rows(readers: list[str], seeds: range, days: int) -> None:
    """Half the runs measure the light, and half guess it from the location."""
    found: dict[str, list[float]] = {reader: [] for reader in readers}
    for seed in seeds:
        steps = run_season(Scenario(seed, days, LEAF_MODELS[seed % 2], "fixed")).steps[::2]
        fitted: Fitted = "all" if seed % 4 < 2 else "none"  # trust does not read temperature or humidity
        for reader in readers:
            if (day := day_of_trust(steps, seed, reader, fitted)) is not None:
                found[reader].append(day)
    for reader, trusted in found.items():
        print(f"| {reader} | {len(seeds)} | {days} | {sum(day <= 3 for day in trusted)} | {len(trusted)} |", flush=True)


def main(first_seed: int = 2000) -> None:
    print("| Reader | Runs | Days | Trusted in 3 days | Trusted at all |\n|---|---|---|---|---|")
    table_rows(["noise", "constant", "brightness", "fog"], range(first_seed, first_seed + 104), 30)
    others = ["working", "working-foggy", "wrong-30", "brightness-drift", "tint"]
    table_rows(others, range(first_seed, first_seed + 60), 7)


if __name__ == "__main__":
    typer.run(main)
