"""Advice against a house with no camera that uses the same water. The policy was tuned on seeds below 400."""

from dataclasses import replace

import typer

from agent.config.growing import Limits
from agent.simulation.cameras import Installation
from agent.simulation.plant import LEAF_MODELS
from agent.simulation.season import Figures, Scenario, mean_of, run_season
from agent.simulation.yardstick import same_water

CASES = {
    "advice": Scenario(),
    "30% refused": Scenario(camera=Installation(refused=0.3)),
    "a new leaf every 3 days": Scenario(camera=Installation(leaf_days=3)),
    "no shade": Scenario(limits=Limits(mode="advise", max_shade_pct=0)),
    "no light sensor": Scenario(fitted="air"),
    "by the open ratio": Scenario(camera=Installation(measures_pores=False)),
}


def print_row(model: str, name: str, found: Figures, plants: list[Scenario]) -> None:
    best = same_water(plants, found["fog_litres_m2"])
    other = best.figures
    print(
        f"| {model} | {name} | {found['fog_litres_m2']:.1f} | {found['stress_hours']:.0f} "
        f"| {other['stress_hours']:.0f} at {best} | {1 - found['stress_hours'] / other['stress_hours']:.0%} "
        f"| {found['carbon_mol_m2'] / other['carbon_mol_m2'] - 1:+.2%} "
        f"| {found['humid_hours'] - other['humid_hours']:+.2f} | {found['changes_per_day']:.1f} |",
        flush=True,
    )


def main(first_seed: int = 3000, plants: int = 20, days: int = 30) -> None:
    print(f"Simulation: means of {plants} plants over {days} days, the days before trust included.\n")
    print("| Leaf | Control | Fog L/m² | Stress h | `same_water` | Cut | Carbon | h < 0.4 kPa | Changes a day |")
    print("|---" * 9 + "|")
    for model in LEAF_MODELS:
        plain = [Scenario(seed, days, model) for seed in range(first_seed, first_seed + plants)]
        print_row(model, "fog below 50%", _mean([replace(plant, control="fixed_rh") for plant in plain]), plain)
        for name, case in CASES.items():
            found = _mean([replace(case, seed=plant.seed, days=days, leaf_model=model) for plant in plain])
            print_row(model, name, found, plain)
        rule = [replace(plant, control="vpd_rule", setpoint=plant.crop.dry_vpd_kpa) for plant in plain]
        print_row(model, "plain VPD rule", _mean(rule), plain)


def _mean(plants: list[Scenario]) -> Figures:
    return mean_of([run_season(plant).figures() for plant in plants])


if __name__ == "__main__":
    typer.run(main)
