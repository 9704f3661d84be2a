"""Whether a microscope shows pores well enough to grade them."""

from typing import Literal, NamedTuple

from agent.core.analysis import Analysis, State, Status

COMFORTABLE_PX = 40  # stoma length; a slightly open pore is then about two pixels wide
COARSEST_UM_PER_PX = 0.7  # three pixels across the 2 µm by which a small pore opens
LARGE_STOMA_UM = 45  # such a pore opens by far more
MOST_UNREADABLE = 0.4  # beyond this share, advice does not use a frame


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
