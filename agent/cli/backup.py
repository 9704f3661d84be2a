"""`stomata backup`"""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile
from agent.cli.signals import tidy_on_signals


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The ZIP file to make, or a folder to make it in.")],
    config: ConfigFile = DEFAULT_CONFIG,
    pictures: Annotated[bool, typer.Option("--pictures", help="Include the stored pictures.")] = False,
) -> None:
    """Save the history, labels, taught models and config. The daemon may be running."""
    from agent.config import load_config
    from agent.core.clock import Clock
    from agent.storage.backup import write_backup

    settings = load_config(config)
    if file.is_dir():
        file /= f"stomata-{settings.device_id}-{Clock().now():%Y%m%dT%H%M%SZ}.zip"
    with tidy_on_signals():
        readings = write_backup(settings, config, file, pictures)
    typer.echo(f"Saved {readings:,} readings in {file} ({file.stat().st_size / 1e6:,.1f} MB)")
