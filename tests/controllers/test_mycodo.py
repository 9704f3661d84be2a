"""The recipe's own code, against a stand-in for the two Mycodo calls that it makes."""

from math import nan
from runpy import run_path
from types import SimpleNamespace

import pytest

from tests.support.recipes import FIRMWARE

FRESH = {"humidity-offset": 16, "temperature-offset": -2, "min-vpd": 0.4, "temperature": 29, "humidity": 45}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [76, 24]),
        ({"min-vpd": 1.0}, [71, 24]),
        ({"humidity-offset": None}, [60, 26]),
        ({"humidity": 93}, [60, 26]),
        ({"temperature": nan}, [60, 26]),
    ],
)
def test_setpoints(changes, expected):
    values, setpoints = FRESH | changes, []
    mycodo = SimpleNamespace(
        condition=lambda name: values[name.removesuffix("-id")],
        control=SimpleNamespace(pid_set=lambda pid, setting, value: setpoints.append(value)),
    )
    run_path(str(FIRMWARE / "controllers/mycodo/conditional.py"), {"self": mycodo})
    assert setpoints == expected
