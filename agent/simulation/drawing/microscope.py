"""Turns a painted canvas into a photograph: light, lens, then sensor."""

import cv2
import numpy as np

from agent.simulation.drawing.canvas import Canvas, Lighting, blur, log_uniform, noise

Rng = np.random.Generator
CHLOROPHYLL = np.array([1.7, 0.6, 1.05])  # how strongly it absorbs blue, green and red


def light(rng: Rng, canvas: Canvas, unit: float, lighting: Lighting) -> np.ndarray:
    """A BGR picture, from 0 to about 1."""
    shape = canvas.tone.shape
    height = blur(canvas.height, 0.9) * unit
    dx, dy = cv2.Sobel(height, -1, 1, 0, scale=1 / 8), cv2.Sobel(height, -1, 0, 1, scale=1 / 8)
    slope = cv2.magnitude(dx, dy)
    surface = canvas.tone + dx * rng.normal(0, 0.2) + dy * rng.normal(0, 0.2)
    green = CHLOROPHYLL * rng.uniform(0.75, 1.25, 3)
    if lighting is Lighting.REFLECTED:
        surface += slope * rng.uniform(-0.1, 0.4)
        if rng.random() < 0.35:  # a waxy cell mirrors the ring light wherever its slope is just right
            mirror = np.exp(-(((slope - rng.uniform(0.05, 0.45)) / rng.uniform(0.03, 0.12)) ** 2))
            surface += mirror * np.clip(noise(rng, shape, unit * rng.uniform(0.15, 0.8)), 0, 2) * rng.uniform(0.1, 0.7)
        absorption = green * rng.uniform(0.8, 1.7) if rng.random() < 0.85 else rng.uniform(0.7, 1.8, 3)
        veil = np.exp(noise(rng, shape, unit * rng.uniform(1, 5), 2) * rng.uniform(0, 0.35)) * rng.uniform(0, 0.4)
        veil *= 1 - canvas.holes
        gloss = log_uniform(rng, 0.22, 0.8)
    elif lighting is Lighting.TRANSMITTED:
        surface -= slope**2 * rng.uniform(0, 0.5)
        absorption = (green if rng.random() < 0.5 else rng.uniform(0.05, 1.8, 3)) * rng.uniform(0.3, 1.1)
        veil, gloss = np.zeros(shape, np.float32), rng.uniform(0.2, 0.5)
    else:
        # A cast bends light: its grooves turn from bright to dark as the focus passes through them.
        focus = noise(rng, shape, 8 * unit) * rng.uniform(0, 0.7) + rng.normal(0, 0.7)
        surface += cv2.Laplacian(blur(height, unit * 0.02), -1) * focus * unit * 0.02 - slope**2 * rng.uniform(0, 1.6)
        absorption = rng.uniform(0.3, 0.8) + rng.normal(0, 0.08, 3)
        veil, gloss = np.zeros(shape, np.float32), rng.uniform(0.3, 0.6)
    shade, shine = np.minimum(surface, 0), np.maximum(surface, 0) * gloss + veil
    pigment = np.maximum(canvas.pigment, 0)
    lamp = 1 + rng.uniform(-0.1, 0.25) * np.array([1, 0.3, -1])
    return cv2.merge(
        [np.exp(shade - pigment * k) + shine * tint for k, tint in zip(absorption.tolist(), lamp.tolist(), strict=True)]
    )


def defocus(picture: np.ndarray, sigma_px: np.ndarray) -> np.ndarray:
    """Blurs each pixel by about its own sigma."""
    levels = np.linspace(sigma_px.min(), sigma_px.max() + 1e-3, 4).tolist()
    focused = np.zeros_like(picture)
    for level in levels:
        share = np.maximum(0, 1 - np.abs(sigma_px - level) / (levels[1] - levels[0]))
        focused += blur(picture, level) * share[..., None]
    return focused


def record(rng: Rng, picture: np.ndarray, exposure: float, grain: float, jpeg_quality: int) -> np.ndarray:
    """Auto-exposure to a mean of `exposure`, noise of `grain` grey levels, and compression."""
    signal = picture * (255 * exposure / float(picture.mean()))
    signal += rng.standard_normal((*picture.shape[:2], 1), np.float32) * grain
    _, packed = cv2.imencode(".jpg", np.clip(signal, 0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
