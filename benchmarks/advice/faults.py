"""Which alerts each simulated fault raises, and how soon."""

from statistics import median

import typer

from agent.advice.values import HOUR
from agent.simulation.cameras import Installation
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import FAULT_DAY, STEP_S, Scenario, Season, run_season

DAYS = {"dripper": 2, "drying": 10, "dying": 6, "none": 24, "ageing": 24}  # after the fault begins
OF_THE_ROOTS = "check_irrigation", "decline"


def daylight_hours(season: Season, until_day: float) -> float:
    return sum(FAULT_DAY <= step.day < until_day and step.air.light_umol > 0 for step in season.steps) * STEP_S / HOUR


def main(first_seed: int = 3000, plants: int = 20, sensors: str = "all") -> None:
    print(f"Simulation: {plants} plants a row, half with each leaf model. Sensors: {sensors}.\n")
    print(
        "| Fault | New leaf every | Days | Told of the roots | In 12 h of daylight | Plants (median and latest day) |"
    )
    print("|---" * 6 + "|")
    for fault, days in DAYS.items():
        for leaf_days in (7,) if fault == "dying" else (7, 3):
            delays: dict[str, list[float]] = {}
            told = []
            for seed in range(first_seed, first_seed + plants):
                model, camera = LEAF_MODELS[seed % 2], Installation(leaf_days=leaf_days)
                season = run_season(Scenario(seed, FAULT_DAY + days, model, camera=camera, fitted=sensors, fault=fault))
                first = {alert.kind.value: season.day_of(alert.at) for alert in reversed(season.warnings)}
                for kind, day in first.items():
                    delays.setdefault(kind, []).append(day - FAULT_DAY)
                if roots := [first[kind] for kind in OF_THE_ROOTS if kind in first]:
                    told.append(daylight_hours(season, min(roots)))
            found = ", ".join(
                f"`{kind}` {len(each)} ({median(each):.1f}, {max(each):.1f})" for kind, each in sorted(delays.items())
            )
            soon = sum(0 < hours <= 12 for hours in told)
            print(f"| {fault} | {leaf_days} days | {days} | {len(told)} | {soon} | {found or 'none'} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
