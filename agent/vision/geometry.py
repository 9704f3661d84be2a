"""The sizes and thresholds that training and inference must agree on."""

WORKING_LENGTH = 40  # the finder sees frames scaled so that a stoma is about this many pixels long
STRIDE = 8  # pixels per cell of the finder's output
SIDE_STEP = 16  # the finder covers an area whose sides are multiples of this,
BORDER = 2  # and needs this many more pixels all round

CROP_PX = 56  # side of the reader's input
CROP_SPAN = 0.95  # side of a crop, in stoma lengths

# Openness (pore width over length) at which a stoma becomes slightly, moderately and fully open.
SLIGHTLY_OPEN, MODERATELY_OPEN, FULLY_OPEN = 0.10, 0.20, 0.35
