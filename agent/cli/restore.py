"""`stomata restore`"""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.options import DEFAULT_CONFIG, ConfigFile
from agent.cli.signals import tidy_on_signals
from agent.core.errors import StomataError


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `stomata backup` made.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Put a backup in place, and keep what it replaces. The daemon must be stopped."""
    from agent.config import load_config
    from agent.storage.backup import SAVED_CONFIG, open_backup, restore_backup
    from agent.storage.data_dir import AlreadyRunning, act_as, owner_of, sole_use_of

    data_dir = load_config(config).data_dir
    with open_backup(file) as archive:
        act_as(owner_of(data_dir))
        try:
            with sole_use_of(data_dir), tidy_on_signals():
                replaced = restore_backup(archive, data_dir)
        except AlreadyRunning as error:
            raise StomataError("The daemon is running. Stop it first: sudo systemctl stop stomata") from error
    typer.echo(f"Restored into {data_dir}. The config is unchanged; the backup's is {data_dir / SAVED_CONFIG}")
    if replaced:
        typer.echo(f"What was there before is kept in {replaced}")
