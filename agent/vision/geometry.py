"""The sizes and thresholds that training and inference must agree on."""

from bisect import bisect_right
from enum import IntEnum

from agent.core.analysis import State

WORKING_LENGTH = 40  # the finder sees frames scaled so that a stoma is about this many pixels long
STRIDE = 8  # pixels per cell of the finder's output
SIDE_STEP = 16  # the finder covers an area whose sides are multiples of this,
BORDER = 2  # and needs this many more pixels all round

BOX_MARGIN = 0.08  # in stoma lengths; people draw boxes about this much too large, and so does the finder

CROP_PX = 56  # side of the reader's input
CROP_SPAN = 0.95  # side of a crop, in stoma lengths


class Output(IntEnum):
    """The columns of the reader's answer for one crop. Sizes are shares of the crop's side."""

    WIDTH = 0  # below zero where a pore is surely shut
    WIDTH_ERROR = 1  # the mean error that it expects
    LENGTH = 2
    FILL = 3  # the pore's area over its length times its width
    X, Y = 4, 5  # of the pore's centre, from the crop's
    COS, SIN = 6, 7  # of twice the pore's angle, since an axis has no direction
    BLUR = 8  # one sigma of the blur that would hide as much as focus, noise and dirt do, in stoma lengths
    PRESENCE = 9  # the log odds that the crop is of a stoma at all


# Openness (pore width over length) at which a stoma becomes slightly, moderately and fully open.
SLIGHTLY_OPEN, MODERATELY_OPEN, FULLY_OPEN = 0.05, 0.20, 0.35
PLAINLY_OPEN = 2 * SLIGHTLY_OPEN  # beyond the reader's doubt


def grade(openness: float) -> State:
    grades = State.CLOSED, State.SOPEN, State.MOPEN, State.LOPEN
    return grades[bisect_right((SLIGHTLY_OPEN, MODERATELY_OPEN, FULLY_OPEN), openness)]
