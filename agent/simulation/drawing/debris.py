"""What lies on a leaf and is not a stoma: droplets, bubbles, dust, hairs, short cells and glare."""

import cv2
import numpy as np

from agent.simulation.drawing.canvas import Canvas, Lighting, Patch, blur, cover, log_uniform, noise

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


def papillae(rng: Rng, canvas: Canvas, size_px: float, lighting: Lighting, shallow: bool = False) -> None:
    """Small round bumps all over, in rows, as on rice and many wild grasses. A `shallow` cast shows little else."""
    shape = canvas.tone.shape
    if shallow:
        canvas.tone *= rng.uniform(0.08, 0.4)
        canvas.height *= rng.uniform(0.05, 0.5)
    pitch = size_px * rng.uniform(1.5, 3.2, 2)
    grid = np.mgrid[0 : shape[0] : pitch[0], 0 : shape[1] : pitch[1]].reshape(2, -1).T
    grid += rng.normal(0, size_px * rng.uniform(0.15, 0.6), grid.shape)
    bumps, squash = np.zeros(shape, np.uint8), rng.uniform(0, 0.4)
    for y, x in grid[rng.random(len(grid)) < rng.uniform(0.4, 1)]:
        axes = size_px * rng.uniform(0.3, 0.6) * (1 + rng.uniform(-squash, squash, 2))
        cv2.ellipse(
            bumps,
            (int(16 * x), int(16 * y)),
            (16 * axes).astype(int).tolist(),
            rng.uniform(0, 180),
            0,
            360,
            int(rng.integers(130, 256)),
            cv2.FILLED,
            cv2.LINE_AA,
            4,
        )
    body = blur(bumps.astype(np.float32) / 255, size_px * rng.uniform(0.04, 0.15))
    ring, core = 4 * body * (1 - body), blur(body, size_px * 0.2) ** 4
    strength = log_uniform(rng, 0.2 if shallow else 0.08, 0.6) * np.exp(noise(rng, shape, 8 * size_px) * 0.4)
    look = body * rng.uniform(-1, 0.5) + ring * rng.uniform(-0.9, 0.4) + core * rng.uniform(-0.8, 1.5)
    roughness = rng.uniform(0, 0.4)
    if shallow:  # each is a small lens, dark or bright as the focus passes through it
        focus = np.tanh(noise(rng, shape, 25 * size_px) + rng.normal(-0.7, 1))
        look, roughness = look / 2 + focus * 1.5 * (body - blur(body, size_px * 0.5)), roughness / 3
    canvas.tone += look * strength * (-1 if lighting is Lighting.REFLECTED else 1)
    canvas.tone += noise(rng, shape, max(1.2, size_px * rng.uniform(0.2, 0.6))) * strength * roughness


def specks(rng: Rng, canvas: Canvas, unit: float) -> None:
    """Dark, lumpy crumbs of soil or spores. Some have a pale streak, which a careless eye takes for a pore."""
    rows, columns = canvas.tone.shape
    size = unit * log_uniform(rng, 0.25, 1.1)
    for _ in range(int(rows * columns / size**2 * log_uniform(rng, 0.005, 0.04)) + 1):
        place = rng.uniform(0, columns), rng.uniform(0, rows), rng.uniform(0, np.pi)
        patch = canvas.around(*place, size * rng.uniform(0.6, 1.3), radius=0.8)
        rough, mottle = (noise(rng, patch.tone.shape, max(1.5, size * grain)) for grain in (0.3, rng.uniform(0.1, 0.3)))
        edge = patch.oval(0.5, rng.uniform(0.28, 0.5)) + rough * rng.uniform(0.02, 0.1)
        cover(
            patch.tone,
            patch.inside(edge, rng.uniform(0.02, 0.25)),
            -rng.uniform(0.4, 1.5) + mottle * rng.uniform(0.15, 0.5),
        )
        patch.tone -= patch.line(edge + 0.06, 0.06) * rng.uniform(0, 0.5)
