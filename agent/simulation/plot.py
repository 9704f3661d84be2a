"""A picture of the same season under different controls."""

from pathlib import Path

from matplotlib.figure import Figure

from agent.simulation.season import Season

_COLOURS = ("#b4532a", "#1b7f5c", "#5b6fb5", "#8a6d1b")


def plot_seasons(seasons: dict[str, Season], title: str, path: Path) -> None:
    figure = Figure(figsize=(13, 9), layout="constrained")
    opening, vpd, offsets, stress = figure.subplots(4, 1, sharex=True)
    for (name, season), colour in zip(seasons.items(), _COLOURS, strict=False):
        steps, days = season.steps, [step.day for step in season.steps]
        stress.plot(days, season.stress_hours_so_far(), color=colour, label=name)
        if name not in ("advice", "same_water"):
            continue
        opening.plot(days, [step.open_fraction for step in steps], color=colour, linewidth=1, label=name)
        vpd.plot(days, [step.air.vpd_kpa for step in steps], color=colour, linewidth=1)
        if season.trusted_on_day is not None:
            offsets.plot(days, [step.offsets.humidity_pct for step in steps], label="humidity, points")
            offsets.plot(days, [step.offsets.temperature_c for step in steps], label="temperature, °C")
            offsets.plot(days, [step.offsets.light_pct for step in steps], label="light, %")
            offsets.axvline(season.trusted_on_day, color="grey", linestyle=":", label="trust earned")
            offsets.legend(loc="lower left", fontsize="small")
    vpd.axhline(0.4, color="grey", linestyle=":")
    opening.set(title=title, ylabel="Fraction open", ylim=(0, 1))
    vpd.set(ylabel="Air VPD, kPa")
    offsets.set(ylabel="Advice")
    stress.set(ylabel="Hours of stress closure", xlabel="Day")
    stress.legend(loc="upper left")
    figure.savefig(path, dpi=100)
