"""Burnt-in dates, numbers and scale bars, whose round digits would otherwise pass for stomata."""

from functools import cache

import cv2
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from agent.training.augment import Randomizer

VARIETY = 400
_CHARACTERS = list("0000123456668899 /:-.umODQeo")


def burn_in(frames: Tensor, random: Randomizer, share: float) -> Tensor:
    """Writes on this share of the grey frames, in black or white, sometimes with a rim of the other."""
    stock = _stock(frames.shape[-1], frames.device)
    ink, rim = (stock[torch.randint(VARIETY, (len(frames),), device=frames.device)] / 255).split(1, 1)
    chosen, tone = random.chance(share), 255.0 * random.chance(0.6)
    return torch.lerp(torch.lerp(frames, 255 - tone, rim * chosen), tone, ink * chosen)


@cache
def _stock(side: int, device: torch.device) -> Tensor:
    rng = np.random.default_rng(0)
    return torch.from_numpy(np.stack([_caption(rng, side) for _ in range(VARIETY)])).to(device)


def _caption(rng: np.random.Generator, side: int) -> np.ndarray:
    height, text = rng.uniform(10, 50), "".join(rng.choice(_CHARACTERS, rng.integers(3, 18)))
    left, bottom = int(rng.integers(-20, side // 2)), int(rng.uniform(height, side))
    ink, stroke = np.zeros((side, side), np.uint8), max(1, round(height * rng.uniform(0.04, 0.2)))
    if (style := rng.random()) < 0.3:  # the slashed and dotted zeros of fixed-width fonts
        half, slant = (round(height * rng.uniform(0.25, 0.36)), round(height / 2)), rng.choice([0.1, 0.7, 0.7])
        for x in range(left, side, round(height * rng.uniform(0.8, 1.6))):
            middle = np.array([x, bottom - half[1]])
            slash = np.round(np.multiply(half, (slant, -slant))).astype(int)
            cv2.ellipse(ink, middle.tolist(), half, 0, 0, 360, 255, stroke, cv2.LINE_AA)
            cv2.line(ink, (middle - slash).tolist(), (middle + slash).tolist(), 255, stroke, cv2.LINE_AA)
    elif style < 0.6:
        cv2.putText(ink, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, height / 22, 255, stroke, cv2.LINE_AA)
    else:
        sheet, font = Image.new("L", (side, side)), ImageFont.load_default(1.35 * height)
        ImageDraw.Draw(sheet).text((left, bottom), text, 255, font, "ls", stroke_width=int(rng.integers(3)))
        ink = np.array(sheet)
    if rng.random() < 0.3:
        cv2.rectangle(ink, (left, bottom + 6), (left + int(4 * height), bottom + int(rng.integers(7, 14))), 255, -1)
    rim = cv2.dilate(ink, np.ones((rng.choice([1, 1, 3, 5, 7, 25]),) * 2))
    return np.rot90(np.stack([ink, rim]), rng.choice([0, 0, 0, 0, 1, 2, 3]), (1, 2))
