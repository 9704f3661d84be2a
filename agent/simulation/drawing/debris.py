"""What lies on a leaf and is not a stoma: droplets, bubbles, dust, hairs, short cells and glare."""

import numpy as np

from agent.simulation.drawing.canvas import Canvas, Lighting, Patch, cover, log_uniform

Rng = np.random.Generator


def scatter(rng: Rng, canvas: Canvas, unit: float, lighting: Lighting) -> None:
    rows, columns = canvas.tone.shape
    shine = 1 if lighting is Lighting.REFLECTED else -1
    kinds = (_droplet, 0.12, 1.5), (_dust, 0.08, 1.0), (_hair, 0.6, 4.0), (_plain_cell, 0.35, 1.2), (_glint, 0.06, 0.7)
    for paint, smallest, largest in kinds:
        if rng.random() < 0.4:
            size = log_uniform(rng, smallest, largest)
            for _ in range(int(rows * columns / unit**2 * log_uniform(rng, 0.004, 0.05) / size) + 1):
                place = rng.uniform(0, columns), rng.uniform(0, rows), rng.uniform(0, 2 * np.pi)
                paint(rng, canvas.around(*place, unit * size * rng.uniform(0.6, 1.4), radius=0.7), shine)


def _droplet(rng: Rng, patch: Patch, shine: int) -> None:
    edge = patch.oval(0.5, rng.uniform(0.4, 0.5))
    cover(patch.tone, patch.inside(edge) * rng.uniform(0.3, 1), rng.uniform(-0.3, 0.3))
    patch.tone += patch.line(edge + 0.04, rng.uniform(0.02, 0.14)) * rng.uniform(-1.3, 0.6 if shine > 0 else -0.2)
    lamp = np.hypot(patch.along - rng.uniform(0, 0.15), patch.across) - rng.choice([0, 0.18])  # a spot or a ring light
    patch.tone += patch.line(lamp, 0.05) * rng.uniform(0, 1)


def _dust(rng: Rng, patch: Patch, shine: int) -> None:
    tone, softness = shine * rng.uniform(0.2, 1.3), rng.uniform(0, 0.2)
    for along, across in rng.uniform(-0.28, 0.28, (rng.integers(1, 6), 2)).tolist():
        grain = np.hypot(patch.along - along, patch.across - across) - rng.uniform(0.1, 0.28)
        cover(patch.tone, patch.inside(grain, softness), tone * rng.uniform(0.6, 1))
        patch.height += patch.inside(grain, 0.15) * 0.02


def _hair(rng: Rng, patch: Patch, shine: int) -> None:
    root = rng.uniform(0.02, 0.12)
    shaft = np.abs(patch.across - rng.normal(0, 0.3) * (patch.along + 0.5) ** 2) - root * (0.5 - patch.along)
    shaft = np.maximum(shaft, np.abs(patch.along) - 0.5)
    shape = np.minimum(shaft, np.hypot(patch.along + 0.5, patch.across) - root * 1.4)
    cover(patch.tone, patch.inside(shape, 0.02) * 0.8, shine * rng.uniform(-0.1, 0.8))
    patch.tone += patch.line(shape, 0.012) * shine * rng.uniform(0.1, 0.7)


def _plain_cell(rng: Rng, patch: Patch, shine: int) -> None:
    """As round as a stoma, but with no pore."""
    edge = patch.oval(0.5, rng.uniform(0.33, 0.5), rng.uniform(1.8, 3.5))
    cover(patch.tone, patch.inside(edge, 0.1) * 0.7, rng.uniform(-0.2, 0.15))
    patch.tone += patch.line(edge, rng.uniform(0.02, 0.08)) * shine * rng.uniform(0.1, 0.5)


def _glint(rng: Rng, patch: Patch, shine: int) -> None:
    patch.tone += np.exp(-((patch.along / 0.28) ** 2) - (patch.across / rng.uniform(0.06, 0.28)) ** 2) * rng.uniform(
        0.2, 1.4
    )
