import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def spawn():
    """Starts programs that end with the test."""
    started = []

    def spawn(*arguments, **options):
        started.append(subprocess.Popen([*map(str, arguments)], cwd=Path(__file__).parents[2], **options))
        return started[-1]

    yield spawn
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def start_agent(spawn, tmp_path, mosquitto):
    return lambda: spawn(sys.executable, "-m", "tests.support.dry_noon", tmp_path / "data", mosquitto.port)
