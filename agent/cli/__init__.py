"""The `stomata` command. Each command imports what it needs when it runs, so that `--help` stays quick."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from agent.cli.ablate import ablate
from agent.cli.analyze import analyze
from agent.cli.backup import backup
from agent.cli.demo import demo
from agent.cli.doctor import doctor
from agent.cli.evaluate import evaluate
from agent.cli.history import history
from agent.cli.quantize import quantize
from agent.cli.reanalyze import reanalyze
from agent.cli.restore import restore
from agent.cli.run import run
from agent.cli.simulate import simulate
from agent.cli.teach import teach
from agent.cli.train import train
from agent.core.errors import StomataError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except StomataError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from error


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for command in (
    *(demo, run, doctor, analyze, history, reanalyze, backup, restore, simulate),
    *(teach, evaluate, train, quantize, ablate),
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("stomata-agent"))
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Watches the stomata of a living leaf and advises a greenhouse controller over MQTT."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin from import on, with nothing to do
