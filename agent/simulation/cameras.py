"""Stand-ins for microscope and model together: one that works, and the ways in which one can be fooled."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, sqrt
from random import Random
from typing import NamedTuple

from agent.advice.values import DAY, HOUR, MINUTE, Sample
from agent.simulation.plant import Air

FRAME_ERROR, LEAF_ERROR = 0.02, 0.05  # of the relative opening: in each frame, and of its gain on each leaf
RUN_FRAMES = 4  # the mean length of a run of refused frames
SETTLING_FRAMES = 3


class View(NamedTuple):
    open_fraction: float
    brightness: float  # 0 at the darkest that this microscope sees, 1 at the brightest
    fog: float
    drift: float  # wanders around 0 over half an hour
    ambient: float  # daylight, which tints a frame even when the exposure hides its brightness


Behaviour = Callable[[View, Random, float], float]  # the last is a quirk of this reader, 0 to 1


def _step(value: float, quirk: float) -> float:
    return 0.1 + 0.8 / (1 + exp(-(5 + 25 * quirk) * (value - 0.15 - 0.3 * quirk)))


BEHAVIOURS: dict[str, Behaviour] = {
    "working": lambda view, random, quirk: view.open_fraction,
    "working-foggy": lambda view, random, quirk: view.open_fraction,
    "wrong-30": lambda view, random, quirk: 0.3 + 0.4 * view.open_fraction,  # each stoma misread 30% of the time
    "noise": lambda view, random, quirk: random.random(),
    "constant": lambda view, random, quirk: quirk,
    "brightness": lambda view, random, quirk: _step(view.brightness, quirk),
    "brightness-drift": lambda view, random, quirk: _step(view.brightness, quirk) + 0.05 * view.drift,
    "fog": lambda view, random, quirk: 1 - _step(view.fog, quirk),
    "tint": lambda view, random, quirk: 0.1 + 0.8 * view.ambient / (view.ambient + 0.03 + 0.2 * quirk),
}


@dataclass(frozen=True)
class Installation:
    """How a camera is set up and looked after."""

    reader: str = "working"
    measures_pores: bool = True
    refused: float = 0.15  # the share of frames: half of them singly, and half in runs
    leaf_days: float = 7


def mean_openness(open_fraction: float) -> float:
    """Of a drawn leaf, whose pores open one after another and go on widening."""
    return open_fraction * (0.17 + 0.175 * open_fraction)


class MountedLeaf:
    """Its relative opening is unknown until half of its pores have been open and have stopped widening."""

    def __init__(self, random: Random, name: str) -> None:
        self.name, self._random = name, random
        self.stomata = random.randint(25, 60)
        self._pore_px, self._gain = 25 * random.lognormvariate(0, 0.1), random.gauss(1, LEAF_ERROR)
        self._widest, self._steady_for, self._half_open, self._known = 0.0, 0, False, False

    def measure(self, open_fraction: float) -> tuple[float, float | None]:
        """The mean width in pixels, and the relative opening."""
        true = mean_openness(open_fraction)
        self._steady_for = 0 if true > 1.03 * self._widest else self._steady_for + 1
        self._widest = max(self._widest, true)
        self._half_open |= open_fraction >= 0.5
        self._known |= self._half_open and self._steady_for >= SETTLING_FRAMES
        seen = self._gain * max(0.0, true + self._random.gauss(0, FRAME_ERROR * mean_openness(0.9)))
        return self._pore_px * seen, seen / self._widest if self._known else None


class Microscope:
    """Daylight leaks into each frame as glare, and the lens fogs on one night in ten: on most, for readers so named."""

    def __init__(self, seed: int, installed: Installation = Installation(), camera: str = "leaf-1") -> None:
        self._random = random = Random(f"microscope {seed} {camera}")
        self._installed, self._read, self._camera, self._quirk = (
            installed,
            BEHAVIOURS[installed.reader],
            camera,
            random.random(),
        )
        follows_brightness = "brightness" in installed.reader
        self._leak = random.uniform(0.05 if follows_brightness else 0, 0.3)
        self._auto_exposure = random.random() < 0.3 and not follows_brightness
        self._fog_s, self._blur = random.uniform(10, 60) * MINUTE, random.uniform(0.2, 0.6)
        self._foggy_nights = 0.85 if "fog" in installed.reader else 0.1
        self._fog = self._patch = self._tonight = self._age = 0.0
        self._was_dark = self._in_a_run = False
        self._leaves = 0
        self._mount_a_leaf()

    def _mount_a_leaf(self) -> None:
        """The next one follows in working hours, if the season began at midnight."""
        self._leaves += 1
        self._leaf = MountedLeaf(self._random, f"leaf {self._leaves}")
        self._next_leaf = self._leaves * self._installed.leaf_days * DAY + self._random.uniform(8, 16) * HOUR

    def _refuses(self) -> bool:
        in_runs, chance = self._installed.refused / 2, self._random.random
        begins = in_runs / (1 - in_runs) / RUN_FRAMES
        self._in_a_run = chance() < (1 - 1 / RUN_FRAMES if self._in_a_run else begins)
        return self._in_a_run or chance() < in_runs / (1 - in_runs)

    def sample(self, open_fraction: float, air: Air, seconds: float) -> Sample:
        random, dark = self._random, air.light_umol < 30
        self._age += seconds
        if self._age > self._next_leaf:
            self._mount_a_leaf()
        if dark and not self._was_dark:
            self._tonight = random.uniform(0.6, 1) if random.random() < self._foggy_nights else 0.0
        self._was_dark = dark
        target = self._tonight if dark else 0.0
        self._fog = target + (self._fog - target) * exp(-seconds / self._fog_s)
        keep = exp(-seconds / (30 * MINUTE))
        self._patch = keep * self._patch + random.gauss(0, sqrt(1 - keep**2))  # neighbouring stomata move together
        patchy = open_fraction + 0.2 * self._patch * open_fraction * (1 - open_fraction)
        leaf = self._leaf
        if self._refuses():
            return Sample(self._camera, ok=False, series_id=leaf.name)

        # Sharpness is detail over brightness, so glare lowers it, even when the exposure hides the glare.
        ambient = air.light_umol / 1400
        glare, noise = self._leak * sqrt(ambient), random.gauss(0, 0.01)
        brightness = 0.4 + noise + (0 if self._auto_exposure else glare)
        sharpness = 100 * (1 - self._blur * self._fog) * 0.4 / (0.4 + glare) * random.gauss(1, 0.04)
        look = min(2.0, max(-1.0, (glare + noise) / max(self._leak, 0.01)))
        read = min(1.0, max(0.0, self._read(View(patchy, look, self._fog, self._patch, ambient), random, self._quirk)))
        opened = round(random.gauss(read * leaf.stomata, sqrt(read * (1 - read) * leaf.stomata)))
        opened = min(leaf.stomata, max(0, opened))
        width, relative = leaf.measure(read) if self._installed.measures_pores else (None, None)
        return Sample(
            self._camera,
            opened,
            leaf.stomata - opened,
            brightness=brightness,
            sharpness=sharpness,
            series_id=leaf.name,
            width_px=width,
            relative_opening=relative,
        )
