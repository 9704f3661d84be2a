"""The simulator's stand-in camera, beside drawn frames and the real vision code, each steering the same plant."""

from functools import cache

import numpy as np
import typer

from agent.advice.values import Sample
from agent.core.analysis import Status
from agent.simulation.cameras import Installation, Microscope, mean_openness
from agent.simulation.leaf import Leaf, Specimen
from agent.simulation.plant import LEAF_MODELS, Air
from agent.simulation.season import Scenario, run_season
from agent.vision.analyser import Analyser
from agent.vision.following import FollowedLeaf

GLARE = 0.15  # of white, in full sun


class DrawnMicroscope(Microscope):
    """A drawn leaf, with a shift, noise and daylight's glare in each frame."""

    def __init__(self, seed: int) -> None:
        leaf = Leaf(seed, (800, 608), Specimen(stoma_px=56))
        self._draw = cache(lambda fiftieths: leaf.photograph(fiftieths / 50))
        self._followed, self._rng = FollowedLeaf(Analyser()), np.random.default_rng(seed)
        self.pairs: list[tuple[float, float]] = []  # the true relative opening, and the measured one
        self._widest = 0.0

    def sample(self, open_fraction: float, air: Air, seconds: float) -> Sample:
        shown = round(50 * open_fraction)
        frame = np.roll(self._draw(shown), self._rng.integers(-3, 4, 2), (0, 1))
        noise = 2 * self._rng.standard_normal((*frame.shape[:2], 1), np.float32)
        glared = frame + noise + np.float32(255 * GLARE * (air.light_umol / 1400) ** 0.5)
        found = self._followed.analyse(np.clip(glared, 0, 255).astype(np.uint8))
        self._widest = max(self._widest, mean_openness(shown / 50))
        if (relative := found.following.relative_opening) is not None:
            self.pairs.append((mean_openness(shown / 50) / self._widest, relative))
        counts = found.open, found.closed, len(found.stomata) - found.open - found.closed
        looks = found.status is Status.OK, found.brightness, found.sharpness
        return Sample("leaf-1", *counts, *looks, width_px=found.mean_pore_width_px, relative_opening=relative)


def main(first_seed: int = 3000, plants: int = 1, days: int = 3) -> None:
    print("| Plant | Camera | Trusted on day | Limit, kPa | Stress h | Fog L/m² |\n" + "|---" * 6 + "|")
    for seed in range(first_seed, first_seed + plants):
        scenario = Scenario(seed, days, LEAF_MODELS[seed % 2], camera=Installation(refused=0))
        drawn = DrawnMicroscope(seed)
        for name, season in [("stand-in", run_season(scenario)), ("drawn", run_season(scenario, drawn))]:
            found = season.figures()
            print(
                f"| {scenario.leaf_model} | {name} | {season.trusted_on_day} | {season.limit_kpa} "
                f"| {found['stress_hours']:.1f} | {found['fog_litres_m2']:.1f} |"
            )
        true, measured = np.array(drawn.pairs).T
        gain = true @ measured / (true @ true)
        error = np.std(measured - gain * true)
        print(f"{len(true)} drawn frames with an opening: gain {gain:.2f}, error {error:.3f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
