"""Model labels for the real stomata that nobody has graded.

Without them, imprints gather near the closed limit as training goes on, and their ratios waver.
"""

import numpy as np
import torch
from torch import nn

from agent.training.examples import Examples, Field
from agent.training.pair.crops import plain_crops
from agent.vision.geometry import SLIGHTLY_OPEN, Output
from agent.vision.grading import BLURRIEST_FRAME

CLOSE_CALL = 0.02  # in openness; a pore this near the closed limit gets no state
BLUR_RANGE = 0.012, 0.1


@torch.no_grad()
def label_with(reader: nn.Module, real: Examples) -> None:
    """Each gets the blur that `reader` sees in it, and a state too if it is sharp and no close call."""
    ungraded = np.flatnonzero(np.isnan(real.pores[:, [Field.IS_OPEN, Field.BLUR]]).all(1))
    for rows in np.split(ungraded, range(64, len(ungraded), 64)) if len(ungraded) else ():
        patches = torch.from_numpy(real.patches[rows])
        looks = [reader(plain_crops(patches, torch.full((len(rows), 1, 1, 1), turn)))[0] for turn in (1 + 0j, 1j)]
        said = torch.stack(looks).mean(0).T.numpy()
        lead, blur = said[Output.WIDTH] / said[Output.LENGTH] - SLIGHTLY_OPEN, said[Output.BLUR]
        real.pores[rows, Field.BLUR] = blur.clip(*BLUR_RANGE)
        real.pores[rows, Field.IS_OPEN] = np.where(
            (blur < BLURRIEST_FRAME) & (abs(lead) > CLOSE_CALL), lead > 0, np.nan
        )
