"""One shape for everything that the networks learn from, real or drawn."""

from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

TILE_PX = 640
MAX_STOMATA = 192
PATCH_PX, PATCH_LENGTH = 128, 64  # a patch's side, and the length of the stoma in its middle
BARE_PLACES = 2  # in each frame
NO_STOMA = 1.0  # the blur of a patch that holds none


class Field(IntEnum):
    """The columns that describe a stoma. Its outline is an ellipse; NaN means unknown, and sizes are in pixels."""

    X, Y, ANGLE, LENGTH, WIDTH, GRADE, OPENNESS, IS_OPEN, APERTURE, BLUR, PORE_LENGTH, PORE_FILL, REFLECTED = range(13)


@dataclass
class Examples:
    """Tiles for the finder and patches for the reader, each with its truth."""

    tiles: np.ndarray  # n × side × side × 4: BGR, and 255 wherever all stomata are labelled
    outlines: np.ndarray  # n × MAX_STOMATA × fields, zero-padded
    patches: np.ndarray  # m × side × side × 3
    pores: np.ndarray  # m × fields


def cut_examples(frame: np.ndarray, labelled: np.ndarray, stomata: np.ndarray) -> Examples:
    """Cuts a frame into overlapping tiles, a patch round each stoma that is whole, and a few with none."""
    rows, columns = frame.shape[:2]
    short = 0, max(0, TILE_PX - rows), 0, max(0, TILE_PX - columns)
    padded = np.dstack(
        [
            cv2.copyMakeBorder(frame, *short, cv2.BORDER_REFLECT),
            cv2.copyMakeBorder(labelled, *short, cv2.BORDER_CONSTANT),
        ]
    )
    corners = [(left, top) for top in _starts(padded.shape[0]) for left in _starts(padded.shape[1])]
    outlines = np.zeros((len(corners), MAX_STOMATA, len(Field)), np.float32)
    tiles = np.stack([padded[top : top + TILE_PX, left : left + TILE_PX] for left, top in corners])
    for tile, outline, corner in zip(tiles, outlines, corners, strict=True):
        near = stomata[(np.abs(stomata[:, :2] - corner - TILE_PX / 2) < TILE_PX / 2 + 30).all(1)]
        if len(near) > MAX_STOMATA:  # those left out must not be learnt as background
            near, tile[..., 3] = near[:MAX_STOMATA], 0
        outline[: len(near)] = near
        outline[: len(near), :2] -= corner

    margin = 0.45 * stomata[:, [Field.LENGTH, Field.WIDTH]].max(1, keepdims=True)
    whole = stomata[((stomata[:, :2] > margin) & (stomata[:, :2] < (columns, rows) - margin)).all(1)]
    whole = np.vstack([whole, _bare_places(labelled, stomata)])
    patches = np.array([_patch(frame, stoma) for stoma in whole], np.uint8).reshape(-1, PATCH_PX, PATCH_PX, 3)
    return Examples(tiles, outlines, patches, whole)


def join(parts: list[Examples]) -> Examples:
    return Examples(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))


def _bare_places(labelled: np.ndarray, stomata: np.ndarray) -> np.ndarray:
    """A few with no stoma near, from which the reader learns that plain tissue is not a shut pore."""
    rng = np.random.default_rng(len(stomata))
    length = np.median(stomata[:, Field.LENGTH : Field.WIDTH + 1].max(1)) if len(stomata) else PATCH_LENGTH
    places = rng.uniform(0.1, 0.9, (20, 2)) * labelled.shape[::-1]
    apart = np.linalg.norm(places[:, None] - stomata[:, :2], axis=2).min(1, initial=np.inf)
    places = places[(apart > 0.8 * length) & (labelled[tuple(places.T[::-1].astype(int))] == 255)][:BARE_PLACES]
    rows = np.full((len(places), len(Field)), np.nan, np.float32)
    rows[:, :2], rows[:, Field.LENGTH : Field.WIDTH + 1], rows[:, Field.BLUR] = places, length, NO_STOMA
    return rows


def _starts(side: int) -> list[int]:
    return np.linspace(0, side - TILE_PX, int(np.ceil((side - TILE_PX) / (0.6 * TILE_PX))) + 1).astype(int).tolist()


def _patch(frame: np.ndarray, stoma: np.ndarray) -> np.ndarray:
    zoom = PATCH_LENGTH / max(stoma[Field.LENGTH], stoma[Field.WIDTH])
    x, y = PATCH_PX / 2 - 0.5 - zoom * (stoma[:2] - 0.5)
    move = np.array([[zoom, 0, x], [0, zoom, y]])
    return cv2.warpAffine(frame, move, (PATCH_PX, PATCH_PX), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
