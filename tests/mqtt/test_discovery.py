"""Home Assistant's templates are Jinja's, so they can be rendered here."""

import pytest
from jinja2 import StrictUndefined, Template

from agent.core.command import MODES, Command
from agent.mqtt.discovery import device_config
from tests.support import eventually
from tests.support.readings import make_reading

COMPONENTS = device_config("bay-1", ["leaf-1"], 600)["components"]
ENTRY, NEW_ENTRY = (f"/homeassistant/device/stomata-{name}/config" for name in ("bay-1", "bay-2"))


def render(template, **values):
    return Template(template, undefined=StrictUndefined).render(values)


def test_each_option_of_the_mode_and_each_button_sends_a_command():
    select = COMPONENTS["mode"]
    sent = [render(select["command_template"], value=option) for option in select["options"]]
    assert tuple(Command.parse(payload.encode()).action for payload in sent) == MODES
    pressed = [part["payload_press"] for part in COMPONENTS.values() if part["platform"] == "button"]
    assert "test_advice" in {Command.parse(payload.encode()).action for payload in pressed}


@pytest.mark.parametrize(("opening", "width", "shown"), [(0.825, 4.5, ["82.5", "4.5"]), (None, None, ["None", "None"])])
def test_the_opening_and_the_pore_width_are_numbers_or_unknown(opening, width, shown):
    reading = make_reading(relative_opening=opening, mean_pore_width_px=width).to_dict()
    templates = [COMPONENTS[f"camera_leaf-1_{name}"]["value_template"] for name in ("opening", "width_px")]
    assert [render(template, value_json=reading) for template in templates] == shown


@pytest.fixture
def announced(rig, listener):
    rig.start()
    listener.awaits(ENTRY)
    rig.stop()
    eventually(lambda: b"offline" in listener.raw("status"))


def test_a_renamed_device_takes_back_its_old_entry(rig, listener, announced):
    rig.start(device_id="bay-2")
    listener.awaits(NEW_ENTRY)
    eventually(lambda: listener.raw(ENTRY)[-1] == b"")


def test_a_renamed_copy_of_a_card_leaves_the_entry_of_the_original(rig, listener, announced):
    listener.send("status", "online", retain=True)
    rig.start(device_id="bay-2")
    listener.awaits(NEW_ENTRY)
    listener.send("status", "offline", retain=True)
    listener.send("/stomata/bay-2/command", {"action": "pause"})
    listener.awaits("/stomata/bay-2/health", paused=["leaf-1"])
    assert b"" not in listener.raw(ENTRY)


def test_a_renamed_camera_takes_back_its_old_entities(rig, listener, announced):
    rig.start(camera={"id": "tip"})
    *_, removal, final = eventually(
        lambda: (
            (found := [each["components"] for each in listener.heard(ENTRY)])
            and "camera_leaf-1_picture" not in found[-1]
            and found
        )
    )
    assert removal["camera_leaf-1_picture"] == {"platform": "image"}
    assert "camera_tip_picture" in final
