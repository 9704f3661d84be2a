"""What the finder is shown, and what it is scored on."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from agent.training import augment
from agent.training.augment import Randomizer
from agent.training.examples import TILE_PX, Field
from agent.training.learner import half_precision
from agent.training.overlap import Overlap
from agent.training.pair.captions import burn_in
from agent.training.pool import Pool
from agent.vision.geometry import BORDER, STRIDE, WORKING_LENGTH

SIDE = 256
REAL_SHARE = 0.45
MOST_IN_VIEW = 56


def finder_loss(finder: nn.Module, _teacher: nn.Module, pool: Pool, batch: int, _progress: Tensor) -> Tensor:
    real = round(batch * REAL_SHARE)
    frames, boxes, labelled = views(*pool.sample(real, batch - real))
    with half_precision(frames):
        logits, distances, _ = finder(frames)
    centres = (torch.arange(SIDE // STRIDE, device=frames.device) + 0.5) * STRIDE
    cells = torch.cartesian_prod(centres, centres).flip(1)
    distances = distances.flatten(2).transpose(1, 2)
    found = torch.cat([cells - distances[..., :2], cells + distances[..., 2:]], 2)

    truth, closeness, counted = assign(cells, boxes)
    overlap = Overlap(found, truth)
    wanted = (closeness * 2.2).clamp(0, 1) * counted  # a plateau round the centre, so that some cell is always on it
    judged = torch.where(closeness > 0, counted, labelled.flatten(1))
    score = functional.binary_cross_entropy_with_logits(
        logits.flatten(1), wanted * (0.55 + 0.45 * overlap.iou.detach()), judged.float(), reduction="sum"
    )
    return (score + 4 * ((1 - overlap.giou) * wanted).sum()) / wanted.sum().clamp(min=batch)


def assign(cells: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: the nearest box, how close to its centre the cell is (1 to 0), and whether that box counts.

    Stomata that are mostly out of view, or somewhat out of scale, do not count either way. Those far out of scale
    are background, which is what lets the search for scale tell a right guess from a wrong one.
    """
    seen = boxes.clamp(0, SIDE)
    size, seen_size = boxes[..., 2:] - boxes[..., :2], seen[..., 2:] - seen[..., :2]
    share = seen_size.prod(2) / (size.prod(2) + 1e-6)
    length = size.amax(2) / WORKING_LENGTH
    counts = (share > 0.47) & (length > 0.4) & (length < 2.1)
    present = (share > 0.12) & (length > 0.28) & (length < 2.7)
    radius = (seen_size * 0.4).clamp(min=1.35 * STRIDE)
    offset = (cells[None, :, None] - (seen[:, None, :, :2] + seen[:, None, :, 2:]) / 2) / radius[:, None]
    closeness, nearest = ((1 - torch.hypot(*offset.unbind(3))) * present[:, None]).max(2)
    return seen.gather(1, nearest[..., None].expand(-1, -1, 4)), closeness.clamp(min=0), counts.gather(1, nearest)


@torch.no_grad()
def views(tiles: Tensor, outlines: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Random views of tiles, their boxes, and the cells in which every stoma is labelled."""
    random, tiles = Randomizer(tiles, spared=0.4), tiles.permute(0, 3, 1, 2)
    lengths = outlines[..., Field.LENGTH : Field.WIDTH + 1].amax(2)
    typical = (lengths.sum(1) + 5) / ((lengths > 0).sum(1) + 0.1)
    out_of_scale = torch.where(random.chance(0.7), random.log_uniform(2.2, 7), random.log_uniform(0.2, 0.45))
    relative = torch.where(
        random.chance(0.08), out_of_scale, (random.uniform(-0.3, 0.3) + random.uniform(-0.3, 0.3)).exp()
    )
    shrink = typical / (WORKING_LENGTH * relative.flatten())
    to_source = augment.turn(random, stretch=1.15) * shrink[:, None, None]
    slack = (TILE_PX - 0.85 * SIDE * shrink[:, None]).clamp(min=0) / 2
    centre = TILE_PX / 2 + random.uniform(-1, 1, 2).flatten(1) * slack

    fine = augment.view_grid(to_source / 2, centre, 2 * (SIDE + 2 * BORDER), TILE_PX)
    frames = functional.avg_pool2d(
        functional.grid_sample(augment.to_grey(tiles, random), fine, "bilinear", "reflection", False), 2
    )
    coarse = augment.view_grid(to_source * STRIDE, centre, SIDE // STRIDE, TILE_PX)
    labelled = functional.grid_sample(tiles[:, 3:, ::4, ::4].float(), coarse, "bilinear", "zeros", False) > 250

    boxes = augment.boxes_in_view(outlines, to_source, centre, SIDE)
    distance = (boxes[..., :2] + boxes[..., 2:] - SIDE).abs().amax(2) + 1e5 * (lengths == 0)
    nearest = distance.topk(MOST_IN_VIEW, largest=False).indices[..., None].expand(-1, -1, 4)
    return _restyle(frames, random), boxes.gather(1, nearest), labelled


def _restyle(frames: Tensor, random: Randomizer) -> Tensor:
    side = frames.shape[-1]
    # Light from one side turns edges into relief.
    relief = sum((frames.roll(1, axis) - frames.roll(-1, axis)) * random.uniform(-1, 1) for axis in (2, 3))
    # Tissue below the surface shows through as mottling.
    mottle = sum(random.field(side, cells) * random.uniform(0, 0.35) for cells in (12, 30, 70))
    frames = frames + relief * random.harm(0.2) + mottle * (frames.std((2, 3), keepdim=True) * random.harm(0.3))
    frames = augment.retone(frames, random, inverted=0.3)
    blurred = augment.soften(frames, random.log_uniform(0.4, 2.6), random)
    frames = torch.lerp(frames, blurred, (random.field(side, 3) + random.uniform(0, 2)).clamp(0, 1) * random.harm(0.35))
    return burn_in(augment.expose(augment.sharpen(frames, random), random, grain=5)[0], random, 0.3)
