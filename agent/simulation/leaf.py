"""A drawn leaf with exact truth, for training and for the simulated microscope."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from agent.core.analysis import Box
from agent.simulation.drawing import debris, microscope, stoma, tissue
from agent.simulation.drawing.canvas import Lighting, Patch, Traits, log_uniform, noise

Painter = Callable[[Patch, Traits, Lighting, float], stoma.Painted]
FIRST_TRAINING_SPECIES = 2**20  # lower ones are left to tests and the simulated microscope, so that theirs are unseen


@dataclass(frozen=True)
class Specimen:
    """What kind of leaf it is and how well it is photographed. The defaults are a good installation."""

    species: int = 2  # decides the look of the stomata and the light; this one has dark pores between pale lips
    grass: bool = False
    lighting: Lighting = Lighting.REFLECTED
    stoma_px: float = 64
    spacing: float = 2.0  # typical distance between stomata, in stoma lengths
    blur: float = 0.012  # at the sharpest place, in stoma lengths
    tilt: float = 0.003  # how much more blur the leaf's unevenness adds
    exposure: float = 0.42
    grain: float = 2.0
    jpeg_quality: int = 92
    waxy: bool = False  # a grass whose stomata glitter in reflected light
    papillae: float = 0.0  # their size, in stoma lengths
    specks: bool = False
    shallow: bool = False  # a cast of a grass, in which the papillae stand out more than the stomata do

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Specimen":
        grass = rng.random() < 0.48
        lighting = list(Lighting)[rng.choice(3, p=[0.5, 0.15, 0.35] if grass else [0.5, 0.3, 0.2])]
        bumpy = rng.random() < (0.65 if grass and lighting is not Lighting.REFLECTED else 0.08)
        shallow = bumpy and grass and lighting is Lighting.IMPRINT and rng.random() < 0.75
        return cls(
            species=int(rng.integers(FIRST_TRAINING_SPECIES, 2**62)),
            grass=grass,
            lighting=lighting,
            stoma_px=rng.uniform(42, 66),
            spacing=rng.uniform(1.5, 3.6),
            blur=log_uniform(rng, 0.006, 0.04 if grass and not shallow else 0.028),
            tilt=log_uniform(rng, 0.002, 0.035),
            exposure=rng.uniform(0.28, 0.68) * (0.8 if lighting is Lighting.REFLECTED else 1),
            grain=log_uniform(rng, 0.5, 4),
            jpeg_quality=int(rng.integers(60, 98)),
            waxy=grass and lighting is Lighting.REFLECTED and rng.random() < 0.62,
            papillae=log_uniform(rng, 0.11 if shallow else 0.06, 0.25) * bumpy,
            specks=rng.random() < 0.2,
            shallow=shallow,
        )

    @property
    def painter(self) -> Painter:
        if not self.grass:
            return stoma.kidney
        return stoma.waxy_dumbbell if self.waxy else stoma.faint_dumbbell if self.shallow else stoma.dumbbell


@dataclass(frozen=True)
class DrawnStoma:
    x: float
    y: float
    angle: float
    length_px: float
    width_px: float
    openness: float
    blur: float  # in stoma lengths
    pore_length_px: float
    pore_fill: float

    @property
    def box(self) -> Box:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        across = math.hypot(self.length_px * cos, self.width_px * sin) / 2
        down = math.hypot(self.length_px * sin, self.width_px * cos) / 2
        return float(self.x - across), float(self.y - down), float(self.x + across), float(self.y + down)


class Leaf:
    """The same seed always gives the same leaf, whose stomata can then be opened and closed."""

    def __init__(
        self,
        seed: int = 0,
        size: tuple[int, int] = (1248, 928),
        specimen: Specimen | None = None,
        painter: Painter | None = None,
    ) -> None:
        self.specimen = specimen = specimen or Specimen()
        self._paint = painter or specimen.painter
        self._seed, self._sensor = seed, np.random.default_rng(seed)
        rng, shape, unit = np.random.default_rng(seed), size[::-1], specimen.stoma_px
        grow = tissue.grass if specimen.grass else tissue.broadleaf
        self._canvas, self.sites = grow(rng, shape, unit, specimen.lighting, specimen.spacing)
        debris.scatter(rng, self._canvas, unit, specimen.lighting)
        depth = np.abs(noise(rng, shape, 6 * unit, 3 if specimen.grass else 1))
        self._blur_px = unit * np.hypot(specimen.blur, specimen.tilt * depth)
        self._reluctance = (rng.permutation(len(self.sites)) + 0.5) / max(1, len(self.sites))
        if specimen.papillae:
            debris.papillae(rng, self._canvas, unit * specimen.papillae, specimen.lighting, specimen.shallow)
        if specimen.specks:
            debris.specks(rng, self._canvas, unit)

    def photograph(self, open_fraction: float) -> np.ndarray:
        """A BGR frame in which this share of the stomata is open. The same ones always open first."""
        lead = open_fraction - self._reluctance
        return self.draw(np.where(lead > 0, 0.17 + 0.35 * lead, 0.0).tolist())[0]

    def draw(self, openness: Sequence[float]) -> tuple[np.ndarray, list[DrawnStoma]]:
        """A BGR frame with one openness for each of `sites`, and the truth about it."""
        specimen, canvas, truth = self.specimen, self._canvas.copy(), []
        species, look = np.random.SeedSequence(specimen.species).generate_state(2).tolist()
        individuals = np.random.SeedSequence(self._seed).generate_state(len(self.sites)).tolist()
        for site, individual, pore in zip(self.sites, individuals, openness, strict=True):
            patch = canvas.around(site.x, site.y, site.angle, site.length_px)
            painted = self._paint(patch, Traits(species, individual), specimen.lighting, pore)
            blur = float(self._blur_px[int(site.y), int(site.x)]) / site.length_px
            length = site.length_px
            sizes = length, painted.width * length, pore, blur, painted.pore_length * length, painted.pore_fill
            truth.append(DrawnStoma(site.x, site.y, site.angle, *sizes))
        picture = microscope.light(np.random.default_rng(look), canvas, specimen.stoma_px, specimen.lighting)
        picture = microscope.defocus(picture, self._blur_px)
        return microscope.record(self._sensor, picture, specimen.exposure, specimen.grain, specimen.jpeg_quality), truth
