import errno
import os
from datetime import datetime, timezone

import pytest

from agent.config import Storage
from agent.storage.pictures import MB, Pictures, annotated
from tests.support.readings import make_reading

RAW, MARKED = b"r" * 200_000, b"m" * 100_000


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_the_first_taken_go_first_through_restarts_and_clock_steps(tmp_path):
    stored = []
    for year in (2027, 2027, 1970, 1970, 2030, 1970):
        pictures = Pictures(tmp_path, Storage(max_pictures_mb=1, min_free_mb=0))
        reading = make_reading(taken_at=datetime(year, 1, 1, tzinfo=timezone.utc))
        stored.append(tmp_path / pictures.add(reading, RAW, MARKED))
        assert pictures.bytes == sum(path.stat().st_size for path in files(tmp_path)) <= MB
    assert [path.exists() for path in stored] == [False] * 3 + [True] * 3
    assert (stored[-1].read_bytes(), annotated(stored[-1]).read_bytes()) == (RAW, MARKED)


def test_pictures_give_way_on_a_full_disk_at_start(tmp_path, monkeypatch):
    pictures = Pictures(tmp_path, Storage(min_free_mb=0))
    for _ in range(10):
        pictures.add(make_reading(), RAW, MARKED)
    monkeypatch.setattr(Pictures, "free_bytes", lambda _: 3 * MB - sum(path.stat().st_size for path in files(tmp_path)))
    assert MB <= Pictures(tmp_path, Storage(min_free_mb=1)).free_bytes() < 1.3 * MB
    assert Pictures(tmp_path, Storage(min_free_mb=5)).add(make_reading(), RAW, MARKED) is None


def test_a_failed_write_leaves_no_partial_picture(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match="No space"):
        Pictures(tmp_path, Storage(min_free_mb=0)).add(make_reading(), RAW, MARKED)
    assert files(tmp_path) == []


def test_pictures_that_were_moved_off_the_card_no_longer_count(tmp_path):
    pictures = Pictures(tmp_path, Storage(max_pictures_mb=1, min_free_mb=0))
    for _ in range(4):
        pictures.add(make_reading(), RAW, MARKED)
    for file in files(tmp_path)[:4]:
        file.unlink()
    kept = files(tmp_path)
    for _ in range(2):
        pictures.add(make_reading(), RAW, MARKED)
    assert (files(tmp_path)[:2], len(files(tmp_path)), pictures.bytes) == (kept, 6, 900_000)
