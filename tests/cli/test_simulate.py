import json

from PIL import Image
from typer.testing import CliRunner

from agent.cli import app


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)])


def test_it_compares_four_controls_and_plots_them(tmp_path):
    done = simulate("--days", 4, "--plants", 2, "--json", "--plot", tmp_path / "season.png")
    fixed, advised, rule, same_water = map(json.loads, done.stdout.splitlines())
    assert fixed["stress_hours"] > max(advised["stress_hours"], rule["stress_hours"])
    assert (same_water["control"], same_water["fog_litres_m2"]) == ("same_water", advised["fog_litres_m2"])
    with Image.open(tmp_path / "season.png") as picture:
        assert picture.size == (1300, 900)


def test_it_tries_the_growers_own_limits(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('device_id = "a"\ncameras = [{id = "a", source = "simulated"}]\ncrop = {dry_vpd_kpa = 4}')
    done = simulate("--days", 4, "--json", "--config", config, "--plot", tmp_path / "season.svg")
    assert [json.loads(line)["offset_hours"] for line in done.stdout.splitlines()] == [0, 0, 0, 0]


def test_it_grows_the_crop_at_the_houses_place_and_under_its_lamps(tmp_path):
    def carbon(house):
        config = tmp_path / "config.toml"
        config.write_text(f'device_id = "a"\ncameras = [{{id = "a", source = "simulated"}}]\nhouse = {{{house}}}')
        done = simulate("--days", 1, "--json", "--config", config, "--plot", tmp_path / "season.png")
        return json.loads(done.stdout.splitlines()[0])["carbon_mol_m2"]

    sunlit = carbon("latitude = 10, longitude = -80")
    assert carbon("latitude = -55, longitude = 150") > 1.1 * sunlit  # long summer days
    assert 0 < carbon('lighting = "lamps", photoperiod = "06:00-18:00"') < sunlit


def test_bad_options_are_named(tmp_path):
    assert "--fault must be one of" in simulate("--fault", "frost").output
    assert "Cannot write" in simulate("--days", 1, "--plot", tmp_path / "none" / "season.png").output
