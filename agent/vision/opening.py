"""How wide a leaf's pores are against their own widest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agent.core.analysis import Analysis, Status, Stoma
from agent.vision.geometry import PLAINLY_OPEN

WIDER = 1.03  # less is noise
PLATEAU = 2  # frames in which an open leaf has not widened, for its widest to count as known
FEWEST_SHARED = 0.5  # of the readable pores must have a known widest


@dataclass
class Widest:
    """Each pore's width when the leaf as a whole was widest.

    Each pore's own maximum would creep up with every noisy frame. So frames near the widest only share out the sum
    among the pores. The sum itself never falls, so that a slow drought cannot become the new normal.
    """

    widths: dict[str, float] = field(default_factory=dict)  # by track
    plateau: int = 0

    def learn(self, analysis: Analysis) -> None:
        if analysis.status is not Status.OK or not (now := _widths(analysis.stomata)):
            return
        if (share := self._share(now)) is None:
            if self.plateau < PLATEAU and (analysis.mean_openness or 0) >= PLAINLY_OPEN:
                self.widths, self.plateau = now, 0
            return
        if share > 0.7:
            for track, width in now.items():
                before = self.widths.get(track, width / share)
                self.widths[track] = before + (0.7 if share > WIDER else 0.2) * (width / share - before)
        if share > WIDER:
            self.widths = {track: width * share for track, width in self.widths.items()}
        if self.plateau < PLATEAU:
            self.plateau = 0 if share > WIDER else self.plateau + 1

    def keep(self, tracks: set[int]) -> None:
        self.widths = {track: width for track, width in self.widths.items() if int(track) in tracks}

    def relate(self, analysis: Analysis, in_hindsight: bool = False) -> Analysis:
        """Adds the relative opening, once the leaf has been open and stopped widening, or its last frame was seen."""
        known = analysis.status is Status.OK and (in_hindsight or self.plateau >= PLATEAU)
        now = _widths(analysis.stomata)
        share = self._share(now) if known else None
        error = None
        if share is not None and analysis.openness_error is not None:
            ratios = [
                self.widths[str(s.track)] / s.pore.length_px
                for s in analysis.stomata
                if s.pore and str(s.track) in self.widths
            ]
            error = analysis.openness_error * len(ratios) / sum(ratios)
        return replace(
            analysis, following=replace(analysis.following, relative_opening=share, relative_opening_error=error)
        )

    def _share(self, now: dict[str, float]) -> float | None:
        shared = now.keys() & self.widths.keys()
        widest = sum(self.widths[track] for track in shared)
        return (
            sum(now[track] for track in shared) / widest if widest and len(shared) >= FEWEST_SHARED * len(now) else None
        )


def _widths(stomata: Sequence[Stoma]) -> dict[str, float]:
    """From the openness, which goes on falling where a pore already counts as closed."""
    return {
        str(s.track): s.openness * s.pore.length_px for s in stomata if s.pore and s.track and s.openness is not None
    }
