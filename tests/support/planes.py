"""What a focus sweep would record of a sharp picture, were the leaf tilted and cupped."""

import cv2
import numpy as np

from agent.simulation.drawing.microscope import record

BLUR_LEVELS = 12
BREATHING = 0.008


def focal_planes(sharp, count, step_px, seed=0, grain=2.0, motion=1.0):
    """Near to far. Each step of focus adds a blur of `step_px` (one sigma). The exposure wavers.

    With `motion`, each step also magnifies, and the leaf drifts and turns. The middle plane has the picture's field.
    """
    rng, (height, width) = np.random.default_rng(seed), sharp.shape[:2]
    down, across = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    heading = rng.uniform(0, 2 * np.pi)
    surface = np.cos(heading) * across + np.sin(heading) * down + rng.uniform(-0.4, 0.4) * (across**2 + down**2)
    depth = ((surface - surface.min()) / np.ptp(surface) * count - 0.5).astype(np.float32)
    widest = count * step_px
    picture = sharp.astype(np.float32)
    # Closer together near focus, where a little blur matters.
    blurred = [
        cv2.GaussianBlur(picture, (0, 0), widest * (n / BLUR_LEVELS) ** 2 + 1e-3) for n in range(BLUR_LEVELS + 1)
    ]
    drift, turn, planes = rng.normal(0, 0.002 * width, 2), rng.normal(0, 0.1), []
    for number in range(count):
        level, focused = BLUR_LEVELS * np.sqrt(np.abs(depth - number) / count), np.zeros_like(picture)
        for n, each in enumerate(blurred):
            focused += each * np.maximum(0, 1 - np.abs(level - n))[..., None]
        steps = motion * (number - count // 2)
        move = cv2.getRotationMatrix2D((width / 2, height / 2), turn * steps, 1 + BREATHING * steps)
        move[:, 2] += drift * steps
        moved = cv2.warpAffine(focused, move, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        planes.append(record(rng, moved, picture.mean() / 255 * rng.uniform(0.95, 1.05), grain, 92))
    return planes
