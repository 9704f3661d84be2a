"""Fifty daemons, each in its own process, on one Mosquitto. It needs about 7 GB of memory."""

import json
import sys
import time
from collections import defaultdict

from benchmarks.unattended.site import SMALL, Heard, Site, site
from tests.support import eventually


def run(here: Site, count: int) -> None:
    here.draw(SMALL)
    here.broker.start()
    heard: dict[str, list[Heard]] = defaultdict(list)
    topics = [f"stomata/+/{name}" for name in ("+/reading", "+/backlog", "advice", "alert", "health")]
    client = here.subscribe([*topics, "homeassistant/device/+/config"], lambda got: heard[got.topic].append(got))
    # Names such as bay-1 and bay-10 catch a match on prefixes. Every agent calls its camera leaf-1.
    agents = [here.agent(f"bay-{number}", every="1h") for number in range(1, count + 1)]

    def readings(device: str) -> list[dict]:
        return [got.payload for got in heard[f"stomata/{device}/leaf-1/reading"]]

    for agent in agents:
        agent.start()
        eventually(lambda device=agent.device: readings(device), 120)
    for number, agent in enumerate(agents):
        client.publish(f"house/{agent.device}", json.dumps({"temperature": 15 + number / 4, "humidity": 60}), qos=1)
        if number % 2:
            client.publish(f"stomata/{agent.device}/command", json.dumps({"action": "leaf_changed"}), qos=1)
    for turn in (1, 2, 3):  # an agent is asked for one, two or three more, all at once
        for agent in (asked := [agent for number, agent in enumerate(agents) if number % 3 >= turn - 1]):
            client.publish(f"stomata/{agent.device}/command", json.dumps({"action": "capture"}), qos=1)
        eventually(lambda asked=asked, turn=turn: all(len(readings(each.device)) > turn for each in asked), 300)
    time.sleep(10)

    for number, agent in enumerate(agents):
        own = readings(agent.device)
        assert [(p["id"],) for p in own] == agent.sql("SELECT id FROM reading ORDER BY seq")
        assert len(own) == 2 + number % 3 and len({p["leaf_id"] for p in own}) == 1 + number % 2
        assert abs(own[-1]["temperature_c"] - (15 + number / 4)) < 0.1
        assert agent.config.with_suffix(".log").read_text().count("Connected to the broker") == 1
        assert heard[f"stomata/{agent.device}/advice"]
        assert "duplicate_device" not in [got.payload["code"] for got in heard[f"stomata/{agent.device}/alert"]]
    messages = [got for topic in list(heard) for got in heard[topic] if topic.startswith("stomata/")]
    strays = sum(got.payload["device"] != got.topic.split("/")[1] for got in messages)
    devices = [heard[topic][-1].payload for topic in list(heard) if topic.startswith("homeassistant/")]
    entities = [entity["unique_id"] for device in devices for entity in device["components"].values()]
    print(f"{count} agents, {len(messages)} messages, {strays} on another's topic")
    print(f"{len(devices)} Home Assistant devices, {len(entities)} entities, {len(set(entities))} different ids")
    print("each obeyed its own commands, read its own sensor and kept its first connection")
    assert not strays and len(devices) == count and len(entities) == len(set(entities))


if __name__ == "__main__":
    with site() as scratch:
        run(scratch, int(sys.argv[1]) if sys.argv[1:] else 50)
