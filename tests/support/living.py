"""What happens to a living leaf between frames, done to a still picture."""

import cv2
import numpy as np


def squeezed(frame, pores, share):
    """Each pore narrows to this share of its width, and draws the tissue beside it in."""
    y, x = np.indices(frame.shape[:2], np.float32)
    source = x + 1j * y
    for pore in pores:
        near = tuple(
            slice(max(0, int(at - 1.5 * pore.length_px)), int(at + 1.5 * pore.length_px)) for at in (pore.y, pore.x)
        )
        axis = np.exp(1j * np.radians(pore.angle_deg))
        own = (x[near] + 0.5 - pore.x + 1j * (y[near] + 0.5 - pore.y)) / axis
        wall = pore.width_px / 2 * np.clip((0.62 - np.abs(own.real) / pore.length_px) / 0.25, 0, 1) ** 0.7
        outside = np.abs(own.imag) - share * wall
        drawn_in = (1 - share) * wall * np.clip(1 - outside / (0.7 * pore.length_px), 0, 1) * np.sign(own.imag)
        source[near] += 1j * axis * np.where(outside < 0, own.imag / max(share, 1e-3) - own.imag, drawn_in)
    return cv2.remap(frame, source.real.copy(), source.imag.copy(), cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)


def disturbed(frame, rng, drift=0.015, degrees=1.5):
    """Shifted by up to `drift` of its size, turned and stretched, at 0.55 to 1.1 times the light, with fresh noise."""
    size = frame.shape[1::-1]
    move = cv2.getRotationMatrix2D(
        (size[0] / 2, size[1] / 2), rng.uniform(-degrees, degrees), rng.uniform(0.995, 1.005)
    )
    move[:, 2] += rng.uniform(-drift, drift, 2) * size
    moved = cv2.warpAffine(frame, move, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    noise = 2 * rng.standard_normal(frame.shape, np.float32)
    return np.clip(moved * np.float32(rng.uniform(0.55, 1.1)) + noise, 0, 255).astype(np.uint8)
