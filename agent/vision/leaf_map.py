"""Where the stomata of one leaf are. It says where to look, and holds nothing of how open they are now."""

from cmath import phase, rect
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from agent.core.analysis import State, Stoma
from agent.vision.finder import Detections
from agent.vision.geometry import PLAINLY_OPEN
from agent.vision.pattern import pairs
from agent.vision.reader import Pores

SAME_STOMA, FARTHEST_PORE = 0.5, 0.2  # from the middle of a box, in stoma lengths
TRIAL_SEARCHES = 3  # before a site can be dropped
FAINT, SURE = 0.3, 0.8  # scores of the finder's
ABSENT = 0.15  # a mean presence of the reader's


@dataclass
class Site:
    """Something that may be a stoma, in the pixels of the frame that was placed last."""

    track: int
    x: float
    y: float
    width: float = 0.0  # of its box
    height: float = 0.0
    angle: float | None = None  # of its pore, in radians, once that has been read
    pore_dx: float = 0.0  # from the middle of its box
    pore_dy: float = 0.0
    best_score: float = 0.0
    mean_score: float = 0.0  # over the searches, with 0 for each that missed it
    searches: int = 0
    presence: float = 0.5  # a running mean of the reader's
    confirmed: bool = False  # it has been seen plainly open, and so is never dropped, however it looks when shut

    @property
    def doubtful(self) -> bool:
        """The finder keeps missing it and was never sure of it, or the reader does not see it either."""
        if self.confirmed or self.searches < TRIAL_SEARCHES:
            return False
        faint = self.mean_score < FAINT
        return (faint and (self.best_score < SURE or self.presence <= 0.5)) or self.presence < ABSENT

    def weight_of_look(self, plainly_open: bool, shut: bool) -> float:
        """How far one look moves its pore. In a shut stoma a dark cell may pass for the pore, so that says little."""
        if self.angle is None:
            return float(not shut)
        if self.confirmed:
            return 0.4 if plainly_open else 0.05
        return 0.0 if shut else 0.4


@dataclass
class LeafMap:
    next_track: int = 1  # never goes back, so that no number passes to another stoma
    sites: list[Site] = field(default_factory=list)

    @property
    def centres(self) -> np.ndarray:
        return np.array([complex(site.x, site.y) for site in self.sites], complex)

    def moved(self, move: np.ndarray, size: Sequence[int]) -> "LeafMap":
        """A copy, in another frame's pixels. What has drifted far out of view is forgotten, so the map cannot grow."""
        (a, b, right), (c, d, down) = move.tolist()
        turn, sites = float(np.arctan2(c - b, a + d)), []
        for site in self.sites:
            x, y = a * site.x + b * site.y + right, c * site.x + d * site.y + down
            if abs(x / size[0] - 0.5) < 1 and abs(y / size[1] - 0.5) < 1:
                sites.append(there := Site(**vars(site)))
                there.x, there.y, there.angle = x, y, None if site.angle is None else site.angle + turn
        return LeafMap(self.next_track, sites)

    def merge(self, found: Detections, size: Sequence[int], stoma_px: float) -> dict[int, State | None]:
        """Takes in a search. Returns the track of each detection, in their order, with the state that it stated."""
        known, seen = pairs(self.centres, found.centres, SAME_STOMA * stoma_px)
        site_of = {n: self.sites[index] for index, n in zip(known.tolist(), seen.tolist(), strict=True)}
        scores, stated = {}, {}
        for n, ((left, top, right, bottom), score) in enumerate(
            zip(found.boxes.tolist(), found.scores.tolist(), strict=True)
        ):
            if (site := site_of.get(n)) is None:
                site = Site(self.next_track, (left + right) / 2, (top + bottom) / 2)
                self.next_track += 1
                self.sites.append(site)
            weight = 1.0 if site.angle is None else 0.25
            site.width += weight * (right - left - site.width)
            site.height += weight * (bottom - top - site.height)
            dx, dy = weight * ((left + right) / 2 - site.x), weight * ((top + bottom) / 2 - site.y)
            site.x, site.y = site.x + dx, site.y + dy
            if site.pore_dx or site.pore_dy:  # its pore stays where the reader placed it
                site.pore_dx, site.pore_dy = site.pore_dx - dx, site.pore_dy - dy
            site.best_score = max(site.best_score, score)
            scores[site.track], stated[site.track] = score, found.states[n] if found.states else None
        for site in self.in_view(size):
            site.searches += 1
            site.mean_score += (scores.get(site.track, 0) - site.mean_score) / min(site.searches, 8)
        return stated

    def in_view(self, size: Sequence[int]) -> list[Site]:
        return [site for site in self.sites if 0 <= site.x < size[0] and 0 <= site.y < size[1]]

    def learn(self, sites: Sequence[Site], stomata: Sequence[Stoma], pores: Pores, stoma_px: float) -> None:
        """From the measuring of these sites: each learns where its pore lies, and those that are no stomata go."""
        for site, stoma, presence, axis in zip(
            sites, stomata, pores.presence.tolist(), pores.axes.tolist(), strict=True
        ):
            if stoma.pore or presence < 0.5 or site.angle is None:
                site.presence += 0.3 * (presence - site.presence)
            if stoma.pore and stoma.openness is not None and presence > 0.5:
                is_open = stoma.openness > PLAINLY_OPEN
                weight = site.weight_of_look(is_open, stoma.state is State.CLOSED)
                offset = complex(site.pore_dx, site.pore_dy)
                offset += weight * (complex(stoma.pore.x - site.x, stoma.pore.y - site.y) - offset)
                offset /= max(1.0, abs(offset) / (FARTHEST_PORE * stoma_px))
                site.pore_dx, site.pore_dy = offset.real, offset.imag
                before = phase(axis) if site.angle is None else site.angle
                site.angle = before + weight * phase(axis**2 * rect(1, -2 * before)) / 2
                site.confirmed |= is_open and min(site.mean_score, presence) > 0.6
        self.sites = _apart([site for site in self.sites if not site.doubtful], 0.7 * SAME_STOMA * stoma_px)


def as_detections(sites: Sequence[Site], states: Sequence[State | None] = ()) -> Detections:
    boxes = [(s.x - s.width / 2, s.y - s.height / 2, s.x + s.width / 2, s.y + s.height / 2) for s in sites]
    return Detections(np.reshape(boxes, (-1, 4)), np.array([site.best_score for site in sites]), tuple(states))


def pore_poses(sites: Sequence[Site]) -> np.ndarray:
    """A row for each: the centre of its pore and its axis, which is 0 where unknown, as complex numbers."""
    poses = [(complex(s.x + s.pore_dx, s.y + s.pore_dy), 0 if s.angle is None else rect(1, s.angle)) for s in sites]
    return np.array(poses, complex).reshape(-1, 2)


def _apart(sites: list[Site], least: float) -> list[Site]:
    """Two sites can close in on one stoma. The older one stays."""
    if len(sites) < 2:
        return sites
    points = np.array([(site.x, site.y) for site in sites], np.float32)
    distances, nearest = cv2.batchDistance(points, points, cv2.CV_32F, K=2)
    doubled = np.asarray(((distances < least) & (nearest < np.arange(len(sites))[:, None])).any(1))
    return [site for site, gone in zip(sites, doubled, strict=True) if not gone]
