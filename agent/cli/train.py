"""`stomata train`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent.cli.figures import print_figures
from agent.cli.learning import HOLD_OUT, HoldOut, LabelledFolder, Rate, Side, ready_to_train
from agent.training.papers.presets import PRESETS, Attention, BoxLoss, Size


def train(
    data: LabelledFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the model and its checkpoint.")] = Path("runs/model"),
    preset: Annotated[
        Literal["shipped", "refined-giou", "yolov8", "yolox"],
        typer.Option(help="The shipped finder and reader, or a paper's detector."),
    ] = "shipped",
    minutes: Annotated[float, typer.Option(min=0, help="How long to train. A GPU is used if there is one.")] = 20,
    steps: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="How many batches, in place of minutes.")
    ] = None,
    hold_out: HoldOut = HOLD_OUT,
    start: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Start from this run's weights. Several are averaged.")
    ] = None,
    afresh: Annotated[bool, typer.Option("--afresh", help="Do not start from the shipped weights.")] = False,
    only: Annotated[
        Literal["finder", "reader"] | None, typer.Option(help="Train just this one of the shipped networks.")
    ] = None,
    rate: Rate = None,
    size: Annotated[Size | None, typer.Option(help="Of a paper's detector. [default: s]")] = None,
    box_loss: Annotated[BoxLoss | None, typer.Option(help="In place of that paper's.")] = None,
    attention: Annotated[Attention | None, typer.Option(help="Squeeze-and-excitation, or self-attention.")] = None,
    p2: Annotated[bool, typer.Option("--p2", help="Add a head for small stomata.")] = False,
    side: Side = None,
    boxes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="COCO boxes that replace their frames' own.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
) -> None:
    """Train, export and quantize a model, and evaluate it on frames kept aside. Run it again to resume."""
    options = {"size": size, "box_loss": box_loss, "attention": attention, "p2": p2, "side": side}
    changes: dict = {name: value for name, value in options.items() if value}
    if preset == "shipped" and changes:
        raise typer.BadParameter(f"--{next(iter(changes)).replace('_', '-')} needs a paper's --preset")
    if only and preset != "shipped":
        raise typer.BadParameter("--only is for the shipped --preset")
    if afresh and start:
        raise typer.BadParameter("give --start or --afresh, not both")
    training, held_out = ready_to_train(data, hold_out, out, boxes)
    from agent.training.evaluation.evaluate import evaluate_model
    from agent.training.fit import Budget
    from agent.training.pair import recipe as pair
    from agent.training.papers import recipe as papers
    from agent.vision.analyser import Analyser
    from agent.vision.networks import SHIPPED

    print(f"Learning from {len(training)} frames, with {len(held_out)} kept aside.", file=sys.stderr)
    budget = Budget(minutes, steps)
    if preset == "shipped":
        cutouts = next(data.glob("cutouts.zip"), None)
        model = pair.train(training, cutouts, rate, out, budget, start or ([] if afresh else [SHIPPED]), seed, only)
    else:
        chosen = replace(PRESETS[preset], rate=rate or PRESETS[preset].rate, **changes)
        model = papers.train(training, chosen, out, budget, start or (), seed)
    if held_out:
        columns = {"yours": evaluate_model(Analyser(model), held_out), "shipped": evaluate_model(Analyser(), held_out)}
        print_figures(f"On the {len(held_out)} frames kept aside", {n: e.figures() for n, e in columns.items()})
    print(f"Try it with: stomata analyze --model {model} PICTURES")
