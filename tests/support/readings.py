from uuid import uuid4

from agent.core.analysis import Analysis, State, Status, Stoma
from agent.core.reading import Reading
from tests.support.rig import NOON


def make_reading(opened=6, closed=4, status=Status.OK, **fields):
    states = [State.MOPEN] * opened + [State.CLOSED] * closed
    analysis = Analysis(status, tuple(Stoma((0, 0, 40, 30), 0.9, state, 0.2) for state in states))
    defaults = {"id": str(uuid4()), "taken_at": NOON, "device": "bay-1", "camera": "leaf-1"}
    return Reading.of(analysis, **defaults | {"leaf_id": "leaf-a", "series_id": "series-a"} | fields)
