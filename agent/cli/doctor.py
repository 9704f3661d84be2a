"""`stomata doctor`"""

import json
from dataclasses import asdict

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile, JsonLines

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}
_INDENT = "\n" + " " * 18


def doctor(config: ConfigFile = DEFAULT_CONFIG, as_json: JsonLines = False) -> None:
    """Check the config, cameras, disk, clock, broker and accelerator. Exits with 1 if a check fails."""
    from agent.doctor.examination import examine

    failed = False
    for check in examine(config.absolute(), of_the_service=config.resolve() == DEFAULT_CONFIG.resolve()):
        failed |= check.verdict == "fail"
        if as_json:
            typer.echo(json.dumps(asdict(check)))
        else:
            lines = [*check.detail.splitlines(), *([f"Remedy: {check.remedy}"] if check.remedy else [])]
            verdict = typer.style(f"{check.verdict:<4}", _COLOURS[check.verdict])
            typer.echo(f"{verdict} {check.check:<12} {_INDENT.join(lines)}")
    raise typer.Exit(1 if failed else 0)
