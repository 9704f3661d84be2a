"""install.sh's offer to put the page on the network. Only the change of user is a stand-in."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agent.config import load_config
from agent.web.password import page_password
from tests.support.manual import ROOT


@pytest.mark.parametrize(
    ("first_time", "page", "typed", "opened"),
    [("yes", "", "y", True), ("yes", "", "", False), ("", "", "y", False), ("", "network", "", True)],
)
def test_the_page_goes_on_the_network_only_when_asked_for(tmp_path, first_time, page, typed, opened):
    config = Path(shutil.copy(ROOT / "firmware_config/config.example.toml", tmp_path / "config.toml"))
    functions = (ROOT / "install.sh").read_text().partition("\ncheck_the_system\n")[0]
    script = f"""{functions}
        config={config} first_time={first_time} PAGE={page}
        chown() {{ :; }}
        runuser() {{ shift 5; {sys.executable} "$@"; }}
        set_up_the_page
        echo "$page"
    """
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "w") as keys, os.fdopen(terminal) as stdin:
        print(typed, file=keys, flush=True)
        told = subprocess.run(["sh", "-c", script], stdin=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout
    web = load_config(config).web
    assert web.private is not opened
    assert not opened or (page_password(web) in told and ":8080/#settings" in told)
