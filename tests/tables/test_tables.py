import csv
import io
import json
import subprocess
import sys
from math import pi

import cv2
import numpy as np
import pytest
import tifffile
from pycocotools.coco import COCO

from agent.core.analysis import Analysis, State, Status, Stoma
from agent.core.pore import Pore
from agent.simulation.leaf import DrawnStoma, Leaf, Specimen
from agent.tables import Result, StomataError, analyze, conductance
from agent.tables.sizes import stoma_sizes
from agent.vision.geometry import BOX_MARGIN
from agent.vision.overlay import annotate
from tests.support.commands import stomata
from tests.support.leaves import drawn
from tests.support.manual import examples


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def treatments(tmp_path_factory):
    root, leaf = tmp_path_factory.mktemp("treatments"), Leaf(2, (640, 480), Specimen(stoma_px=52))
    for name, openness in ("control", 0.3), ("drought", 0.12):
        (root / name).mkdir()
        cv2.imwrite(str(root / name / "001.jpg"), leaf.draw([openness] * len(leaf.sites))[0])
    return root


def test_the_table_has_what_the_json_has_and_copies_keep_their_folders(treatments, tmp_path):
    words = "analyze", "--um-per-px", 0.5, treatments / "control", treatments / "drought"
    rows = control, drought = table(stomata(*words, "--csv", "--annotated", tmp_path).stdout)
    for row, line in zip(rows, map(json.loads, stomata(*words, "--json").stdout.splitlines()), strict=True):
        assert (row["width_px"], row["height_px"], row["um_per_px"]) == ("640", "480", "0.5")
        assert row["annotated"] == str(tmp_path / row["folder"] / "001.jpg")
        assert cv2.imread(row["annotated"]).shape == (480, 640, 3)
        differing = {name for name, value in line.items() if row.get(name) != ("" if value is None else str(value))}
        assert differing <= {"stomata", "analysis_ms", "annotated"}
    assert (control["folder"], drought["folder"]) == ("control", "drought")
    now, most = "gs_estimate_mol_m2_s", "gsmax_estimate_mol_m2_s"
    assert float(control[most]) > float(control[now]) > 1.5 * float(drought[now]) > 0
    assert float(control[most]) == pytest.approx(float(drought[most]), rel=0.25)


def test_rows_for_each_stoma_keep_their_columns_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / '=1+1, "dry"').mkdir()
    frame = drawn()[0]
    cv2.imwrite(str(folder / "a.png"), frame * 0)
    cv2.imwrite(str(folder / "b.png"), frame)
    tifffile.imwrite(folder / "c.tif", frame[..., ::-1], imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    rows = table(stomata("analyze", "--csv", "--per-stoma", folder.name).stdout)
    plain, scaled = ([row for row in rows if row["image"] == f"'{folder.name}/{name}"] for name in ("b.png", "c.tif"))
    assert [row["number"] for row in rows] == [str(number + 1) for number in range(len(plain))] * 2
    assert {row["folder"] for row in rows} == {f"'{folder.name}"}
    assert {row["pore_width_um"] + row["stoma_length_um"] for row in plain} == {""}
    read = [row for row in scaled if row["state"] != "unreadable"]
    assert np.median([float(row["stoma_length_um"]) for row in read]) == pytest.approx(52 / 4, rel=0.15)
    assert all(float(row["pore_width_um"]) == pytest.approx(float(row["pore_width_px"]) / 4, abs=0.01) for row in read)
    assert next(analyze(folder / "c.tif", um_per_px=2)).um_per_px == 2
    assert next(analyze(folder / "c.tif", stack=True)).um_per_px == 0.25


def test_outlines_open_in_pycocotools(treatments, tmp_path):
    stomata("analyze", treatments / "control", "--coco", tmp_path / "pores.json")
    coco = COCO(tmp_path / "pores.json")
    pores = list(coco.anns.values())
    assert len(pores) > 8
    assert sum(coco.annToMask(pore).sum() for pore in pores) == pytest.approx(sum(p["area"] for p in pores), rel=0.1)


def test_arrays_give_what_their_file_gives(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), drawn()[0])
    rgb = drawn()[0][..., ::-1]
    results = list(analyze([tmp_path / "a.png", rgb, rgb / 255, np.stack([rgb.astype(np.uint16) * 257] * 2)]))
    assert [result.page for result in results] == [None, 1, 2, 3, 4]
    assert len({result.analysis.stomata for result in results}) == 1
    assert next(analyze(rgb[..., 1])).analysis.status is Status.OK
    with pytest.raises(StomataError, match="No such file"):
        list(analyze(tmp_path / "gone.jpg"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--csv --json", "--csv or --json"),
        ("--um-per-px nan", "scale must be"),
        ("--every 2m", "only for a time-lapse"),
        ("--time-lapse --every 2", "not a duration"),
        ("--time-lapse --every 0s", "more than zero"),
        ("--kinetics out", "needs --time-lapse"),
        ("--coco b.jpg", ".json"),
    ],
)
def test_bad_options_are_refused(words, cause):
    done = stomata("analyze", *words.split(), "a.jpg")
    assert done.exit_code and cause in done.stderr and not done.stdout


def test_conductance_matches_the_worked_example_of_leafgasexchange():
    """https://cug-hydro.github.io/LeafGasExchange/reference/f.gsmax.html"""
    assert conductance(400, 0.78, 5, diffusivity=0.282e-3, molar_volume=24.5e-3) == pytest.approx(0.6210226, rel=1e-6)


def test_a_picture_s_conductance_in_si_units(tmp_path):
    """Stomata of 40 by 24 µm with pores 20 µm long, at 100 to the mm². One is 4 µm wide, and one is shut."""
    pores = Pore(40, 24, 0, 40, 8, 240), Pore(40, 24, 0, 40, 0, 0)
    box = 0, 0, 80 + 80 * BOX_MARGIN, 48 + 80 * BOX_MARGIN
    analysis = Analysis(
        Status.OK, tuple(Stoma(box, 1, State.OPEN, 0, pore=pore) for pore in pores), density_per_px2=25e-6
    )
    row = Result(tmp_path, None, "", (400, 200), analysis, 0.5).row()

    def in_si(area, depth):
        return 2.49e-5 / 0.0245 * 1e8 * area / (depth + pi / 2 * (area / pi) ** 0.5)

    widest = (in_si(pi * 1e-10, 10e-6) + in_si(pi * 1e-10, 12e-6)) / 2
    assert row["gsmax_estimate_mol_m2_s"] == pytest.approx(widest, rel=0.005)
    assert row["gs_estimate_mol_m2_s"] == pytest.approx(in_si(60e-12, 10e-6) / 2, rel=0.005)


def test_a_stoma_s_size_does_not_depend_on_its_angle():
    found = [
        Stoma(
            DrawnStoma(0, 0, np.radians(angle), 60 + 60 * BOX_MARGIN, 25 + 60 * BOX_MARGIN, 0, 0, 0, 0).box,
            1,
            State.OPEN,
            0,
            pore=Pore(0, 0, angle, 30, 0, 0),
        )
        for angle in range(0, 180, 15)
    ]
    assert stoma_sizes(found) == [pytest.approx((60, 25), rel=0.03)] * 12


@pytest.mark.parametrize(("um_per_px", "bar_px"), [(0.5, 100), (0.013, 154), (1.3, 154)])
def test_the_scale_bar_has_a_round_length(um_per_px, bar_px):
    picture = annotate(np.full((600, 800, 3), 128, np.uint8), Analysis(Status.NO_LEAF), um_per_px)
    assert (picture[-6, 500:, 0] == 0).sum() == bar_px


def test_the_manual_s_example_goes_from_two_folders_to_a_plot(treatments, monkeypatch):
    monkeypatch.chdir(treatments)
    monkeypatch.setenv("MPLBACKEND", "agg")
    [example] = (each.text for each in examples("python") if each.place.startswith("docs/tables.md"))
    exec(example, names := {})
    widths = names["widths"].set_index("folder").pore_width_um
    assert widths["control"] > 1.5 * widths["drought"] > 0
    assert cv2.imread("widths.png").std() > 0


def test_help_imports_nothing_heavy():
    code = "import sys, agent.cli; sys.exit(bool({'numpy', 'cv2', 'onnxruntime', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
