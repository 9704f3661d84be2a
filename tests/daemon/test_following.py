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
