"""The leaf between its stomata: pavement cells, mesophyll and veins, and where the stomata sit."""

from dataclasses import dataclass

import cv2
import numpy as np

from agent.simulation.drawing.canvas import Canvas, Lighting, blur, cover, log_uniform, noise

Rng = np.random.Generator
Shape = tuple[int, int]


@dataclass(frozen=True)
class Site:
    x: float
    y: float
    angle: float
    length_px: float


def broadleaf(rng: Rng, shape: Shape, unit: float, lighting: Lighting, spacing: float) -> tuple[Canvas, list[Site]]:
    """Polygon or jigsaw cells with scattered stomata. `unit` is a stoma's length in pixels."""
    cell = unit * log_uniform(rng, 0.55, 2.4)
    cells = _mosaic(rng, shape, cell, wiggle=rng.choice([0.03, 0.08, 0.17]), stretch=log_uniform(rng, 1, 2.2))
    canvas = _epidermis(rng, cells, unit, lighting)
    canvas.pigment += _mesophyll(rng, shape, unit, lighting, stretch=1.0)
    vein = np.zeros(shape, np.float32)
    if rng.random() < 0.35:
        course = (np.arange(shape[0], dtype=np.float32)[:, None] - rng.uniform(0, shape[0])) / unit
        vein = np.clip(3 - 3 * np.abs(course + noise(rng, shape, 9 * unit)) / rng.uniform(0.3, 1.6), 0, 1)
        _paint_veins(rng, canvas, vein, unit)
    heading, disorder = rng.uniform(0, np.pi), rng.choice([0.25, 3, 3])
    variety = rng.uniform(0.04, 0.17)
    sites: list[Site] = []
    for _ in range(int(shape[0] * shape[1] / (spacing * unit) ** 2)):
        x, y = rng.uniform(0, shape[1]), rng.uniform(0, shape[0])
        length = unit * float(np.exp(np.clip(rng.normal(0, variety), -0.35, 0.3)))
        free = all((x - s.x) ** 2 + (y - s.y) ** 2 > (0.62 * (length + s.length_px)) ** 2 for s in sites)
        if free and vein[int(y), int(x)] < 0.2:
            sites.append(Site(x, y, heading + rng.normal(0, disorder), length))
    return canvas, sites


def grass(rng: Rng, shape: Shape, unit: float, lighting: Lighting, spacing: float) -> tuple[Canvas, list[Site]]:
    """Long cells in parallel files, some of which carry stomata."""
    rows, columns = shape
    y, x = np.indices(shape, np.float32)
    file_px = unit * rng.uniform(0.26, 0.62)
    edges = np.cumsum(file_px * rng.uniform(0.7, 1.3, int((rows + 0.3 * columns) / file_px * 1.5) + 12))
    edges -= 0.15 * columns + 3 * file_px
    drift = rng.uniform(-0.12, 0.12) * x + noise(rng, shape, 3 * unit, 2.5) * unit * rng.uniform(0, 0.1)
    ripple = np.sin(x * (2 * np.pi / unit / rng.uniform(0.12, 0.3))) * unit * rng.choice([0, 0, 0, 0.015, 0.035])
    level = y + drift + ripple + noise(rng, shape, 0.6 * unit, 2) * unit * rng.uniform(0.005, 0.035)
    files = np.clip(np.searchsorted(edges, level), 1, len(edges) - 1)
    fertile = np.zeros(len(edges), bool)
    fertile[
        np.cumsum(rng.integers(0, int(spacing * 2.5), len(edges)) + int(unit / file_px) + 1).clip(0, len(edges) - 1)
    ] = True
    period = (
        unit * np.where(fertile, rng.uniform(1.45, 3.6), log_uniform(rng, 1.3, 9)) * rng.uniform(0.9, 1.1, len(edges))
    )
    offset = rng.uniform(0, 1, len(edges))
    wander = 0.1 * np.sin(x / unit * 0.7 + files * 2.1)
    cells = files * 256 + np.floor(x / period[files] + offset[files] + wander).astype(int) + 1
    canvas = _epidermis(rng, cells, unit, lighting)

    # Light runs along the crest or flank of each file, broken into beads by the mesophyll below.
    across = ((level - edges[files - 1]) / (edges[files] - edges[files - 1])).astype(np.float32)
    stripe = (0.5 + 0.5 * np.cos(2 * np.pi * (across - rng.choice([0, 0, rng.random()])))) ** rng.uniform(1, 4)
    beads = 1 + rng.uniform(0, 0.45) * noise(rng, shape, unit * rng.uniform(0.1, 0.25))
    strength = rng.uniform(0.4, 1.2, len(edges)).astype(np.float32)[files] * _patchy(rng, shape, unit)
    canvas.tone += stripe * beads * strength * rng.uniform(0, 0.55) * (1 if lighting is Lighting.REFLECTED else -1)
    canvas.pigment += _mesophyll(rng, shape, unit, lighting, stretch=rng.uniform(0.3, 1))
    if lighting is not Lighting.IMPRINT:
        canvas.pigment += noise(rng, shape, unit * rng.uniform(0.4, 1.5), 25) * rng.uniform(0, 0.2)
    veined = (rng.random(len(edges)) < rng.uniform(0, 0.25)) & ~fertile
    _paint_veins(rng, canvas, blur(veined[files].astype(np.float32), unit * 0.06), unit)

    sites = []
    for file in np.flatnonzero(fertile[1:]) + 1:
        for step in range(int(columns / period[file]) + 2):
            along = (step - offset[file]) * period[file]
            along -= period[file] * 0.1 * np.sin(along / unit * 0.7 + file * 2.1)
            column = int(np.clip(along, 0, columns - 1))
            inside = np.flatnonzero(files[:, column] == file)
            if 0 <= along < columns and len(inside) > 0.4 * file_px and rng.random() < 0.92:
                row = int(inside.mean())
                slope = (drift[row, min(column + 8, columns - 1)] - drift[row, max(column - 8, 0)]) / 16
                sites.append(Site(along, inside.mean(), rng.normal(-slope, 0.03), unit * rng.uniform(0.88, 1.12)))
    return canvas, sites


def _mosaic(rng: Rng, shape: Shape, cell_px: float, wiggle: float, stretch: float) -> np.ndarray:
    """Numbers each pixel by its cell: the nearest of some seeds, seen through a warp."""
    rows, columns = shape
    seeds = np.ones((rows, int(columns / stretch) + 1), np.uint8)
    grid = np.mgrid[0 : seeds.shape[0] : cell_px, 0 : seeds.shape[1] : cell_px].reshape(2, -1)
    grid += rng.uniform(0, cell_px * 0.9, grid.shape)
    seeds[grid[0].astype(int) % seeds.shape[0], grid[1].astype(int) % seeds.shape[1]] = 0
    _, nearest = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5)
    y, x = np.indices(shape, np.float32)
    dx, dy = (noise(rng, shape, cell_px * 0.33) * float(wiggle * cell_px) for _ in range(2))
    warped = cv2.remap(
        nearest.astype(np.float32), (x + dx) / stretch, y + dy, cv2.INTER_NEAREST, None, cv2.BORDER_REFLECT
    )
    return warped.astype(int)


def _wall_distance(cells: np.ndarray) -> np.ndarray:
    interior = np.ones(cells.shape, np.uint8)
    interior[1:, 1:] = (cells[1:, 1:] == cells[:-1, 1:]) & (cells[1:, 1:] == cells[1:, :-1])
    return blur(cv2.distanceTransform(interior, cv2.DIST_L2, 5), 0.8)


def _patchy(rng: Rng, shape: tuple[int, ...], unit: float) -> np.ndarray:
    return np.exp(noise(rng, shape, unit * log_uniform(rng, 0.5, 4)) * rng.uniform(0.1, 0.5))


def _epidermis(rng: Rng, cells: np.ndarray, unit: float, lighting: Lighting) -> Canvas:
    shape = cells.shape
    distance = _wall_distance(cells) / unit
    width = log_uniform(rng, 0.018, 0.07)
    bright = rng.random() < {Lighting.REFLECTED: 0.85, Lighting.TRANSMITTED: 0.2, Lighting.IMPRINT: 0.45}[lighting]
    walls = np.exp(-((distance / width) ** 2)) - rng.choice([0, 0.3, 0.7]).item() * np.exp(
        -((distance / width - 2) ** 2)
    )
    tone = walls * _patchy(rng, shape, unit) * log_uniform(rng, 0.05, 0.7) * (1 if bright else -1)
    shades = rng.standard_normal(997, np.float32)[cells % 997]
    tone += shades * rng.uniform(0, 0.05)
    if rng.random() < 0.25:  # wrinkles of the cuticle follow the walls, loosely
        contours = distance * rng.uniform(0, 1) + noise(rng, shape, unit * rng.uniform(0.4, 1.2)) * rng.uniform(
            0.08, 0.3
        )
        tone += np.sin(contours * rng.uniform(30, 70)) * _patchy(rng, shape, unit) * log_uniform(rng, 0.02, 0.18)
    tone += noise(rng, shape, max(1.5, unit * log_uniform(rng, 0.03, 0.2))) * log_uniform(rng, 0.005, 0.08)
    dome = rng.uniform(0.05, 0.25)
    height = dome * (1 - np.exp(-distance / dome)) * _patchy(rng, shape, unit) * rng.uniform(0.1, 0.9)
    pigment = 1 + shades * rng.uniform(0, 0.08) + walls * rng.uniform(-0.2, 0.4)
    return Canvas(tone, pigment, blur(height, unit * 0.025), np.zeros(shape, np.float32))


def _mesophyll(rng: Rng, shape: Shape, unit: float, lighting: Lighting, stretch: float) -> np.ndarray:
    """The green cells below the surface, out of focus."""
    if lighting is Lighting.IMPRINT:
        return noise(rng, shape, unit * 2) * 0.05
    half = (shape[0] // 2, shape[1] // 2)
    gaps = _wall_distance(_mosaic(rng, half, unit * log_uniform(rng, 0.18, 0.6), 0.06, stretch)) / unit
    layer = np.exp(-gaps / rng.uniform(0.02, 0.06)) * _patchy(rng, half, unit / 2) * rng.uniform(-0.8, 0.6)
    layer = blur(layer, unit * log_uniform(rng, 0.01, 0.05))
    for grain in (0.05, 0.12, 0.3, 1.0):
        layer += noise(rng, half, max(1.0, unit * grain), stretch) * rng.uniform(0, 0.3) * grain**0.4
    return cv2.resize(layer, shape[::-1]) * rng.uniform(0.2, 1.3)


def _paint_veins(rng: Rng, canvas: Canvas, mask: np.ndarray, unit: float) -> None:
    fibres = noise(rng, mask.shape, max(1.5, unit * rng.uniform(0.04, 0.12)), rng.uniform(8, 40))
    cover(canvas.tone, mask * rng.uniform(0.4, 1), fibres * rng.uniform(0.04, 0.2) + rng.uniform(-0.1, 0.25))
    canvas.pigment += mask * rng.uniform(-0.5, 0.4)
