"""Advice for a simulated leaf in a real cucumber season, and for real almond and grapevine measurements.

The record cannot answer the advice, so every offset is judged against the air as it was measured.
"""

import csv
import gzip
from collections.abc import Iterator
from datetime import timezone
from itertools import pairwise
from math import isnan
from pathlib import Path

import typer

from agent.advice.advisor import Advisor
from agent.advice.values import DAY, HOUR, Climate, Moment, Sample, saturation_kpa
from agent.config.growing import House
from agent.simulation.cameras import Microscope
from agent.simulation.controls import INTERVAL_S
from agent.simulation.plant import LEAF_MODELS, Air, LeafModel, Plant
from agent.simulation.season import STEP_S, settings_for
from agent.simulation.weather import START

# The record has no indoor light: it is taken as 60% of the outdoor light, plus 187 µmol/m²/s of lamps.
HOUSE = House(lighting="sun_and_lamps", co2_enriched=True, latitude=52.0, longitude=4.5, photoperiod=None)


def cucumber_house(folder: Path) -> Iterator[tuple[float, Air | None]]:
    with (
        gzip.open(folder / "greenhouse-2018.csv.gz", "rt") as one,
        gzip.open(folder / "outdoors-2018.csv.gz", "rt") as two,
    ):
        for row, outdoors in zip(list(csv.DictReader(one))[2:], csv.DictReader(two), strict=False):
            light = 0.6 * float(outdoors["PARout"]) + 1.87 * float(row["AssimLight"])
            values = float(row["Tair"]), float(row["RHair"]), light, float(row["CO2air"])
            wall = round((float(row["GHtime"]) - 25_569) * DAY / STEP_S) * STEP_S - 2 * HOUR
            yield wall, None if any(map(isnan, values)) else Air(*values)


def replay(record: list[tuple[float, Air | None]], seed: int, model: LeafModel, forced_closed: bool) -> list[float]:
    """Hours due relief, hours given it, steps pushed under the floor, and changes a day."""
    advisor = Advisor(settings_for("all").model_copy(update={"house": HOUSE}), {"leaf-1": ""}, INTERVAL_S, timezone.utc)
    plant, twin, microscope = Plant(seed, model), Plant(seed, model), Microscope(seed)
    due = given = under = 0
    advised = []
    for index, (wall, air) in enumerate(record):
        at, climate = Moment(wall, wall), Climate()
        if index % 288 == 0:
            advisor.check_labels("leaf-1", None, True, at)
        if air:
            plant.step(air, STEP_S)
            twin.step(Air(24, 73.2, air.light_umol, air.co2_ppm), STEP_S)
            climate = Climate(air.temperature_c, air.humidity_pct, air.light_umol, air.co2_ppm)
            fraction = 0.05 if forced_closed and index * STEP_S > 7 * DAY else plant.open_fraction
            if index % 2 == 0:
                advisor.observe(microscope.sample(fraction, air, INTERVAL_S), climate, at)
        offsets = advisor.decide(climate, at)[0].offsets
        advised.append(offsets)
        if air and air.light_umol > 50 and air.vpd_kpa > 1.4 and fraction < 0.75 * twin.open_fraction:
            due += 1
            given += offsets.humidity_pct > 0 or offsets.temperature_c < 0 or offsets.light_pct < 0
        under += bool(offsets) and (climate.vpd_after(offsets) or 0) < 0.4
    changes = sum(a != b for a, b in pairwise(advised)) * DAY / (len(record) * STEP_S)
    return [due * STEP_S / HOUR, given * STEP_S / HOUR, under, changes]


def woody_crop(path: Path) -> tuple[int, int, int]:
    """Stressed rows in bright, dry air; those advised more light or heat; those advised relief.

    Each row is held for three hours after a calm morning, in a house with lamps, so that more light is possible.
    """
    with path.open() as file:
        rows = list(csv.DictReader(file))
    widest = max(float(row["gsw"]) for row in rows)
    house = House(lighting="sun_and_lamps", latitude=41.0, longitude=0.0, photoperiod="04:00-22:00")
    found = harmed = relieved = 0
    for row in rows:
        temperature, vpd, light = float(row["tl"]), 0.101 * float(row["vpd"]), float(row["ppfd"])
        if not row["tree"].endswith("seq") or light < 500 or vpd < 1.4:
            continue
        advisor = Advisor(
            settings_for("all").model_copy(update={"house": house}), {"leaf": ""}, INTERVAL_S, timezone.utc
        )
        advisor.check_labels("leaf", None, True, Moment(START + 7 * HOUR, 0))
        stressed = Climate(temperature, 100 * (1 - vpd / saturation_kpa(temperature)), light, float(row["ca"]))
        day = [(Climate(23, 70, 800, 400), 90)] * 18 + [(stressed, round(90 * float(row["gsw"]) / widest))] * 18
        advised = []
        for index, (climate, opened) in enumerate(day):
            at = Moment(START + 7 * HOUR + index * INTERVAL_S, index * INTERVAL_S)
            advisor.observe(Sample("leaf", opened, 100 - opened), climate, at)
            advised.append(advisor.decide(climate, at)[0].offsets)
        found += 1
        harmed += any(offsets.light_pct > 0 or offsets.temperature_c > 0 for offsets in advised)
        relieved += any(advised)
    return found, harmed, relieved


def main(folder: Path, first_seed: int = 2000, plants: int = 4) -> None:
    record = list(cucumber_house(folder))
    print(f"{len(record) * STEP_S / DAY:.0f} days, {plants} simulated plants a row.\n")
    print("| Leaf | Hours dry and closed | With relief | Pushed under 0.4 kPa | Changes a day |\n|---|---|---|---|---|")
    for model, forced in [*((model, False) for model in LEAF_MODELS), ("medlyn", True)]:
        runs = [replay(record, seed, model, forced) for seed in range(first_seed, first_seed + plants)]
        due, given, under, changes = (sum(column) / plants for column in zip(*runs, strict=True))
        print(
            f"| {'shut from day 7' if forced else model} | {due:.0f} | {given / due:.0%} | {under:g} | {changes:.1f} |"
        )
    for crop in ("almond", "grapevine"):
        found, harmed, relieved = woody_crop(folder / f"{crop}.csv")
        print(f"\n{crop}: of {found} stressed rows in bright, dry air, {harmed} got light or heat, {relieved} relief")


if __name__ == "__main__":
    typer.run(main)
