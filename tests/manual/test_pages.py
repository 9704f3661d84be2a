"""Links, and the examples of SQL, TOML and JSON, on every page."""

import json
import re
from datetime import datetime, timezone
from urllib.parse import unquote

import pytest
import tomli

from agent.advice.message import Advice
from agent.config import Config
from agent.core.analysis import Analysis, State, Status, Stoma
from agent.core.command import Command
from agent.core.reading import FIELDS
from agent.storage.readonly import open_read_only
from benchmarks.__main__ import BENCHMARKS
from tests.support.manual import FENCED, PAGES, ROOT, each, examples
from tests.support.readings import make_reading
from tests.support.season import fill_season

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / unquote(path) if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_make_has_the_targets_that_are_named(page):
    named = re.findall(r"(?:`|^)make ([a-z][\w-]*)(?=`|  | [A-Z]+=|$)", page.read_text(), re.MULTILINE)
    assert set(named) <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_every_benchmark_is_on_the_page_of_figures():
    assert set(BENCHMARKS) <= set(re.findall(r"`([\w-]+)`", prose(ROOT / "docs/benchmarks.md")))


@each(examples("sql"))
def test_sql_gives_rows(text, history, tmp_path):
    now = datetime.now(timezone.utc)
    fill_season(history, now, 2, every_min=60)
    history.add_reading(make_reading(taken_at=now), [Stoma((0, 0, 40, 30), 0.9, State.MOPEN, 0.2, 1)], None)
    with open_read_only(tmp_path / "history.db") as connection:
        assert connection.execute(text).fetchall()


@each(examples("toml"))
def test_toml_is_a_config_or_part_of_one(text):
    written = tomli.loads(text)
    cameras = [{"id": "leaf-1", "source": "simulated"} | camera for camera in written.get("cameras", [{}])]
    Config.model_validate({"device_id": "bay-1"} | written | {"cameras": cameras})


@each(examples("json"))
def test_json_is_a_message_that_exists(text):
    shown = json.loads(text)
    if "action" in shown:
        Command.model_validate(shown)
    elif "reason_code" in shown:
        assert Advice.model_validate(shown).model_dump(mode="json", by_alias=True) == shown
    elif "image" in shown:
        assert shown.keys() == {"image", "stomata", *Analysis(Status.DARK, ()).summary()}
        assert all(
            stoma.keys() == Stoma((0, 0, 1, 1), 1, State.OPEN, None).to_dict().keys() for stoma in shown["stomata"]
        )
    elif "taken_at" in shown:
        assert shown.keys() <= set(FIELDS)
    else:
        flow = (ROOT / "firmware_config/controllers/node-red/flow.json").read_text()
        assert all(key in flow for key in shown), "this is no message that the test knows"
