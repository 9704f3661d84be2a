from statistics import fmean

import pytest


def tracks(rig, reading):
    return [row["track"] for row in rig.rows(f"SELECT track FROM stoma WHERE reading_seq = {reading['seq']}")]


def test_stomata_keep_their_ids_through_a_restart(rig):
    camera = {"source": "simulated"}
    first = rig.start(camera).reading(1)
    rig.stop()
    rig.clock.advance(11 * 3600)  # to the night
    second = rig.start(camera).reading(2)
    shared = set(tracks(rig, first)) & set(tracks(rig, second)) - {None}
    assert len(shared) >= 0.8 * first["total"]
    assert second["followed"] >= 10 and second["open_ratio_change"] < -0.3

    strip = rig.page().get(f"readings/{second['id']}/tracks/{min(shared)}")["sightings"]
    assert [sighting["id"] for sighting in strip] == [first["id"], second["id"]]


def test_a_slipped_leaf_begins_a_series_and_raises_an_alert(rig):
    rig.breaks("wide-field")
    first = rig.start().reading(1)
    assert rig.next_reading()["series_id"] == first["series_id"]
    rig.breaks("leaf-slips")
    slipped = [rig.next_reading() for _ in range(4)]
    rig.settle()
    assert first["series_id"] != slipped[-1]["series_id"] == slipped[-2]["series_id"]
    assert slipped[0]["open_ratio_change"] is None
    assert "leaf_moved" in rig.alerts()
    rig.command("leaf_changed")
    assert "leaf_moved" not in rig.alerts()


def test_a_leaf_that_the_grower_changed_raises_no_alert(rig):
    rig.breaks("wide-field")
    rig.start().reading(1)
    rig.breaks("leaf-slips")
    rig.command("leaf_changed")
    assert len({rig.next_reading()["leaf_id"] for _ in range(3)}) == 1
    assert "leaf_moved" not in rig.alerts()


def test_pores_are_stored_and_their_widest_outlives_a_restart_but_a_frozen_frame_gives_none(rig):
    camera = {"um_per_px": 0.5}
    rig.start(camera).reading(1)
    for _ in range(4):
        rig.next_reading()
    rig.stop()
    reading = rig.start(camera).reading(6)
    assert reading["relative_opening"] == pytest.approx(1, abs=0.05)
    pores = rig.rows(f"SELECT * FROM stomata WHERE reading_id = '{reading['id']}' AND state != 'unreadable'")
    assert fmean(pore["pore_width_um"] for pore in pores) == pytest.approx(reading["mean_pore_width_um"], abs=0.01)
    assert reading["mean_pore_width_um"] == pytest.approx(reading["mean_pore_width_px"] / 2, abs=0.01)
    rig.breaks("camera-frozen")
    frozen = [rig.next_reading() for _ in range(2)][-1]
    assert (frozen["status"], frozen["relative_opening"], frozen["mean_pore_width_px"]) == ("frozen", None, None)


def test_tracks_stay_on_their_stomata_when_the_worker_hangs(rig):
    first = rig.start(model={"timeout": "5s"}).reading(1)
    rig.breaks("model-hangs")
    assert rig.next_reading()["status"] == "model_fault"
    rig.mends("model-hangs")
    assert tracks(rig, rig.next_reading())[: first["total"]] == tracks(rig, first)
