"""Analyses the frames of one leaf in turn, and gives each stoma its track."""

from dataclasses import replace
from typing import Any

import numpy as np

from agent.core.analysis import OPEN_STATES, Analysis, Following, State, Status
from agent.vision.analyser import Analyser
from agent.vision.tracking import Tracker

MIN_PAIRS = 5  # stomata read in both frames, for a change to be given
_SHOWS_THE_LEAF = Status.OK, Status.TOO_FEW, Status.TOO_SMALL, Status.BLURRED


class FollowedLeaf:
    def __init__(self, analyser: Analyser, saved: dict[str, Any] | None = None) -> None:
        self._analyser, self._state = analyser, dict(saved or {})

    def save(self) -> dict[str, Any]:
        return self._state

    def analyse(self, frame: np.ndarray) -> Analysis:
        state, model = self._state, self._analyser.model_hash
        analysis = self._analyser.analyse(frame, state.get("stoma_px"))
        ok = analysis.status is Status.OK
        state["stoma_px"] = analysis.stoma_px if ok else None  # after a bad frame, someone may have turned the zoom
        if analysis.status not in _SHOWS_THE_LEAF:
            return analysis
        tracker = Tracker(state.get("tracker"))
        tracks = tracker.follow((frame.shape[1], frame.shape[0]), analysis.stomata)
        if not tracks.same_leaf and not ok and "tracker" in state:  # fog is no proof of another leaf
            return analysis
        stomata = tuple(replace(s, track=track) for s, track in zip(analysis.stomata, tracks.ids, strict=True))
        is_open = {
            str(s.track): s.state in OPEN_STATES for s in stomata if ok and s.track and s.state is not State.UNREADABLE
        }
        same_leaf = tracks.same_leaf if state.get("model") == model else None  # another model finds other stomata
        before = state["open"] if same_leaf else {}
        changes = [is_open[track] - before[track] for track in is_open.keys() & before.keys()]
        change = round(sum(changes) / len(changes), 3) if len(changes) >= MIN_PAIRS else None
        state |= {"tracker": tracker.state(), "open": is_open, "model": model}
        following = Following(same_leaf, tracks.drift_px and round(tracks.drift_px, 1), len(changes), change)
        return replace(analysis, stomata=stomata, following=following)
