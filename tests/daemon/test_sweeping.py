SWEEP = {"focus_sweep": [0, 1, 2, 3, 4]}


def test_a_sweep_reads_a_tilted_leaf_in_a_new_series_and_merges_with_the_lamp_off(rig):
    rig.breaks("leaf-tilted")
    lamp = {"lamp": {"type": "command", "on": rig.notes("on"), "off": rig.notes("off")}, "focus": 1}
    single = rig.start(lamp).reading(1)
    rig.stop()
    merged = rig.start(lamp | SWEEP).reading(2)
    assert (single["status"], merged["status"]) == ("unresolved", "ok")
    assert merged["total"] > single["total"] and merged["series_id"] != single["series_id"]
    assert rig.log()[-5:] == ["open", "on", "off", "close", "merge"]

    assert rig.page().act("cameras/leaf-1/preview", begin=True)["focus"] > 0
    assert rig.log()[-3:] == ["merge", "open", "on"]


def test_a_camera_with_no_focus_control_is_a_fault_before_the_lamp_is_lit(rig):
    rig.breaks("fixed-focus")
    reading = rig.start(SWEEP | {"lamp": {"type": "command", "on": rig.notes("on"), "off": ["true"]}}).reading(1)
    assert reading["status"] == "camera_fault" and "no focus control" in reading["fault"]
    assert "on" not in rig.log()
