"""Stand-ins for microscope and model together: one that works, and the ways in which one can be fooled."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, sqrt
from random import Random

from agent.advice.values import MINUTE, Sample
from agent.simulation.plant import Air


@dataclass(frozen=True)
class View:
    open_fraction: float
    brightness: float  # 0 at the darkest that this microscope sees, 1 at the brightest
    fog: float
    drift: float  # wanders around 0 over half an hour
    ambient: float  # daylight, which tints a frame even when the exposure hides its brightness


Reading = Callable[[View, Random, float], float]  # the last is a quirk of this reader, 0 to 1


def _step(value: float, quirk: float) -> float:
    return 0.1 + 0.8 / (1 + exp(-(5 + 25 * quirk) * (value - 0.15 - 0.3 * quirk)))


BEHAVIOURS: dict[str, Reading] = {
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


class Microscope:
    """Some daylight leaks into each frame, and the lens fogs on one night in ten: on most, for readers so named."""

    def __init__(self, seed: int, reader: str = "working", camera: str = "leaf-1") -> None:
        self._random = random = Random(f"microscope {seed} {camera}")
        self._read, self._camera, self._quirk = BEHAVIOURS[reader], camera, random.random()
        self._stomata = random.randint(25, 60)
        self._leak = random.uniform(0.05 if "brightness" in reader else 0, 0.3)
        self._fog_s, self._blur = random.uniform(10, 60) * MINUTE, random.uniform(0.2, 0.6)
        self._foggy_nights = 0.85 if "fog" in reader else 0.1
        self._fog = self._patch = 0.0
        self._tonight, self._was_dark = 0.0, False

    def sample(self, open_fraction: float, air: Air, seconds: float) -> Sample:
        random, dark = self._random, air.light_umol < 30
        if dark and not self._was_dark:
            self._tonight = random.uniform(0.6, 1) if random.random() < self._foggy_nights else 0.0
        self._was_dark = dark
        target = self._tonight if dark else 0.0
        self._fog = target + (self._fog - target) * exp(-seconds / self._fog_s)
        keep = exp(-seconds / (30 * MINUTE))
        self._patch = keep * self._patch + random.gauss(0, sqrt(1 - keep**2))  # neighbouring stomata move together
        patchy = open_fraction + 0.2 * self._patch * open_fraction * (1 - open_fraction)

        ambient = air.light_umol / 1400
        brightness = 0.4 + self._leak * sqrt(ambient) + random.gauss(0, 0.01)
        sharpness = 100 * (1 - self._blur * self._fog) * random.gauss(1, 0.04)
        view = View(
            patchy, min(2.0, max(-1.0, (brightness - 0.4) / max(self._leak, 0.01))), self._fog, self._patch, ambient
        )
        chance = self._read(view, random, self._quirk)
        opened = sum(random.random() < chance for _ in range(self._stomata))
        return Sample(self._camera, opened, self._stomata - opened, brightness=brightness, sharpness=sharpness)
