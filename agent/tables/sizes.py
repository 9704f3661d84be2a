"""The length and width of each whole stoma, which no network measures."""

from collections.abc import Sequence
from math import cos, hypot, radians, sqrt

from agent.core.analysis import Stoma
from agent.vision.geometry import BOX_MARGIN

USUAL_ELONGATION = 0.4  # of a stoma that is 1.5 times as long as wide
DOUBT = 0.1  # the weight of what is expected, against 1 for a stoma that lies along the rows


def stoma_sizes(stomata: Sequence[Stoma]) -> list[tuple[float, float] | None]:
    """In pixels, of the ellipse that lies along its pore and fills its box but for the margin. None without a pore.

    The box's diagonal gives length² + width². Its shape gives the elongation, (length² − width²) / (length² + width²),
    times the cosine of twice the angle. At 45° that says nothing, so there the picture's other stomata decide.
    """
    boxes = {}
    for place, stoma in enumerate(stomata):
        if stoma.pore:
            left, top, right, bottom = stoma.box
            diagonal = hypot(right - left, bottom - top)
            shape = ((right - left) ** 2 - (bottom - top) ** 2) / diagonal**2
            boxes[place] = diagonal, shape, cos(2 * radians(stoma.pore.angle_deg))
    usual = _elongation([box[1:] for box in boxes.values()], USUAL_ELONGATION)
    sizes: list[tuple[float, float] | None] = [None] * len(stomata)
    for place, (diagonal, shape, cosine) in boxes.items():
        elongation = _elongation([(shape, cosine)], usual)
        length, width = diagonal * sqrt((1 + elongation) / 2), diagonal * sqrt((1 - elongation) / 2)
        margin = length * BOX_MARGIN / (1 + BOX_MARGIN)
        sizes[place] = length - margin, width - margin
    return sizes


def _elongation(seen: list[tuple[float, float]], expected: float) -> float:
    """By least squares, drawn a little towards what is expected."""
    weight = DOUBT + sum(cosine**2 for _, cosine in seen)
    return min(0.95, max(0.0, (DOUBT * expected + sum(shape * cosine for shape, cosine in seen)) / weight))
