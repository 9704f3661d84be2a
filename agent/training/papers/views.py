"""What the papers' detectors are shown: flipped, shifted, scaled, brightened and blurred parts of frames."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from agent.core.analysis import State
from agent.training import augment
from agent.training.augment import Randomizer
from agent.training.examples import TILE_PX, Field
from agent.training.papers.assignment import Truth
from agent.vision.exports import PADDING

ZOOM = 1.2
VISIBLE = 0.4  # a stoma with less of itself in view is neither to be found nor background


@torch.no_grad()
def views(tiles: Tensor, outlines: Tensor, side: int, states: Sequence[State]) -> tuple[Tensor, Truth, Tensor]:
    """RGB pictures (0 to 1), their stomata, and a map of where every stoma has a box."""
    random, tiles = Randomizer(tiles, spared=0.5), tiles.permute(0, 3, 1, 2)
    flips = torch.diag_embed((random.uniform(-1, 1, 2).flatten(1) > 0) * 2.0 - 1)
    to_source = torch.where(random.chance(0.5)[:, 0], flips, flips.flip(1)) * random.log_uniform(1 / ZOOM, ZOOM)[:, 0]
    centre = _centres(outlines, side, random)
    window = min(TILE_PX, round(ZOOM * side) + 4)  # turning whole tiles into floats would take a third of a step
    corners = (centre - window / 2).clamp(0, TILE_PX - window).long()
    windows = [tile[:, y : y + window, x : x + window] for tile, (x, y) in zip(tiles, corners.tolist(), strict=True)]
    grid = augment.view_grid(to_source, centre - corners, side, window)
    sampled = functional.grid_sample(torch.stack(windows).float(), grid, "bilinear", "border", False)
    outside = (grid.abs() > 1).any(3)[:, None]

    pictures = sampled[:, :3].flip(1) * random.log_uniform(0.7, 1.2) * random.uniform(0.93, 1.07, 3)
    pictures = torch.lerp(pictures, functional.avg_pool2d(pictures, 3, 1, 1), random.uniform(0, 1) * random.harm(0.4))
    pictures = pictures.masked_fill(outside, PADDING).clamp(0, 255) / 255

    boxes = augment.boxes_in_view(outlines, to_source, centre, side)
    seen = boxes.clamp(0, side)
    share = (seen[..., 2:] - seen[..., :2]).prod(2) / ((boxes[..., 2:] - boxes[..., :2]).prod(2) + 1e-6)
    labelled = ((sampled[:, 3:] > 250) | outside)[:, 0]
    for n, stoma in ((share > 0) & (share < VISIBLE)).nonzero().tolist():
        left, top, right, bottom = seen[n, stoma].long().tolist()
        labelled[n, top:bottom, left:right] = False
    order = share.topk(max(1, int((share >= VISIBLE).sum(1).max()))).indices[..., None]
    classes = _classes(outlines.take_along_dim(order, 1), states)
    return pictures, Truth(seen.take_along_dim(order, 1), classes, share.gather(1, order[..., 0]) >= VISIBLE), labelled


def _centres(outlines: Tensor, side: int, random: Randomizer) -> Tensor:
    """Most lie near a stoma, since a small view taken anywhere often holds none."""
    draw = torch.rand_like(outlines[..., 0]) * (outlines[..., Field.LENGTH] > 0)
    stoma = outlines.take_along_dim(draw.argmax(1)[:, None, None], 1)[:, 0]
    near = stoma[:, :2] + random.uniform(-0.35, 0.35, 2).flatten(1) * side
    chosen = random.chance(0.8).flatten(1) & (stoma[:, Field.LENGTH, None] > 0)
    slack = max(TILE_PX - 0.75 * side, 0.2 * side) / 2
    anywhere = TILE_PX / 2 + random.uniform(-slack, slack, 2).flatten(1)
    return torch.where(chosen, near.clamp(TILE_PX / 2 - slack, TILE_PX / 2 + slack), anywhere)


def _classes(outlines: Tensor, states: Sequence[State]) -> Tensor:
    is_open, grade = outlines[..., Field.IS_OPEN], outlines[..., Field.GRADE]
    sides = {State.CLOSED: is_open == 0, State.OPEN: is_open == 1}
    columns = [sides.get(state, grade == state.code) for state in states]
    return torch.stack(columns or [torch.ones_like(grade)], 2).float()
