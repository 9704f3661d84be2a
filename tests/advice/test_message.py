import json

import pytest

from agent.advice.message import advice_message
from agent.advice.reasons import EXPLANATIONS, Reason
from agent.advice.schema import SCHEMA
from agent.advice.steering import Decision
from agent.advice.values import Offsets
from agent.config.growing import Growing, House
from tests.support.recipes import FIRMWARE


def test_the_published_schema_is_the_one_in_force():
    assert json.loads((FIRMWARE / "controllers/advice.schema.json").read_text()) == SCHEMA


@pytest.mark.parametrize(
    ("lighting", "light", "lamps", "shade"),
    [("sun", -20, 0, 20), ("sun_and_lamps", -20, 0, 20), ("sun_and_lamps", 10, 10, 0), ("lamps", -20, -20, 0)],
)
def test_lamps_are_told_from_shade(lighting, light, lamps, shade):
    decision, settings = Decision(Reason.HOT, Offsets(light_pct=light)), Growing(house=House(lighting=lighting))
    message = advice_message(decision, settings, "bay-1", 0)
    assert (message.light_offset_pct, message.lamp_offset_pct, message.shade_pct) == (light, lamps, shade)


def test_every_reason_is_explained():
    assert set(EXPLANATIONS) == set(Reason)
