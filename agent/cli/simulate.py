"""`stomata simulate`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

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
    leaf: Annotated[Literal["medlyn", "jarvis"], typer.Option(help="The model of conductance.")] = "medlyn",
    sensors: Annotated[
        Literal["all", "air", "none"], typer.Option(help="air: temperature and humidity. all: light too.")
    ] = "all",
    reader: Annotated[str, typer.Option(help="working, wrong-30, noise, constant, brightness or fog.")] = "working",
    fault: Annotated[str, typer.Option(help="From day 6: dripper, drying, dying or ageing.")] = "none",
    config: Annotated[Path | None, typer.Option(help="Use the [crop] and [advice] tables of this file.")] = None,
    plot: Annotated[Path, typer.Option(help="Where the picture goes: PNG, SVG or PDF.")] = Path("season.png"),
    as_json: JsonLines = False,
) -> None:
    """Run a simulated season with and without advice, and plot it."""
    from rich.console import Console
    from rich.table import Table

    from agent.advice.values import DAY
    from agent.config import load_config
    from agent.simulation.cameras import BEHAVIOURS
    from agent.simulation.plot import plot_seasons
    from agent.simulation.season import CONTROLS, FAULTS, Scenario, run_season
    from agent.simulation.weather import START

    for option, value, known in [("--reader", reader, [*BEHAVIOURS]), ("--fault", fault, [*FAULTS])]:
        if value not in known:
            raise StomataError(f"{option} must be one of {', '.join(known)}, not {value!r}")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise StomataError(f"--plot must end in .png, .svg or .pdf, not {plot.name!r}")
    scenario = Scenario(seed, days, leaf, reader=reader, fitted=sensors, fault=fault)
    if config:
        own = load_config(config)
        scenario = replace(scenario, crop=own.crop, limits=own.advice.model_copy(update={"mode": "advise"}))
    seasons = {name: run_season(replace(scenario, control=key)) for key, name in CONTROLS.items()}
    title = f"Simulation: {days} days, {leaf} leaf, seed {seed}"
    try:
        plot_seasons(seasons, title, plot)
    except OSError as error:
        raise StomataError(f"Cannot write {plot}: {error.strerror}") from error

    figures = {name: season.figures() for name, season in seasons.items()}
    if as_json:
        for name, season in seasons.items():
            line = {"simulated": True, "control": name} | {key: round(value, 2) for key, value in figures[name].items()}
            alerts = [alert.kind for alert in season.alerts if alert.raised]
            typer.echo(json.dumps(line | {"trusted_on_day": season.trusted_on_day, "alerts": alerts}))
        return
    table = Table("", *seasons, title=title)
    for key, label in _ROWS.items():
        table.add_row(label, *(f"{found[key]:.1f}" for found in figures.values()))
    Console().print(table)
    advised = seasons["advice"]
    trusted = advised.trusted_on_day
    typer.echo("The reader never earned trust." if trusted is None else f"Day {trusted:.1f}: the reader earned trust.")
    for alert in advised.alerts:
        what = alert.message if alert.raised else f"{alert.kind.value} cleared."
        typer.echo(f"Day {(alert.at - START) / DAY:.1f}: {what}")
    typer.echo(f"Plotted in {plot}")
