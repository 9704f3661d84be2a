"""`stomata simulate`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from agent.cli.options import JsonLines
from agent.core.errors import StomataError

_ROWS = {
    "stress_hours": "Hours of stress closure",
    "carbon_mol_m2": "Carbon gain, mol/m² of leaf",
    "humid_hours": "Hours under 0.4 kPa",
    "offset_hours": "Hours with an offset",
    "fog_litres_m2": "Fog, litres/m²",
    "changes_per_day": "Changes a day",
}


def simulate(
    days: Annotated[int, typer.Option(min=1, max=365, help="Length of the season.")] = 14,
    seed: Annotated[int, typer.Option(help="Picks the plant and the weather.")] = 0,
    plants: Annotated[int, typer.Option(min=1, max=100, help="Give the means of so many plants, from SEED on.")] = 1,
    leaf: Annotated[Literal["medlyn", "jarvis"], typer.Option(help="The model of conductance.")] = "medlyn",
    sensors: Annotated[
        Literal["all", "air", "none"], typer.Option(help="air: temperature and humidity. all: light too.")
    ] = "all",
    reader: Annotated[
        str, typer.Option(help="working, wrong-30, noise, constant, brightness, tint or fog.")
    ] = "working",
    fault: Annotated[str, typer.Option(help="From day 6: dripper, drying, dying or ageing.")] = "none",
    refused: Annotated[float, typer.Option(min=0, max=0.8, help="The share of frames that are refused.")] = 0.15,
    leaf_days: Annotated[int, typer.Option(min=1, max=365, help="Days between changes of leaf.")] = 7,
    config: Annotated[Path | None, typer.Option(help="Use the [crop], [house] and [advice] of this file.")] = None,
    plot: Annotated[Path, typer.Option(help="Where the picture goes: PNG, SVG or PDF.")] = Path("season.png"),
    as_json: JsonLines = False,
) -> None:
    """Compare advice with a house that has no camera, over a simulated season, and plot it."""
    from rich.console import Console
    from rich.table import Table

    from agent.config import load_config
    from agent.simulation.cameras import BEHAVIOURS, Installation
    from agent.simulation.plot import plot_seasons
    from agent.simulation.season import FAULTS, Scenario, mean_of, run_season
    from agent.simulation.yardstick import same_water

    for option, value, known in [("--reader", reader, [*BEHAVIOURS]), ("--fault", fault, [*FAULTS])]:
        if value not in known:
            raise StomataError(f"{option} must be one of {', '.join(known)}, not {value!r}")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StomataError(f"--plot must end in .png, .svg or .pdf, not {plot.name!r}")
    camera = Installation(reader, refused=refused, leaf_days=leaf_days)
    first = Scenario(seed, days, leaf, camera=camera, fitted=sensors, fault=fault)
    if config:
        first = first.configured(load_config(config))
    scenarios = [replace(first, seed=seed + number) for number in range(plants)]
    controls: dict[str, dict[str, Any]] = {
        "fixed setpoints": {"control": "fixed_rh"},
        "advice": {"control": "advice"},
        "plain VPD rule": {"control": "vpd_rule", "setpoint": first.crop.dry_vpd_kpa},
    }
    shown, figures = {}, {}
    for name, control in controls.items():
        shown[name] = run_season(replace(first, **control))
        others = [run_season(replace(scenario, **control)).figures() for scenario in scenarios[1:]]
        figures[name] = mean_of([shown[name].figures(), *others])
    best = same_water(scenarios, figures["advice"]["fog_litres_m2"])
    figures["same_water"] = best.figures
    shown["same_water"] = run_season(replace(first, control=best.control, setpoint=best.setpoint))
    try:
        plot_seasons(shown, f"Simulation: {days} days, {leaf} leaf, seed {seed}", plot)
    except OSError as error:
        raise StomataError(f"Cannot write {plot}: {error.strerror}") from error

    if as_json:
        for name, season in shown.items():
            line = {"simulated": True, "control": name, "plants": plants}
            line |= {key: round(value, 2) for key, value in figures[name].items()}
            line |= {"setpoint": str(best)} if name == "same_water" else {}
            alerts = [alert.kind for alert in season.warnings]
            typer.echo(json.dumps(line | {"trusted_on_day": season.trusted_on_day, "alerts": alerts}))
        return
    table = Table("", *figures, title=f"Simulation: {days} days, {leaf} leaf, means of {plants} from seed {seed}")
    for key, label in _ROWS.items():
        table.add_row(label, *(f"{found[key]:.1f}" for found in figures.values()))
    Console().print(table)
    typer.echo(f"same_water is the best fixed setpoint that uses as much fog as advice did: {best}.")
    advised = shown["advice"]
    trusted = advised.trusted_on_day
    typer.echo(f"The plant of seed {seed} is plotted in {plot}.")
    typer.echo("Its reader never earned trust." if trusted is None else f"Day {trusted:.1f}: its reader earned trust.")
    for alert in advised.alerts:
        what = alert.message if alert.raised else f"{alert.kind.value} cleared."
        typer.echo(f"Day {advised.day_of(alert.at):.1f}: {what}")
