"""The layers of a leaf's surface, and the small tools that paint on them."""

from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np


class Lighting(Enum):
    REFLECTED = "reflected"  # an intact leaf under a ring light: bright rims on dark tissue
    TRANSMITTED = "transmitted"  # a peel or thin leaf, lit from behind
    IMPRINT = "imprint"  # a clear cast, which shows relief only


@dataclass
class Canvas:
    tone: np.ndarray  # above zero the surface shines, below zero it is dark
    pigment: np.ndarray  # chlorophyll or stain
    height: np.ndarray  # relief, in stoma lengths
    holes: np.ndarray  # 1 in an open pore, which has no surface to reflect the lamp

    def copy(self) -> "Canvas":
        return Canvas(self.tone.copy(), self.pigment.copy(), self.height.copy(), self.holes.copy())

    def around(self, x: float, y: float, angle: float, length_px: float, radius: float = 1.0) -> "Patch":
        rows, columns = self.tone.shape
        left, right = np.clip([round(x - radius * length_px), round(x + radius * length_px)], 0, columns)
        top, bottom = np.clip([round(y - radius * length_px), round(y + radius * length_px)], 0, rows)
        dx = (np.arange(left, right, dtype=np.float32) + 0.5 - float(x)) / float(length_px)
        dy = (np.arange(top, bottom, dtype=np.float32)[:, None] + 0.5 - float(y)) / float(length_px)
        cos, sin = float(np.cos(angle)), float(np.sin(angle))
        view = np.s_[top:bottom, left:right]
        layers = self.tone[view], self.pigment[view], self.height[view], self.holes[view]
        return Patch(*layers, dx * cos + dy * sin, dy * cos - dx * sin, length_px)


@dataclass
class Patch(Canvas):
    """A view of the canvas with one object's own axes. Shapes are signed distances, negative inside."""

    along: np.ndarray
    across: np.ndarray
    length_px: float

    def oval(self, half_length: float, half_width: float, squareness: float = 2.0) -> np.ndarray:
        u, v = np.abs(self.along) / half_length + 1e-4, np.abs(self.across) / half_width + 1e-4
        radius = (u**squareness + v**squareness) ** (1 / squareness)
        power = squareness - 1
        return (radius - 1) / np.hypot((u / radius) ** power / half_length, (v / radius) ** power / half_width)

    def lens(self, half_length: float, half_width: float, roundness: float = 0.0) -> np.ndarray:
        """Two arcs that meet in points, blended towards an oval."""
        half_width = max(half_width, 1e-3)
        radius = (half_length**2 + half_width**2) / (2 * half_width)
        arcs = np.hypot(self.along, np.abs(self.across) + (radius - half_width)) - radius
        arcs = np.maximum(arcs, np.abs(self.along) - half_length)
        return arcs + roundness * (self.oval(half_length, half_width) - arcs) if half_width > 0.02 else arcs

    def inside(self, shape: np.ndarray, softness: float = 0.0) -> np.ndarray:
        return np.clip(0.5 - shape / (softness + 1 / float(self.length_px)), 0, 1)

    def line(self, shape: np.ndarray, width: float) -> np.ndarray:
        return np.exp(-((shape / (width + 0.4 / float(self.length_px))) ** 2))


class Traits:
    """Random values that a species shares, each nudged for the individual."""

    def __init__(self, species: int, individual: int) -> None:
        self.species, self.individual = np.random.default_rng(species), np.random.default_rng(individual)

    def __call__(self, low: float, high: float) -> float:
        return low + (high - low) * (0.78 * self.species.random() + 0.22 * self.individual.random())

    def has(self, chance: float) -> bool:
        return self.species.random() < chance

    def sign(self, chance_positive: float) -> int:
        return 1 if self.has(chance_positive) else -1


def cover(layer: np.ndarray, mask: np.ndarray, value: float | np.ndarray) -> None:
    layer += mask * (value - layer)


def blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px > 0.2 else image


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain_px: float, stretch: float = 1.0) -> np.ndarray:
    """Smooth noise of about unit deviation, with its grain stretched along the rows."""
    rows, columns = shape[:2]
    coarse = rng.standard_normal((int(rows / grain_px) + 2, int(columns / grain_px / stretch) + 2), np.float32)
    return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
