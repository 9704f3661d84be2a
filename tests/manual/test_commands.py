"""Every `stomata` command in the manual is parsed, and those that need no hardware, broker or training are run."""

import re
import shlex
import shutil
from contextlib import closing
from itertools import takewhile

import cv2
import pytest
import typer

from agent.cli import app
from agent.config import Storage
from agent.core.clock import Clock
from agent.storage.pictures import Pictures
from agent.storage.store import History
from agent.teaching.label_export import write_coco
from agent.teaching.label_store import Labels
from agent.teaching.labels import LabelledFrame
from agent.teaching.lessons import Lessons
from agent.vision.lesson import Lesson
from tests.support.commands import stomata, write_config
from tests.support.leaves import drawn, shipped
from tests.support.manual import FENCED, PAGES, Example, each, examples, place
from tests.support.readings import make_reading

COMMANDS = typer.main.get_command(app).commands
RUNNABLE = {"analyze", "backup", "evaluate", "history", "reanalyze", "restore", "teach"}
BACKUP = "/media/usb/stomata-bay-1-20270601T120000Z.zip"
LABELLED = ["leaves/", "my-pictures/", "labelled/", "my-labels/"]
FILES = {*LABELLED, "leaves/001.jpg", "config.toml", "june.db", "/media/usb", BACKUP, "checked/", "plots/", "out/"}
_PROGRAM = r"(?:sudo )?(?:\S*/)?stomata "

LINES = [
    Example(f"{block.place} {line[1]}", line[1])
    for block in examples("sh")
    for line in re.finditer(f"^{_PROGRAM}([^#\n]*[^#\\s])", block.text.replace("\\\n", ""), re.MULTILINE)
]


def words_of(line):
    return list(takewhile(lambda word: word not in (">", "|", "&&"), shlex.split(line)))


def can_run(line):
    name, *words = words_of(line)
    return name in RUNNABLE and {word for word in words if re.search(r"/|\.[a-z]", word)} <= FILES


@each(LINES)
def test_a_command_line_is_understood(text):
    name, *words = words_of(text)
    try:
        COMMANDS[name].make_context(name, words)
    except typer.BadParameter as error:
        assert "does not exist" in error.message


def test_commands_and_options_named_in_passing_exist():
    options = {name: {flag for param in each.params for flag in param.opts} for name, each in COMMANDS.items()}
    for page in PAGES:
        for span in re.finditer(f"{FENCED.pattern}|`{_PROGRAM}(?P<line>[a-z][^`]*)`", page.read_text(), FENCED.flags):
            if span["line"]:
                name, *words = span["line"].split()
                assert {word for word in words if word.startswith("--")} <= options[name], place(page, span)


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """With a reading and its picture, a label, a lesson, and the files that the examples name."""
    folder, (frame, labels) = tmp_path_factory.mktemp("installation"), drawn(1)
    config, data_dir = write_config(folder, port=1), folder / "data"
    cv2.imwrite(str(picture := folder / "001.jpg"), frame)
    for name in LABELLED:
        write_coco([LabelledFrame(picture, tuple(labels))], folder / name)
    data_dir.mkdir()
    with closing(History(data_dir / "history.db", Clock())) as history:
        stored = Pictures(data_dir, Storage(min_free_mb=0)).add(make_reading(), picture.read_bytes(), None)
        history.add_reading(reading := make_reading(picture=stored), [], None)
        Labels(history, data_dir).put(reading.to_dict(), labels[:1], exhaustive=True)
        Lessons(history, data_dir).add(Lesson(shipped().base_hash).to_bytes(), {})
    (folder / "media/usb").mkdir(parents=True)
    assert stomata("backup", f"{folder}{BACKUP}", "--config", config).exit_code == 0
    return folder


@each([line for line in LINES if can_run(line.text)])
def test_a_command_line_runs(text, installation, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(installation, tmp_path / "here"))
    name, *words = (word.removeprefix("/") for word in words_of(text))
    if "--database" in words:
        shutil.copy("data/history.db", "june.db")
    takes_a_config = any(param.name == "config" for param in COMMANDS[name].params)
    done = stomata(name, *["--config", "config.toml"] * takes_a_config, *words)
    assert done.exit_code == 0, done.output
