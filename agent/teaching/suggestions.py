"""What to ask the grower about, and how their labels lie over the model's finds."""

from itertools import zip_longest
from math import exp
from pathlib import Path
from sqlite3 import Connection

from agent.core.analysis import Box, State
from agent.storage import frames
from agent.storage.crops import picture_size
from agent.storage.readonly import Record
from agent.teaching.label_store import StoredFrame, stored_frames
from agent.vision.geometry import SLIGHTLY_OPEN

FRAMES = 12
CROPS = 60


def with_labels(stomata: list[Record], stored: StoredFrame | None) -> list[Record]:
    """Each find gains the grower's `verdict` and `corrected_width_px`. Added boxes follow, with no `state`."""
    labels = {label.box: label for label in stored.labels} if stored else {}
    implied = stored.implied if stored else frozenset()

    def said(box: Box) -> Record:
        label = labels.pop(box, None)
        if label is None or box in implied:
            return {"verdict": None, "corrected_width_px": None}
        return {"verdict": label.verdict, "corrected_width_px": label.pore_width_px}

    found = [stoma | said(tuple(stoma["box"])) for stoma in stomata]
    return found + [{"box": box, "state": None, "track": None, "verdict": own.verdict} for box, own in labels.items()]


def suggestions(connection: Connection, camera: str, data_dir: Path) -> Record:
    """Frames to check whole, the labelled ones among them, and single crops to grade."""
    stored = {frame.id: frame for frame in stored_frames(connection, camera=camera)}
    recent = frames.recent_pictures(connection, camera, data_dir, FRAMES)
    listed = {frame["id"] for frame in recent}
    earlier = (frames.by_id(connection, name) for name in reversed(stored) if name not in listed)
    shown, crops, seen = [], [], set()
    for frame in [*recent, *filter(None, earlier)]:
        own = stored.get(frame["id"])
        shown.append({"id": frame["id"], "taken_at": frame["taken_at"], "complete": bool(own and own.exhaustive)})
        size = picture_size(data_dir / frame["picture"]) if frame["id"] in listed else None
        for stoma in with_labels(frames.stomata(connection, frame["id"]), own):
            crop = stoma | {"reading": frame["id"], "taken_at": frame["taken_at"], "leaf_id": frame["leaf_id"]}
            if stoma["verdict"]:
                seen.add(_sight(crop))
            elif size and stoma["state"] not in (None, State.UNREADABLE) and _is_whole(stoma["box"], size):
                crops.append(crop)
    fresh: dict[tuple, Record] = {}
    for crop in sorted(crops, key=doubt, reverse=True):
        if _sight(crop) not in seen:
            fresh.setdefault(_sight(crop), crop)
    return {"frames": shown, "crops": _mixed(list(fresh.values()))[:CROPS], "ungraded": len(fresh)}


def _is_whole(box: list[float], size: tuple[int, int]) -> bool:
    """The model doubts what the frame's edge cuts off, but so would the grower."""
    return min(box[0], box[1], size[0] - box[2], size[1] - box[3]) > 0.2 * max(box[2] - box[0], box[3] - box[1])


def doubt(crop: Record) -> float:
    """From 0 to 1: highest where the model can hardly tell open from closed, or a stoma from none."""
    state = 0.0 if crop["openness"] is None else exp(-abs(crop["openness"] - SLIGHTLY_OPEN) / 0.08)
    return max(state, min(1.0, 1.4 * (1 - crop["score"])))


def _sight(crop: Record) -> tuple:
    """The same pore in the same state teaches nothing new."""
    pore = (crop["reading"], *crop["box"]) if crop["track"] is None else (crop["leaf_id"], crop["track"])
    return *pore, crop["state"]


def _mixed(by_doubt: list[Record]) -> list[Record]:
    """Two doubtful crops, then a sure one, open and closed in turn: a model can be sure and wrong."""
    split = len(by_doubt) * 2 // 3
    doubtful, sure = by_doubt[:split], by_doubt[split:][::-1]
    shut = [crop for crop in sure if crop["state"] == State.CLOSED]
    opened = [crop for crop in sure if crop["state"] != State.CLOSED]
    in_turn = [crop for pair in zip_longest(opened, shut) for crop in pair if crop]
    return [crop for three in zip_longest(doubtful[::2], doubtful[1::2], in_turn) for crop in three if crop]
