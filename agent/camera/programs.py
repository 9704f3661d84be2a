"""Runs the outside programs that switch lamps and reset cameras."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from agent.core.errors import StomataError

TIMEOUT_S = 10.0


def run_program(argv: Sequence[str], device: str) -> None:
    argv = [word.replace("{device}", str(Path(device).resolve())) for word in argv]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_S)
    except subprocess.TimeoutExpired as error:
        raise StomataError(f"{argv[0]} did not finish within {TIMEOUT_S:g} s") from error
    except (OSError, ValueError) as error:
        raise StomataError(f"Cannot run {argv[0]}: {error}") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()[-200:]
        raise StomataError(f"{argv[0]} exited with status {done.returncode}: {complaint}".removesuffix(": "))
