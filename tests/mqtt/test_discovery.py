"""Home Assistant's templates are Jinja's, so they can be rendered here."""

import pytest
from jinja2 import StrictUndefined, Template

from agent.core.command import MODES, Command
from agent.mqtt.discovery import device_config
from tests.support.readings import make_reading

COMPONENTS = device_config("bay-1", ["leaf-1"], 600)["components"]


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
