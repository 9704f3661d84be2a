"""`stomata evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.figures import print_figures
from agent.cli.options import JsonLines
from agent.cli.pictures import Classes, MinScore, ModelFile, listed, with_progress


def evaluate(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", help="Pictures with COCO, VOC or YOLO labels.")],
    json_lines: JsonLines = False,
    model: ModelFile = None,
    classes: Classes = None,
    min_score: MinScore = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the confusion matrix and curves here.")
    ] = None,
) -> None:
    """Score the model against labelled pictures. A figure that the labels cannot give is left empty."""
    from agent.teaching.label_import import read_folder
    from agent.training.evaluation.evaluate import evaluate_model
    from agent.vision.analyser import Analyser

    labelled = {folder: read_folder(folder) for folder in folders}
    analyser = Analyser(model, classes=listed(classes), min_score=min_score)
    for folder, frames in labelled.items():
        evaluation = evaluate_model(analyser, with_progress(frames, "Evaluating"))
        figures = {key: value if value is None else round(value, 3) for key, value in evaluation.figures().items()}
        if json_lines:
            print(json.dumps({"folder": str(folder), "frames": len(frames), **figures}))
        else:
            print_figures(f"{typer.format_filename(folder)}, {len(frames)} frames", {"": figures})
        if plots:
            from agent.training.evaluation.plots import save_plots

            save_plots(evaluation, plots.joinpath(*folder.resolve().parts[-2:]) if len(folders) > 1 else plots)
