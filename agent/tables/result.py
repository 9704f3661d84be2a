"""What one picture showed, as rows of a table."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import pi
from pathlib import Path
from statistics import fmean
from typing import Any

from agent.core.analysis import Analysis, State, Status, Stoma, rounded
from agent.tables.conductance import conductance
from agent.tables.sizes import stoma_sizes
from agent.vision.overlay import numbers

Row = dict[str, Any]

CORNERS = "x1", "y1", "x2", "y2"
SIZES = "stoma_length_px", "stoma_width_px", "stoma_length_um", "stoma_width_um"
_OF_A_STOMA = [name for name in Stoma((0, 0, 1, 1), 1, State.OPEN, None).to_dict(um_per_px=1) if name != "box"]
STOMA_COLUMNS = "number", *CORNERS, *_OF_A_STOMA, *SIZES


@dataclass(frozen=True)
class Moment:
    """A frame's place in a time-lapse."""

    series: str
    frame: int
    time_s: float | None


@dataclass(frozen=True)
class Result:
    image: Path
    page: int | None
    folder: str
    size: tuple[int, int]  # width and height
    analysis: Analysis
    um_per_px: float | None = None
    taken_at: datetime | None = None
    moment: Moment | None = None
    annotated: Path | None = None

    def row(self) -> Row:
        """The picture's line of `analyze --csv`."""
        return self._where() | self.analysis.summary(self.um_per_px) | self._anatomy()

    def stoma_rows(self) -> list[Row]:
        """Its lines of `analyze --csv --per-stoma`."""
        blank, rows = self.blank_stoma_row(), []
        for stoma in self._stomata():
            corners = dict(zip(CORNERS, stoma.pop("box"), strict=True))
            rows.append(blank | corners | stoma | {"state": str(stoma["state"])})
        return rows

    def blank_stoma_row(self) -> Row:
        """It has every column, for the heading of a table whose first picture shows no stoma."""
        return self._where() | {"status": self.analysis.status.value} | dict.fromkeys(STOMA_COLUMNS)

    def to_dict(self) -> Row:
        """The picture's line of `analyze --json`."""
        return self.row() | {"stomata": self._stomata()}

    @cached_property
    def _sizes(self) -> list[tuple[float, float] | None]:
        return stoma_sizes(self.analysis.stomata)

    def _where(self) -> Row:
        return {
            "image": str(self.image),
            "page": self.page,
            "folder": self.folder,
            **(vars(self.moment) if self.moment else {}),
            "taken_at": self.taken_at and self.taken_at.isoformat(),
            "width_px": self.size[0],
            "height_px": self.size[1],
            "um_per_px": self.um_per_px,
            "annotated": self.annotated and str(self.annotated),
        }

    def _stomata(self) -> list[Row]:
        scales = [1, self.um_per_px] if self.um_per_px else [1]
        stomata = []
        for number, stoma, size in zip(numbers(self.analysis), self.analysis.stomata, self._sizes, strict=True):
            sizes = [size and round(size[side] * scale, 2) for scale in scales for side in (0, 1)]
            stomata.append({"number": number} | stoma.to_dict(self.um_per_px) | dict(zip(SIZES, sizes, strict=False)))
        return stomata

    def _anatomy(self) -> Row:
        """Means over the readable stomata. Conductance is not linear in a pore's size, so each pore has its own."""
        names = "mean_stoma_length_um", "mean_stoma_width_um", "mean_pore_length_um", "mean_pore_area_um2"
        columns = *names, "gsmax_estimate_mol_m2_s", "gs_estimate_mol_m2_s"
        scale, density, each = self.um_per_px, self.analysis.density_per_px2, []
        if scale and density and self.analysis.status is Status.OK:
            per_mm2 = density * 1e6 / scale**2
            for stoma, size in zip(self.analysis.stomata, self._sizes, strict=True):
                if size and (pore := stoma.pore):
                    length, area = pore.length_px * scale, pore.area_px2 * scale**2
                    depth = max(0, size[1] - pore.width_px) / 2 * scale  # as a guard cell is wide
                    estimates = (conductance(per_mm2, gap, depth) for gap in (pi * (length / 2) ** 2, area))
                    each.append((size[0] * scale, size[1] * scale, length, area, *estimates))
        means = (rounded(fmean(column), 4) for column in zip(*each, strict=True))
        return dict(zip(columns, means, strict=True)) if each else dict.fromkeys(columns)
