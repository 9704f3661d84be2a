"""Analyses the frames of one leaf in turn: it places each on the leaf's map, and measures every known stoma."""

import time
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from agent.core.analysis import OPEN_STATES, Analysis, Following, State, Status
from agent.vision import quality
from agent.vision.analyser import COUNTED, Analyser
from agent.vision.finder import Detections
from agent.vision.images import decode_jpeg, encode_jpeg
from agent.vision.leaf_map import LeafMap, Site, as_detections, pore_poses
from agent.vision.opening import Widest
from agent.vision.pattern import match_pattern
from agent.vision.registration import register, thumbnail
from agent.vision.scale import LIKELY, typical_length

LONGEST_WAIT = 24  # frames between searches, once they find nothing new
OPENED = 0.04  # a rise in mean openness that may have brought shut stomata to light
PATIENCE = 3  # frames of other stomata, none of them `ok`, before it is taken for another leaf
MIN_PAIRS = 5  # stomata read in both frames, for a change to be given


@dataclass
class _Notes:
    """What is remembered beside the map."""

    size: list[int] = field(default_factory=list)  # of the frames
    stoma_px: float | None = None
    sharpness: float | None = None  # of the tissue, in frames that were `ok`
    wait: int = 0  # frames from the last search to the next
    waited: int = 0
    searched_at_openness: float = 0.0
    unplaced: int = 0  # frames in a row that showed other stomata
    model_hash: str | None = None
    was_open: dict[str, bool] = field(default_factory=dict)  # by track, in the frame before


class FollowedLeaf:
    def __init__(self, analyser: Analyser, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {}
        self._analyser = analyser
        self._map = LeafMap(saved.get("next_track", 1), [Site(**site) for site in saved.get("sites", ())])
        self._notes, self._widest = _Notes(**saved.get("notes", {})), Widest(**saved.get("widest", {}))
        self._thumbnail = decode_jpeg(b64decode(saved["thumbnail"]))[..., 0].copy() if "thumbnail" in saved else None
        if self._notes.model_hash != analyser.model_hash:  # another model measures otherwise, but the places hold
            self._widest, self._notes = Widest(), _Notes(self._notes.size, model_hash=analyser.model_hash)

    def save(self) -> dict[str, Any]:
        """Plain JSON values, of a size that depends on the field and not on its age."""
        saved = {"next_track": self._map.next_track, "sites": list(map(vars, self._map.sites))}
        saved |= {"notes": asdict(self._notes), "widest": asdict(self._widest)}
        if self._thumbnail is not None:
            saved["thumbnail"] = b64encode(encode_jpeg(self._thumbnail, 70)).decode()
        return saved

    def analyse(self, frame: np.ndarray, search: bool = False) -> Analysis:
        """The finder runs if `search` says so, or there is reason to. A fogged or empty frame changes no map."""
        began, grey = time.perf_counter(), quality.to_grey(frame)
        if fault := quality.exposure_fault(grey):
            analysis = Analysis(fault, brightness=quality.brightness(grey), sharpness=quality.sharpness(grey))
        else:
            analysis = self._place_and_measure(frame, grey, search or self._search_is_due)
        return replace(analysis, stoma_px=self._notes.stoma_px, analysis_ms=1000 * (time.perf_counter() - began))

    def rewind(self) -> None:
        """Keeps the map, but takes the next frame at once for another leaf if it does not fit."""
        self._notes.unplaced = PATIENCE

    @property
    def _search_is_due(self) -> bool:
        return self._analyser.states_as_classes or self._notes.waited >= self._notes.wait

    def _place_and_measure(self, frame: np.ndarray, grey: np.ndarray, search: bool) -> Analysis:
        size, small, notes = grey.shape[::-1], thumbnail(grey), self._notes
        comparable = self._thumbnail is not None and list(size) == notes.size
        move = register(self._thumbnail, small, size) if self._thumbnail is not None and comparable else None
        found = None
        if search or move is None:
            found, stoma_px = self._analyser.find(frame, grey, notes.stoma_px)
            if move is None and stoma_px:
                move = match_pattern(self._map.centres, found.above(LIKELY).centres, 0.35 * stoma_px)
        if move is None:
            assert found is not None
            return self._unplaced(frame, grey, small, found)

        leaf_map = self._map.moved(move, size)
        analysis = self._measure(frame, grey, leaf_map, found)
        if analysis.status not in COUNTED or (analysis.status is Status.UNRESOLVED and notes.sharpness):
            self._map.next_track = leaf_map.next_track  # its new tracks have been given out, although they are not kept
            return analysis
        middle = np.array([*np.divide(size, 2), 1])
        following = Following(True, round(float(np.linalg.norm(move @ middle - middle[:2])), 1))
        return self._accept(replace(analysis, following=following), leaf_map, small, size, found is not None)

    def _unplaced(self, frame: np.ndarray, grey: np.ndarray, small: np.ndarray, found: Detections) -> Analysis:
        """The frame is read as a picture alone. Fog is no proof of another leaf, so it begins no new map."""
        leaf_map, notes = LeafMap(self._map.next_track), self._notes
        analysis = self._measure(frame, grey, leaf_map, found, fresh=True)
        counted = analysis.status in COUNTED and analysis.status is not Status.TOO_FEW
        had_leaf = sum(site.best_score > 0.5 or not site.width for site in self._map.sites) >= 4
        notes.unplaced = notes.unplaced + 1 if analysis.status in COUNTED else 0
        if not notes.unplaced or (had_leaf and analysis.status is not Status.OK and notes.unplaced < PATIENCE):
            return replace(analysis, stomata=tuple(stoma.on_track(None) for stoma in analysis.stomata))
        self._widest, self._notes = Widest(), _Notes(model_hash=notes.model_hash)
        analysis = replace(analysis, following=Following(same_leaf=False if had_leaf and counted else None))
        return self._accept(analysis, leaf_map, small, grey.shape[::-1], searched=True)

    def _measure(
        self, frame: np.ndarray, grey: np.ndarray, leaf_map: LeafMap, found: Detections | None, fresh: bool = False
    ) -> Analysis:
        size, analyser = grey.shape[::-1], self._analyser
        stoma_px = typical_length(found) if found is not None and len(found.scores) else self._notes.stoma_px or 1.0
        stated = leaf_map.merge(found, size, stoma_px) if found is not None else {}
        sites = leaf_map.sites if fresh else leaf_map.in_view(size)
        if analyser.states_as_classes:  # it has no word on what it did not find
            sites = [site for site in sites if site.track in stated]
        candidates = as_detections(sites, [stated.get(site.track) for site in sites])
        analysis, pores = analyser.measure(
            frame, grey, candidates, pore_poses(sites), None if fresh else self._notes.sharpness
        )
        measured = [site for site in sites if site.best_score >= analyser.min_score]
        stomata = tuple(stoma.on_track(site.track) for stoma, site in zip(analysis.stomata, measured, strict=True))
        leaf_map.learn(measured, stomata, pores, stoma_px)
        return replace(analysis, stomata=stomata)

    def _accept(
        self, analysis: Analysis, leaf_map: LeafMap, small: np.ndarray, size: tuple[int, ...], searched: bool
    ) -> Analysis:
        notes, ok = self._notes, analysis.status is Status.OK
        news = sum(
            site.best_score >= self._analyser.min_score for site in leaf_map.sites if site.track >= self._map.next_track
        )
        self._map, self._thumbnail, notes.size, notes.unplaced = leaf_map, small, list(size), 0
        known = as_detections([site for site in leaf_map.sites if site.width])
        notes.stoma_px = round(typical_length(known), 1) if len(known.scores) else None
        if ok and analysis.sharpness:
            usual = notes.sharpness or analysis.sharpness
            notes.sharpness = usual + (0.2 if analysis.sharpness > usual else 0.01) * (analysis.sharpness - usual)
        self._plan_search(analysis, searched, news > 0.1 * len(analysis.stomata))

        is_open = {
            str(s.track): s.state in OPEN_STATES for s in analysis.stomata if ok and s.state is not State.UNREADABLE
        }
        changes = [is_open[track] - notes.was_open[track] for track in is_open.keys() & notes.was_open.keys()]
        change = round(sum(changes) / len(changes), 3) if len(changes) >= MIN_PAIRS else None
        notes.was_open = is_open
        analysis = replace(analysis, following=replace(analysis.following, pairs=len(changes), change=change))
        self._widest.keep({site.track for site in leaf_map.sites})
        self._widest.learn(analysis)
        return self._widest.relate(analysis)

    def _plan_search(self, analysis: Analysis, searched: bool, found_more: bool) -> None:
        """Searches grow rarer while they find little that is new. Opening pores, or too few, bring the next forward."""
        notes, openness = self._notes, analysis.mean_openness or 0.0
        notes.waited += 1
        if searched:
            notes.wait = 0 if found_more else min(LONGEST_WAIT, 2 * notes.wait + 1)
            notes.waited, notes.searched_at_openness = 0, max(openness, notes.searched_at_openness)
        if analysis.status is Status.TOO_FEW or openness > notes.searched_at_openness + OPENED:
            notes.waited = notes.wait
