"""`stomata ablate`"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.figures import NAMES, shown
from agent.cli.learning import HOLD_OUT, HoldOut, LabelledFolder, Rate, Side, ready_to_train
from agent.cli.options import JsonLines
from agent.training.papers.presets import Preset, Size

SHORT_RATE = 0.1  # at the usual tenth of this, so few steps learn little
COLUMNS = {
    "published": "published",
    **{key: NAMES[key] for key in ("state_map50", "map50", "map50_95", "f1", "state_accuracy")},
    "finds": "finds",
    "removed_by_ex_nms": "removed by EX-NMS",
}


def ablate(
    data: LabelledFolder,
    test: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Evaluate on these, and keep none aside.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the models.")] = Path("runs/ablation"),
    size: Size = "n",
    steps: Annotated[int, typer.Option(min=1, metavar="N", help="Batches for each variant.")] = 1200,
    side: Side = None,
    rate: Rate = None,
    hold_out: HoldOut = HOLD_OUT,
    json_lines: JsonLines = False,
) -> None:
    """Run the Refined-GIoU paper's ablation on a folder, and on drawn leaves of four grades. Run it again to resume."""
    training, held_out = ready_to_train(data, 0 if test else hold_out, out)
    from agent.teaching.label_import import read_folder
    from agent.training.papers import ablation, four_grades

    if not (held_out := read_folder(test) if test else held_out):
        raise typer.BadParameter("no frames are left to evaluate on; give --test")
    base = Preset(size=size, rate=rate or SHORT_RATE)
    drawn = [four_grades.draw_frames(out / "drawn" / "frames", seeds) for seeds in four_grades.SEEDS]
    studies = {
        "real": (training, held_out, replace(base, side=side or base.side), steps),
        "drawn": (drawn[0], drawn[1], base, -(-steps // 2)),  # they are learnt sooner
    }
    for name, study in studies.items():
        if not json_lines:
            print(f"\n| On {name} leaves | {' | '.join(COLUMNS.values())} |\n{'|---' * (1 + len(COLUMNS))}|")
        for row in ablation.ablate(*study, out / name):
            line = f"| {row['variant']} | {' | '.join(shown(row[key]) for key in COLUMNS)} |"
            print(json.dumps({"leaves": name} | row) if json_lines else line, flush=True)
