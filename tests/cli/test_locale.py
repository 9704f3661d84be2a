import csv
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from agent.storage.export import csv_chunks
from agent.storage.readonly import Query
from tests.support.commands import write_config


@pytest.mark.parametrize("command", ["run", "doctor", "history"])
def test_a_tz_that_names_no_zone_is_explained(tmp_path, mosquitto, command):
    config = write_config(tmp_path, mosquitto.port)
    config.write_text(config.read_text().replace('timezone = "UTC"', ""))
    words = [Path(sys.executable).with_name("stomata"), command, "-c", config]
    done = subprocess.run(words, env=os.environ | {"TZ": "UTC+2"}, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "TZ=UTC+2 does not name a time zone" in done.stdout + done.stderr


@pytest.mark.parametrize("separator", ",;\t")
def test_text_stays_one_cell_whatever_the_separator(separator):
    text = f"a{separator}=1+1"
    lines = "".join(csv_chunks(Query(sqlite3.connect(":memory:"), "SELECT :text AS text", {"text": text})))
    assert list(csv.reader(lines.splitlines(), delimiter=separator)) == [["text"], [text]]
