"""The gap between two guard cells, as measured in one frame."""

from dataclasses import dataclass
from math import copysign, cos, radians, sin, tau

Point = tuple[float, float]

OUTLINE_POINTS = 24
USUAL_FILL = 0.7  # a pore's area over its length times its width


@dataclass(frozen=True, slots=True)
class Pore:
    """In the frame's own pixels. A shut pore has a length, but no width and no area."""

    x: float
    y: float
    angle_deg: float  # of its long axis, from 0 to 180, clockwise from the picture's rows
    length_px: float
    width_px: float
    area_px2: float

    def outline(self) -> list[Point]:
        """A smooth shape with this length, width and area: pointed like a lens, or blunt like a grass's slit."""
        fill = self.area_px2 / (self.length_px * self.width_px) if self.width_px else USUAL_FILL
        power = 1 / min(0.95, max(0.5, fill)) - 1  # (1 − u²) to about this power fills that share of its box
        along_x, along_y = cos(radians(self.angle_deg)), sin(radians(self.angle_deg))
        points = []
        for turn in (tau * n / OUTLINE_POINTS for n in range(OUTLINE_POINTS)):
            u, v = (
                self.length_px / 2 * cos(turn),
                self.width_px / 2 * copysign(abs(sin(turn)) ** (3.7 * power), sin(turn)),
            )
            points.append((round(self.x + u * along_x - v * along_y, 1), round(self.y + u * along_y + v * along_x, 1)))
        return points
