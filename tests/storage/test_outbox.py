import json
from contextlib import closing

from agent.storage.store import History
from tests.support.readings import make_reading


def topics(history):
    return [message.topic for message in history.outbox.next(10)]


def test_fresh_readings_and_alerts_overtake_the_backlog(history, clock):
    history.add_reading(old := make_reading(), [], clock.monotonic() + 30)
    history.outbox.add("alert", {})
    clock.advance(31)
    history.add_reading(make_reading(), [], clock.monotonic() + 30)
    assert topics(history) == ["leaf-1/reading", "alert", "leaf-1/backlog"]
    assert json.loads(history.outbox.next(10)[-1].payload) == old.to_dict()


def test_what_an_earlier_run_left_is_late(tmp_path, clock):
    with closing(History(tmp_path / "history.db", clock)) as history:
        history.add_reading(make_reading(), [], clock.monotonic() + 600)
    with closing(History(tmp_path / "history.db", clock)) as history:
        assert topics(history) == ["leaf-1/backlog"]
        history.outbox.delivered([1])
        history.add_reading(make_reading(), [], clock.monotonic() + 600)
        assert topics(history) == ["leaf-1/reading"]
