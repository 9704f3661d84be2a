"""Simulated seasons on fixed setpoints, on advice and on a plain VPD rule. The policy was tuned on seeds below 100."""

from dataclasses import replace

import typer

from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import Scenario, run_season

CONTROLS = {
    "fixed setpoints": Scenario(control="fixed"),
    "advice": Scenario(),
    "advice, no light sensor": Scenario(fitted="air"),
    "advice, no sensors": Scenario(fitted="none"),
    "advice, reader 30% wrong": Scenario(reader="wrong-30"),
    "plain VPD rule": Scenario(control="vpd"),
}


def main(first_seed: int = 2000, plants: int = 20, days: int = 30) -> None:
    print(f"Simulation: means of {plants} plants over {days} days, the days before trust included.\n")
    print("| Leaf | Control | Stress h | Cut | Carbon | Worst plant | h < 0.4 kPa | Fog L/m² | Changes a day |")
    print("|---" * 9 + "|")
    for model in LEAF_MODELS:
        fixed: list[dict[str, float]] = []
        for name, scenario in CONTROLS.items():
            seeds = range(first_seed, first_seed + plants)
            runs = [run_season(replace(scenario, seed=seed, days=days, leaf_model=model)).figures() for seed in seeds]
            fixed = fixed or runs
            mean, base = _mean(runs), _mean(fixed)
            worst = min(run["carbon_mol_m2"] / own["carbon_mol_m2"] for run, own in zip(runs, fixed, strict=True))
            print(
                f"| {model} | {name} | {mean['stress_hours']:.0f} "
                f"| {1 - mean['stress_hours'] / base['stress_hours']:.0%} "
                f"| {mean['carbon_mol_m2'] / base['carbon_mol_m2'] - 1:+.1%} | {worst - 1:+.1%} "
                f"| {mean['humid_hours']:.1f} | {mean['fog_litres_m2']:.0f} | {mean['changes_per_day']:.1f} |",
                flush=True,
            )


def _mean(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: sum(run[key] for run in runs) / len(runs) for key in runs[0]}


if __name__ == "__main__":
    typer.run(main)
