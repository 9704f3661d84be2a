"""A real Home Assistant core with MQTT and automations, and nothing that looks beyond loopback.

It runs in Home Assistant's own Python: python home_assistant.py CONFIG_DIR MQTT_PORT. Each JSON line on standard
input sets states or calls an action, and is answered with all states and notifications.
"""

import asyncio
import json
import logging
import sys
from unittest.mock import patch

from homeassistant import auth, bootstrap, config, config_entries, core, loader
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.setup import async_setup_component


async def main(folder, port):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    settings = await config.async_hass_config_yaml(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, settings)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, {"time_zone": "UTC"})
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    notes = []
    hass.services.async_register("notify", "phone", lambda call: notes.append(dict(call.data)))
    assert await async_setup_component(hass, "mqtt", settings)
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    await hass.config_entries.flow.async_configure(flow["flow_id"], {"broker": "127.0.0.1", "port": port})
    for domain in ("homeassistant", *settings):
        assert await async_setup_component(hass, domain, settings), domain
    await hass.async_start()

    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        for entity, (state, attributes) in request.get("set", {}).items():
            hass.states.async_set(entity, state, attributes)
        if call := request.get("call"):
            await hass.services.async_call(*call, blocking=True)
        states = {state.entity_id: [state.state, dict(state.attributes)] for state in hass.states.async_all()}
        print(json.dumps({"states": states, "notes": notes}, default=str), flush=True)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    with patch("homeassistant.components.network.util.async_get_source_ip", return_value="127.0.0.1"):
        asyncio.run(main(sys.argv[1], int(sys.argv[2])))
