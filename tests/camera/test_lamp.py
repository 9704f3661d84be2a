import os

import pytest

from agent.camera.lamp import lamp_for
from agent.config import Camera
from agent.core.errors import StomataError


def lamp(**settings):
    return lamp_for(Camera.model_validate({"id": "a", "source": "/dev/null", "lamp": settings}))


def test_a_lamp_that_fails_to_light_is_still_put_out(tmp_path):
    broken = lamp(type="command", on=["false"], off=["touch", str(tmp_path / "off")])
    with pytest.raises(StomataError, match="did not switch on: false exited with status 1"), broken.lit():
        pass
    assert (tmp_path / "off").exists()


def test_a_lamp_that_will_not_go_out_says_so():
    stuck = lamp(type="command", on=["true"], off=["sh", "-c", "echo no {device} >&2; exit 3"])
    with stuck.lit():
        pass
    assert stuck.stuck == "The lamp may still be on: sh exited with status 3: no /dev/null"


@pytest.mark.parametrize(
    ("settings", "places"), [({"hub": "1-2", "port": 3}, ["1-2 --ports 3"]), ({"hub": ["2", "4"]}, ["2", "4"])]
)
def test_a_usb_lamp_switches_its_ports(tmp_path, monkeypatch, settings, places):
    (tmp_path / "uhubctl").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/log\n')
    (tmp_path / "uhubctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with lamp(type="usb", **settings).lit():
        pass
    expected = [f"--location {place} --action {action}" for action in ("on", "off") for place in places]
    assert (tmp_path / "log").read_text().splitlines() == expected


def test_a_missing_gpio_chip_is_named(tmp_path):
    with (
        pytest.raises(StomataError, match=r"line 4 of .*chip9"),
        lamp(type="gpio", chip=tmp_path / "chip9", line=4).lit(),
    ):
        pass
