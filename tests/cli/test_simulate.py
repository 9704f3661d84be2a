import json

from PIL import Image
from typer.testing import CliRunner

from agent.cli import app


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)])


def test_it_compares_three_controls_and_plots_them(tmp_path):
    done = simulate("--days", 5, "--json", "--plot", tmp_path / "season.png")
    fixed, advised, rule = map(json.loads, done.stdout.splitlines())
    assert fixed["stress_hours"] > max(advised["stress_hours"], rule["stress_hours"])
    with Image.open(tmp_path / "season.png") as picture:
        assert picture.size == (1300, 900)


def test_it_tries_the_growers_own_limits(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('device_id = "a"\ncameras = [{id = "a", source = "simulated"}]\ncrop = {dry_vpd_kpa = 4}')
    done = simulate("--days", 4, "--json", "--config", config, "--plot", tmp_path / "season.svg")
    assert [json.loads(line)["offset_hours"] for line in done.stdout.splitlines()] == [0, 0, 0]


def test_bad_options_are_named(tmp_path):
    assert "--fault must be one of" in simulate("--fault", "frost").output
    assert "Cannot write" in simulate("--days", 1, "--plot", tmp_path / "none" / "season.png").output
