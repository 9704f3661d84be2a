"""Whether a microscope shows pores well enough to grade them, and whether its scale can be true."""

from collections.abc import Sequence
from statistics import median
from typing import Literal, NamedTuple

from agent.core.analysis import Analysis, Box, State, Status

COMFORTABLE_PX = 40  # stoma length; a slightly open pore is then about two pixels wide
COARSEST_UM_PER_PX = 0.7  # three pixels across the 2 µm by which a small pore opens
LARGE_STOMA_UM = 45  # such a pore opens by far more
MOST_UNREADABLE = 0.4  # beyond this share, advice does not use a frame
POSSIBLE_UM_PER_PX = 0.02, 20  # from a tenth of what light can resolve, to one pixel for a whole stoma
USUAL_STOMA_UM, POSSIBLE_STOMA_UM = (10, 80), (4, 200)
_CHECK_THE_LENGTH = "Check the length and its unit."


class Verdict(NamedTuple):
    level: Literal["good", "marginal", "poor"]
    text: str


_FAULTS = {
    Status.DARK: "The picture is too dark. Check the lamp and the exposure.",
    Status.OVEREXPOSED: "The picture is too bright. Dim the lamp or shorten the exposure.",
    Status.NO_LEAF: "No stomata are seen. Focus on the underside of a leaf. If you can see them, teach the model.",
    Status.TOO_SMALL: "The stomata are too small for their pores to be read. Zoom in.",
    Status.BLURRED: "The pores are blurred. Adjust the focus, and hold the leaf flat.",
    Status.UNRESOLVED: "Stomata can be counted, but their pores cannot be made out. Adjust the focus, or zoom in.",
    Status.TOO_FEW: "Too few stomata can be read. Move away from veins, refocus, or zoom out a little.",
}


def judge_scale(um_per_px: float, boxes: Sequence[Box], size: tuple[int, int] | None) -> Verdict:
    """By what it makes of the stomata in a frame of this size. A poor one cannot be true."""
    if not POSSIBLE_UM_PER_PX[0] <= um_per_px <= POSSIBLE_UM_PER_PX[1]:
        return Verdict("poor", f"No microscope for stomata has {um_per_px:.2g} µm per pixel. {_CHECK_THE_LENGTH}")
    if not boxes:
        return Verdict("marginal", "No leaf has been read yet, so this scale cannot be checked against stomata.")
    length = um_per_px * median(max(right - left, bottom - top) for left, top, right, bottom in boxes)
    density = len(boxes) * 1e6 / (size[0] * size[1] * um_per_px**2) if size else None
    text = f"The stomata of the last clear frame would be {length:.0f} µm long"
    text += f", and {density:.0f} to the mm²." if density else "."
    if USUAL_STOMA_UM[0] <= length <= USUAL_STOMA_UM[1]:
        return Verdict("good", text)
    text += f" Most are {USUAL_STOMA_UM[0]} to {USUAL_STOMA_UM[1]} µm long. {_CHECK_THE_LENGTH}"
    if POSSIBLE_STOMA_UM[0] <= length <= POSSIBLE_STOMA_UM[1]:
        return Verdict("marginal", text)
    return Verdict("poor", f"{text} If you have turned the zoom, measure a leaf first.")


def judge(analysis: Analysis, um_per_px: float | None) -> Verdict:
    if analysis.status is not Status.OK or not analysis.stoma_px:
        return Verdict("poor", _FAULTS.get(analysis.status, _FAULTS[Status.TOO_FEW]))
    length = analysis.stoma_px
    if um_per_px and um_per_px > COARSEST_UM_PER_PX and length * um_per_px < LARGE_STOMA_UM:
        return Verdict("marginal", f"At {um_per_px:.2f} µm per pixel small openings are missed. Zoom in to 0.7.")
    if length < COMFORTABLE_PX:
        return Verdict("marginal", f"Stomata are {length:.0f} pixels long. Zoom in until they are {COMFORTABLE_PX}.")
    if analysis.count(State.UNREADABLE) > MOST_UNREADABLE * len(analysis.stomata):
        return Verdict("marginal", "Many stomata are blurred or cut by the edge. Hold the leaf flatter, or zoom out.")
    return Verdict("good", "These optics resolve the pores.")
