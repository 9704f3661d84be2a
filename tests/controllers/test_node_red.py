"""The shipped flow in real Node-RED: `make test-node-red`."""

import json
import os

import pytest

from tests.support import eventually
from tests.support.recipes import FIRMWARE, RELIEF

pytestmark = pytest.mark.skipif("NODE_RED" not in os.environ, reason="run by `make test-node-red`")

OWN = {"humidity_pct": 60, "cooling_c": 26, "shade_pct": 0, "lamps_pct": 0}
SETTINGS = """module.exports = {
    httpAdminRoot: false, httpNodeRoot: false, uiHost: "127.0.0.1", credentialSecret: false,
    telemetry: {enabled: false, updateNotification: false}, externalModules: {autoInstall: false},
}"""


@pytest.fixture
def becomes(listener, mosquitto, spawn, tmp_path):
    flow = json.loads((FIRMWARE / "controllers/node-red/flow.json").read_text())
    next(node for node in flow if node["type"] == "mqtt-broker").update(broker="127.0.0.1", port=mosquitto.port)
    (tmp_path / "flows.json").write_text(json.dumps(flow))
    (tmp_path / "settings.js").write_text(SETTINGS)
    listener.send("advice", RELIEF, retain=True)
    spawn(os.environ["NODE_RED"], "--userDir", tmp_path, tmp_path / "flows.json")

    def becomes(timeout=30, **changes):
        seen = len(listener.heard("/house/setpoints"))
        eventually(lambda: listener.heard("/house/setpoints")[seen:][-1:] == [OWN | changes], timeout)

    becomes(90)
    listener.send("/house/temperature", "29")
    listener.send("/house/humidity", "45")
    becomes()  # the retained advice is ignored
    return becomes


def test_offsets_never_add_up_and_yield_to_the_floor_bad_input_and_expiry(listener, becomes):
    relieved = {"humidity_pct": 76, "cooling_c": 24, "shade_pct": 20}
    for topic, bad, good in [
        ("/house/humidity", "93", "45"),
        ("/house/temperature", "nan", "29"),
        ("advice", "unavailable", RELIEF),
        ("advice", RELIEF | {"valid_for_s": 2}, RELIEF),
    ]:
        listener.send("advice", RELIEF)
        becomes(**relieved)
        listener.send(topic, bad)
        becomes()
        listener.send(topic, good)
    listener.send("advice", RELIEF | {"min_vpd_kpa": 1.0, "shade_pct": 500})
    becomes(humidity_pct=71, cooling_c=24)


def test_killing_the_agent_leaves_no_offset(becomes, start_agent):
    agent = start_agent()
    becomes(120, humidity_pct=76, cooling_c=24, shade_pct=20)
    agent.kill()
    becomes(190)
