"""What the manual says of MQTT and the JSON API, held against a running daemon."""

import re
from typing import get_args

from agent.advice.alerts import Kind
from agent.core.analysis import Status
from agent.core.command import Command
from tests.support import eventually
from tests.support.manual import ROOT, examples


def section(page, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)[1]


def table(text, number=0):
    lines = re.findall(r"^\|[-|]+\n((?:\|.*\n)+)", text, re.MULTILINE)[number].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def names(*cells):
    return re.findall(r"`([^`]+)`", " ".join(cells))


def first_column(rows):
    return set(names(*(row[0] for row in rows)))


def test_topics_and_fields_are_those_that_the_daemon_sends(rig, listener, mosquitto):
    rig.start().reading(1)
    rig.breaks("camera-frozen")
    rig.next_reading()
    rig.next_reading()
    reading, health, alert, _ = map(listener.awaits, ("leaf-1/reading", "health", "alert", "advice"))
    assert reading.keys() == first_column(table(section("mqtt.md", "A reading")))
    assert health.keys() == first_column(table(section("mqtt.md", "Health")))
    assert alert.keys() <= set(names(section("mqtt.md", "Alerts").split("|")[0]))

    def deliveries(messages):
        own = [message for message in list(messages) if message.topic.startswith("stomata/")]
        return {(each.topic.removeprefix("stomata/bay-1/").replace("leaf-1", "<camera>"), each.qos) for each in own}

    rows = [row for row in table(section("mqtt.md", "MQTT")) if row[2]]
    stated = {(*names(topic), int(qos)) for topic, _, qos, _ in rows}
    assert deliveries(listener.messages) | {("<camera>/backlog", 1), ("summary", 1)} == stated
    latecomer, retained = mosquitto.listen(), first_column(row for row in rows if row[3] == "yes")
    latecomer.send("/last", "")
    eventually(lambda: latecomer.raw("/last"))
    assert {topic for topic, _ in deliveries(each for each in latecomer.messages if each.retain)} == retained


def test_statuses_commands_and_alerts_are_all_listed():
    rows = table(section("mqtt.md", "A reading"), 1)
    codes = {name: int(code) for row in rows for code, name in zip(row[0].split(","), names(row[1]), strict=True)}
    assert codes == {status.value: status.code for status in Status}

    actions = get_args(Command.model_fields["action"].annotation)
    assert first_column(table(section("mqtt.md", "Commands"))) == set(actions)
    sent = [found for block in examples("sh") for found in re.findall(r"/command -m '(.*)'", block.text)]
    assert sent and all(Command.parse(payload.encode()) for payload in sent)

    assert first_column(table(section("advice.md", "Alerts"))) == {kind.value for kind in Kind}
    source = "".join(file.read_text() for file in ROOT.glob("agent/**/*.py"))
    raised = {*re.findall(r'(?:alerts\.set|set_alert)\(\s*"(\w+)"', source), "camera_fault", "model_fault"}
    assert first_column(table(section("mqtt.md", "Alerts"))) == raised


def test_each_path_of_the_api_answers(rig):
    reading, page = rig.start().reading(1), rig.page()
    page.act(f"readings/{reading['id']}/marks", marks=[{"box": [10, 20, 70, 60], "verdict": "closed"}])
    for path in first_column(table(section("page.md", "JSON API"))):
        path = path.replace("cameras/ID", "cameras/leaf-1").replace("ID", reading["id"]).replace("/N", "/1")
        assert page.ask(path).status == 200, path
