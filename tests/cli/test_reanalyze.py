import pytest

from agent.storage.readonly import open_read_only, records
from tests.support.commands import stomata, write_config


def test_stored_frames_become_a_new_series_beside_an_untouched_history(rig, mosquitto, tmp_path):
    rig.start({"um_per_px": 0.5}).reading(1)
    rig.next_reading()
    rig.next_reading()
    rig.breaks("camera-frozen")
    rig.next_reading()
    rig.next_reading()
    pruned, torn, *kept = before = rig.rows()
    (rig.data_dir / pruned["picture"]).unlink()
    (rig.data_dir / torn["picture"]).write_bytes(b"junk")
    config = write_config(tmp_path, mosquitto.port)

    def again(name, *options):
        done = stomata("reanalyze", tmp_path / name, "-c", config, *options)
        assert done.exit_code == 0 and done.stderr.count("Skipped") == 1
        with open_read_only(tmp_path / name) as connection:
            return records(connection.execute("SELECT * FROM readings"))

    same, strict = again("same.db"), again("strict.db", "--min-score", "0.99")
    assert [row["status"] for row in same] == ["ok", "ok", "frozen"]
    for new, old in zip(same, kept, strict=True):
        assert (new["taken_at"], new["picture"], new["leaf_id"]) == (old["taken_at"], old["picture"], old["leaf_id"])
        assert new["id"] != old["id"] and abs(new["open"] - old["open"]) <= 1
    new, old = (row["density_per_mm2"] / row["total"] for row in (same[0], kept[0]))  # JPEG may cost a stoma
    assert new == pytest.approx(old, rel=0.01)
    assert strict[0]["total"] < same[0]["total"]
    assert len({row["series_id"] for row in (*kept, *same, *strict)}) == 3
    assert rig.rows() == before

    assert "exists already" in stomata("reanalyze", tmp_path / "same.db", "-c", config).stderr
    assert "still has its picture" in stomata("reanalyze", tmp_path / "x.db", "-c", config, "--camera", "b").stderr
