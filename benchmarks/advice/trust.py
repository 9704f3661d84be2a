"""How often a fooled reader earns trust in 30 simulated days, and how soon a working one does."""

from datetime import timezone

import typer

from agent.advice.advisor import Advisor
from agent.advice.values import DAY, Moment
from agent.simulation.cameras import Installation, Microscope
from agent.simulation.controls import INTERVAL_S, Fitted, Instruments
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import Scenario, Step, run_season, settings_for
from agent.simulation.weather import START

FITTED: tuple[Fitted, ...] = ("all", "air", "none")
FOOLED = "noise", "constant", "brightness", "brightness-drift", "fog", "tint"


def day_of_trust(steps: list[Step], seed: int, reader: str, fitted: Fitted) -> float | None:
    """Until trust there are no offsets, so one season on fixed setpoints serves every reader."""
    advisor = Advisor(settings_for(fitted), {"leaf-1": "simulated"}, INTERVAL_S, timezone.utc)
    microscope, instruments = Microscope(seed, Installation(reader)), Instruments(seed, fitted)
    camera = advisor.memory.cameras["leaf-1"]
    for step in steps:
        wall = START + round(step.day * DAY)
        sample = microscope.sample(step.open_fraction, step.air, INTERVAL_S)
        advisor.observe(sample, instruments.measure(step.air), Moment(wall, wall))
        camera.trust.review(advisor.memory.age, camera.scale, cam=False, light_is_guessed=fitted != "all")
        if camera.trust.ever:
            return step.day
    return None


def table_rows(readers: tuple[str, ...], seeds: range, days: int) -> None:
    found: dict[tuple[str, Fitted], int] = {(reader, fitted): 0 for reader in readers for fitted in FITTED}
    for seed in seeds:
        steps = run_season(Scenario(seed, days, LEAF_MODELS[seed % 2], "fixed_rh")).steps[::2]
        for reader in readers:
            found[reader, FITTED[seed % 3]] += day_of_trust(steps, seed, reader, FITTED[seed % 3]) is not None
    for reader in readers:
        counts = " | ".join(str(found[reader, fitted]) for fitted in FITTED)
        print(f"| {reader} | {days} | {len(seeds) // 3} | {counts} |", flush=True)


def main(first_seed: int = 3000, runs: int = 102) -> None:
    print("| Reader | Days | Runs of each | Trusted: all sensors | No light sensor | No sensors |\n" + "|---" * 6 + "|")
    table_rows(("working", "working-foggy", "wrong-30"), range(first_seed, first_seed + 3 * runs), 3)
    table_rows(FOOLED, range(first_seed, first_seed + runs), 30)


if __name__ == "__main__":
    typer.run(main)
