"""Which alerts each simulated fault raises, and how soon."""

from statistics import median

import typer

from agent.advice.values import DAY
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import FAULT_DAY, FAULTS, Scenario, run_season
from agent.simulation.weather import START

DAYS = {"none": 30, "dripper": 4, "drying": 17, "dying": 7, "ageing": 30}


def main(first_seed: int = 2000, plants: int = 20, sensors: str = "all") -> None:
    print(f"Simulation: {plants} plants, half with each leaf model. Sensors: {sensors}.\n")
    print("| Fault | Days | Alerts: plants (median and latest day) | Raised again |\n|---|---|---|---|")
    for fault in FAULTS:
        delays: dict[str, list[float]] = {}
        repeats = 0
        for seed in range(first_seed, first_seed + plants):
            scenario = Scenario(seed, FAULT_DAY + DAYS[fault], LEAF_MODELS[seed % 2], fitted=sensors, fault=fault)
            raised = [alert for alert in run_season(scenario).alerts if alert.raised]
            first = {alert.kind.value: alert.at for alert in reversed(raised)}
            repeats += len(raised) - len(first)
            for kind, at in first.items():
                delays.setdefault(kind, []).append((at - START) / DAY - FAULT_DAY)
        found = ", ".join(
            f"`{kind}` {len(days)} ({median(days):.1f}, {max(days):.1f})" for kind, days in sorted(delays.items())
        )
        print(f"| {fault} | {DAYS[fault]} | {found or 'none'} | {repeats} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
