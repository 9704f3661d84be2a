"""`stomata analyze`"""

import atexit
import gc
import io
import json
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress
from agent.core.analysis import State
from agent.core.errors import StomataError
from agent.core.spreadsheet import csv_line

if TYPE_CHECKING:
    from agent.tables import Kinetics, Result

_FITTED = (
    "{series}: {direction} from {lag_s:.0f} s, time constant {time_constant_s:.0f} ± {time_constant_error_s:.0f} s"
)
_DECLINED = "{series}: not fitted: {declined}"


def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Pictures, videos or folders.")],
    json_lines: JsonLines = False,
    csv: Annotated[bool, typer.Option("--csv", help="Print a table and nothing else.")] = False,
    per_stoma: Annotated[bool, typer.Option("--per-stoma", help="A row for each stoma, not each picture.")] = False,
    um_per_px: Annotated[
        float | None, typer.Option(metavar="X", help="The scale, for µm, density and conductance; else a TIFF's own.")
    ] = None,
    annotated: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture with its grades here.")
    ] = None,
    coco: Annotated[Path | None, typer.Option(metavar="FILE.json", help="Save the pores' outlines as COCO.")] = None,
    stack: Annotated[
        bool, typer.Option("--stack", help="Merge each folder's pictures, or each file's pages, as focal planes.")
    ] = False,
    time_lapse: Annotated[
        bool,
        typer.Option("--time-lapse", help="Each PATH is one leaf over time: a folder, a video or a multi-page TIFF."),
    ] = False,
    every: Annotated[
        str | None, typer.Option(metavar="2m", help="A time-lapse's interval, where its pictures hold no dates.")
    ] = None,
    kinetics: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Fit each opening and closing; save a table and plots here.")
    ] = None,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
) -> None:
    """Find, grade and measure the stomata in pictures. Exits with 1 if any file could not be read."""
    if csv and json_lines:
        raise typer.BadParameter("choose --csv or --json")
    if kinetics and not time_lapse:
        raise typer.BadParameter("--kinetics needs --time-lapse")
    if coco and coco.suffix.lower() != ".json":  # or a forgotten name would overwrite the first picture
        raise typer.BadParameter("--coco needs the name of a .json file")
    atexit.register(gc.freeze)  # or Python spends a tenth of a short run searching for garbage on its way out
    from agent import tables

    failed, kept = False, []

    def complain(error: StomataError) -> None:
        nonlocal failed
        failed = True
        print(f"Error: {error}", file=sys.stderr)

    results = tables.analyze(
        paths,
        um_per_px=um_per_px,
        time_lapse=time_lapse,
        every=every,
        stack=stack,
        annotated=annotated,
        model=model,
        classes=listed(classes),
        min_score=min_score,
        on_error=complain,
        progress=partial(with_progress, doing="Analysing"),
    )
    with closing(results):
        for number, result in enumerate(results):
            if json_lines:
                lines = list(map(json.dumps, result.stoma_rows() if per_stoma else [result.to_dict()]))
            else:
                lines = _as_csv(result, per_stoma, heading=not number) if csv or per_stoma else [_as_text(result)]
            print("".join(f"{line}\n" for line in lines), end="", flush=True)
            if coco or kinetics:
                kept.append(result)
    if coco and kept:
        _save_coco(tables.pores_as_coco(kept), coco)
    if kinetics and kept:
        _save_kinetics(tables.fit_kinetics(kept), kinetics)
    raise typer.Exit(1 if failed else 0)


def _as_csv(result: "Result", per_stoma: bool, heading: bool) -> list[str]:
    rows = result.stoma_rows() if per_stoma else [result.row()]
    columns = result.blank_stoma_row() if per_stoma else rows[0]
    return [csv_line(columns)] * heading + [csv_line(row.values()) for row in rows]


def _as_text(result: "Result") -> str:
    analysis, interval = result.analysis, result.analysis.ratio_interval
    verdict = (
        f"{analysis.open_ratio:.0%} open ({interval[0]:.0%} to {interval[1]:.0%})" if interval else analysis.status
    )
    counts = f"{analysis.open} open, {analysis.closed} closed, {analysis.count(State.UNREADABLE)} unreadable"
    text = typer.format_filename(result.image) + (f", page {result.page}" if result.page else "")
    text += f": {verdict}; {counts}"
    if (width := analysis.mean_pore_width_px) is not None:
        text += f"; pores {width * (result.um_per_px or 1):.1f} {'µm' if result.um_per_px else 'px'} wide"
    if density := analysis.summary(result.um_per_px)["density_per_mm2"]:
        text += f"; {density:.0f} to the mm²"
    return text


def _save_coco(outlines: dict, file: Path) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(outlines))
    except OSError as error:
        raise StomataError(f"{error.filename or file}: {error.strerror}") from None


def _save_kinetics(leaves: list["Kinetics"], folder: Path) -> None:
    from agent.vision.images import save_new

    rows = []
    for leaf in leaves:
        leaf.plot().savefig(png := io.BytesIO(), format="png")
        plot = save_new(png.getvalue(), folder, Path(leaf.series).resolve().stem, ".png")
        rows += [row | {"plot": str(plot)} for row in leaf.rows()]
    lines = [csv_line(rows[0]), *(csv_line(row.values()) for row in rows)]
    table = save_new("".join(f"{line}\n" for line in lines).encode(), folder, "kinetics", ".csv")
    for row in (row for row in rows if row["track"] is None):
        print((_DECLINED if row["declined"] else _FITTED).format_map(row), file=sys.stderr)
    print(f"Saved the kinetics in {table}", file=sys.stderr)
