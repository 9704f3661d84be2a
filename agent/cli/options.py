"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("/etc/stomata/config.toml")

ConfigFile = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The configuration file.")]
JsonLines = Annotated[bool, typer.Option("--json", help="Print JSON lines and nothing else.")]
